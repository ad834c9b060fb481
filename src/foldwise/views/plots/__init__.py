"""Draws results. Each module here has `draw(result, ax)`, and may set the figure's `SIZE`."""

from importlib import import_module
from io import BytesIO
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.figure import Figure

from foldwise.common.errors import FoldwiseError, unknown
from foldwise.common.notes import first_sentence
from foldwise.common.output import whole_file
from foldwise.common.result import Result
from foldwise.views.plots.style import SIZE, styled

USUAL_ENDINGS = (".png", ".svg", ".pdf")


def _module(result: Result) -> Any:
    return import_module(f"{__name__}.{result.view}")


def _size(result: Result) -> tuple[float, float]:
    size: Any = getattr(_module(result), "SIZE", SIZE)
    return size(result) if callable(size) else size


def draw(result: Result, ax: Axes | None = None) -> Axes:
    """Draw on `ax`, or on a new pyplot figure, which notebooks and `plt.show` display."""
    module = _module(result)
    with styled():
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.figure(figsize=_size(result), layout="constrained").subplots()
        module.draw(result, ax)
    return ax


def figure_of(result: Result) -> Figure:
    """Draw on a figure that no window knows of."""
    with styled():
        figure = Figure(_size(result), layout="constrained")
        draw(result, figure.subplots())
    return figure


def check_format(path: str | Path) -> None:
    """Refuse a file name whose ending is not a kind of image that can be drawn here."""
    ending = Path(path).suffix.lower()
    if ending in USUAL_ENDINGS:
        return
    if ending[1:] not in FigureCanvasBase.get_supported_filetypes():
        raise unknown("kind of image", Path(path).suffix, USUAL_ENDINGS)
    try:  # some need another program or library, as .pgf needs LaTeX
        with styled():
            trial = Figure((1, 1))
            trial.text(0, 0, "a")
            trial.savefig(BytesIO(), format=ending[1:])
    except Exception as error:
        raise FoldwiseError(
            f"A {ending} file can't be drawn here ({first_sentence(error)}); "
            "use .png, .svg or .pdf."
        ) from error


def save(figure: Figure, path: str | Path) -> None:
    """Write a figure, whole or not at all."""
    check_format(path)
    with styled(), whole_file(path) as draft:
        figure.savefig(draft, dpi=130)
