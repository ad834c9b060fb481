"""Prints a result, and draws it where asked."""

import json
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Any

from foldwise.cli.options import Output
from foldwise.common.display import as_text, wrapped
from foldwise.common.errors import FoldwiseError
from foldwise.common.notes import first_sentence
from foldwise.common.output import check_writable
from foldwise.common.spelling import for_the_command


def check_output(output: Output, inputs: Sequence[Path], beside: Path | None = None) -> None:
    """Refuse an output that can't be written, or that is the command's other one, `beside`."""
    if output.plot is not None:
        from foldwise.views.plots import check_format

        check_format(output.plot)
        check_writable(output.plot, inputs)
        if beside is not None and output.plot.resolve() == beside.resolve():
            raise FoldwiseError("--plot and --output name the same file; give each its own.")


@contextmanager
def fitting() -> Iterator[None]:
    """Run a study. Standard output stays clean, and a model's refusal counts as bad input."""
    try:
        with redirect_stdout(sys.stderr), for_the_command():
            yield
    except FoldwiseError:
        raise
    except ValueError as error:
        raise FoldwiseError(
            f"The model can't be fitted ({first_sentence(error)}); try other values or models."
        ) from error


def emit(result: Any, output: Output, notes: Sequence[str] = ()) -> None:
    """Print the result on standard output, and its notes on standard error."""
    result = replace(result, notes=(*notes, *result.notes))
    print(
        json.dumps(result.to_dict(), allow_nan=False) if output.json else as_text(result.summary()),
        flush=True,
    )
    for sentence in result.notes:
        say(f"Note: {sentence}")
    if output.plot is not None:
        from foldwise.views.plots import figure_of, save

        save(figure_of(result), output.plot)
        say(f"Drew {output.plot}")


def say(sentence: str) -> None:
    """Tell the user something that is not the result."""
    print(f"\n{wrapped(sentence)}", file=sys.stderr)
