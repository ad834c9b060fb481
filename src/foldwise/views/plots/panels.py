"""Figures of several panels."""

from matplotlib.axes import Axes
from matplotlib.gridspec import GridSpecBase


def grid_in(ax: Axes, rows: int, columns: int) -> GridSpecBase:
    """Divide the place of `ax`, which need not be a subplot."""
    if (place := ax.get_subplotspec()) is None:
        x0, y0, x1, y1 = ax.get_position().extents
        place = ax.figure.add_gridspec(left=x0, bottom=y0, right=x1, top=y1)[0]
    return place.subgridspec(rows, columns)
