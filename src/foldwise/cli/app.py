"""The commands' registry, and what becomes of their errors."""

import errno
import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import BrokenExecutor

from cyclopts import App, CycloptsError, Parameter, UnusedCliTokensError

from foldwise import __version__
from foldwise.cli.assess import assess
from foldwise.cli.audit import audit
from foldwise.cli.cluster import connection, lost_worker_errors
from foldwise.cli.compare import compare
from foldwise.cli.curve import curve
from foldwise.cli.demo import demo
from foldwise.cli.fit import fit
from foldwise.cli.predict import predict
from foldwise.cli.report import report
from foldwise.cli.show import show
from foldwise.cli.validate import validate
from foldwise.common.display import printable
from foldwise.common.errors import FoldwiseError, listing

COMMANDS: tuple[Callable[..., None], ...] = (
    assess,
    curve,
    compare,
    audit,
    report,
    fit,
    show,
    predict,
    validate,
    demo,
)

app = App(
    name="foldwise",
    help="How well will a model do on new data, how flexible should it be, and how sure is that?",
    version=__version__,
    default_parameter=Parameter(negative=(), show_default=False),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
for position, command in enumerate(COMMANDS):
    app.command(command, sort_key=position)
app.register_install_completion_command()


def run(arguments: Sequence[str] | None = None) -> None:
    """Run a command. The exit status is 0 when done, 2 for bad input and 1 for anything else."""
    try:
        with connection:
            app(arguments, exit_on_error=False, print_error=False)
        sys.stdout.flush()
    except UnusedCliTokensError as error:
        strays = listing(map(repr, error.unused_tokens or ()))
        _refuse(f"No option takes {strays}; write lists as a,b, and quote names that have spaces.")
    except (FoldwiseError, CycloptsError) as error:
        _refuse(str(error))
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        sys.exit(1)
    except Exception as error:
        if (cause := _shortage(error)) is None:
            raise
        _refuse(
            f"{cause}; add --jobs 1, since each worker holds its own copy of the rows, "
            "or use fewer rows, columns or labels.",
            status=1,
        )


def _shortage(error: BaseException | None) -> str | None:
    """Word an error that comes of too little memory, whatever it was wrapped in."""
    if error is None:
        return None
    if isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM:
        return "There is not enough memory for this"
    if isinstance(error, (BrokenExecutor, *lost_worker_errors())):
        return "A worker was killed, most likely for lack of memory"
    return _shortage(error.__cause__)


def _refuse(sentence: str, status: int = 2) -> None:
    print(f"Error: {printable(' '.join(sentence.split()))}", file=sys.stderr)
    sys.exit(status)
