"""A result that is only words, such as a plan."""

from matplotlib.axes import Axes

from foldwise.common.result import Result
from foldwise.views.plots.style import plain

SIZE = (7.2, 2.2)


def draw(result: Result, ax: Axes) -> None:
    """Set the summary's paragraphs."""
    paragraphs = (plain(part, 90, lines=6) for part in result.summary() if isinstance(part, str))
    ax.text(0, 1, "\n\n".join(paragraphs), va="top", transform=ax.transAxes)
    ax.set_axis_off()
