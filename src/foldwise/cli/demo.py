"""`foldwise demo`."""

from dataclasses import replace
from itertools import count
from pathlib import Path

from foldwise.cli.curve import curve
from foldwise.cli.options import Columns, Knob, Method, Output

AUTO = Path(__file__).parent.parent / "examples" / "auto.csv"


def demo(*, output: Output | None = None) -> None:
    """Show the curve of mpg on powers of horsepower, from the packaged Auto data.

    The plot goes to curve.png, or to the next free name. For example:

        foldwise demo
    """
    output = output or Output()
    curve(
        AUTO,
        columns=Columns(target="mpg", features=("horsepower",)),
        model="polynomial",
        knob=Knob(values="1..10"),
        method=Method(cv="loo"),
        output=replace(output, plot=output.plot or _free_name("curve")),
    )


def _free_name(stem: str) -> Path:
    names = (Path(f"{stem}-{number}.png" if number > 1 else f"{stem}.png") for number in count(1))
    return next(name for name in names if not name.exists())
