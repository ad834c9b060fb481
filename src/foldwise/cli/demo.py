"""`foldwise demo`."""

import ast
import runpy
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from foldwise.cli.curve import curve
from foldwise.cli.emit import check_output, say
from foldwise.cli.options import ColumnOptions, Knob, Method, Output
from foldwise.common.display import TextTable
from foldwise.common.errors import FoldwiseError, unknown

_PACKAGE = Path(__file__).parents[1]
# A wheel carries the folder inside the package; a clone has it at the top.
EXAMPLES = (
    _PACKAGE / "examples"
    if (_PACKAGE / "examples" / "auto.csv").exists()
    else _PACKAGE.parents[1] / "examples"
)
AUTO = EXAMPLES / "auto.csv"


def demo(
    name: Annotated[str | None, Parameter(help="An entry of the gallery.")] = None,
    /,
    *,
    listing: Annotated[bool, Parameter(name="--list", help="List the entries.")] = False,
    output: Output | None = None,
) -> None:
    """Show the curve of mpg on powers of horsepower, or run an entry of the gallery.

    The plot goes to curve.png or NAME.png, or to the next free name. For example:

        foldwise demo
        foldwise demo --list
        foldwise demo bias-variance
    """
    output = output or Output()
    if output.json and (listing or name is not None):
        raise FoldwiseError("The gallery prints text and draws figures; drop --json.")
    if listing:
        rows = [(entry, _headline(script)) for entry, script in scripts().items()]
        print(TextTable(["name", "shows"], rows).text())
    elif name is not None:
        _run(name, output)
    else:
        curve(
            AUTO,
            columns=ColumnOptions(target="mpg", features=("horsepower",), encoding="utf-8"),
            model="polynomial",
            knob=Knob(values="1..10"),
            method=Method(cv="loo"),
            output=replace(output, plot=output.plot or _free_name("curve")),
        )


def scripts() -> dict[str, Path]:
    """Return the gallery's scripts by name. Each has a `main` that returns its figure."""
    return {path.stem.replace("_", "-"): path for path in sorted(EXAMPLES.glob("*.py"))}


def _headline(script: Path) -> str:
    return (ast.get_docstring(ast.parse(script.read_bytes())) or "").partition("\n")[0]


def _run(typed: str, output: Output) -> None:
    name = typed.casefold().removesuffix(".py").replace("_", "-")
    if name not in scripts():
        raise unknown("demo", typed, scripts())
    check_output(replace(output, plot=output.plot or _free_name(name)), [])

    from matplotlib import pyplot

    from foldwise.views.plots import save

    pyplot.switch_backend("agg")  # the figure goes to a file, so no display is needed
    figure = runpy.run_path(str(scripts()[name]))["main"]()
    target = output.plot or _free_name(name)  # another run may have taken the first meanwhile
    save(figure, target)
    pyplot.close(figure)
    say(f"Drew {target}. The script is {scripts()[name]}")


def _free_name(stem: str) -> Path:
    names = (Path(f"{stem}-{number}.png" if number > 1 else f"{stem}.png") for number in count(1))
    return next(name for name in names if not (name.exists() or name.is_symlink()))
