"""The commands' registry, and what becomes of their errors."""

import os
import sys
from collections.abc import Callable, Sequence
from importlib import import_module
from importlib.util import find_spec

from cyclopts import App, CycloptsError, Parameter

from foldwise import __version__
from foldwise.cli.cluster import connection
from foldwise.display import printable
from foldwise.errors import FoldwiseError

COMMANDS: tuple[Callable[..., None], ...] = tuple(
    getattr(import_module(f"foldwise.cli.{name}"), name)
    for name in [
        "assess",
        "curve",
        "compare",
        "audit",
        "report",
        "fit",
        "predict",
        "validate",
        "demo",
    ]
    if find_spec(f"foldwise.cli.{name}")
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
    except (FoldwiseError, CycloptsError) as error:
        print(f"Error: {printable(' '.join(str(error).split()))}", file=sys.stderr)
        sys.exit(2)
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        sys.exit(1)
