"""Figures of several panels."""

from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.gridspec import GridSpecBase


def grid_in(ax: Axes, rows: int, columns: int) -> GridSpecBase:
    """Divide the place of `ax`, which need not be a subplot."""
    if (place := ax.get_subplotspec()) is None:
        x0, y0, x1, y1 = ax.get_position().extents
        place = ax.figure.add_gridspec(left=x0, bottom=y0, right=x1, top=y1)[0]
    return place.subgridspec(rows, columns)


def one_legend(figure: Figure, columns: int) -> None:
    """Replace the panels' own legends with one under the figure, which has each label once."""
    entries: dict[str, Any] = {}
    for ax in figure.axes:
        handles, labels = ax.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
        if (own := ax.get_legend()) is not None:
            own.remove()
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns)
