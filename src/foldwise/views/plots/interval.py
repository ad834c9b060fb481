"""One interval on a number line."""

from matplotlib.axes import Axes

from foldwise.inference.interval import Interval
from foldwise.views.plots import style

SIZE = (7.2, 1.6)


def draw(interval: Interval, ax: Axes) -> None:
    """Draw the range."""
    ax.plot(
        [interval.low, interval.high], [0, 0], "|-", color=style.BLUE, linewidth=2, markersize=12
    )
    ax.set_yticks([])
    ax.set_title(style.plain(f"{interval.title} for {interval.target}", 80))
