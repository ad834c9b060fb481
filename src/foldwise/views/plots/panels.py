"""Figures of several panels."""

from typing import Any

from matplotlib.figure import Figure


def one_legend(figure: Figure, columns: int) -> None:
    """Replace the panels' own legends with one under the figure, which has each label once."""
    entries: dict[str, Any] = {}
    for ax in figure.axes:
        handles, labels = ax.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
        if (own := ax.get_legend()) is not None:
            own.remove()
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns)
