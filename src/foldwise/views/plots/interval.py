"""One interval on a number line."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from foldwise.inference.interval import Interval
from foldwise.views.plots import style

SIZE = (7.2, 1.6)


def draw(interval: Interval, ax: Axes) -> None:
    """Draw the range."""
    draw_span(ax, interval.low, interval.high, 0, color=style.BLUE, linewidth=2, markersize=12)
    ax.set_yticks([])
    ax.set_title(style.plain(f"{interval.title} for {interval.target}", 80))


def draw_span(ax: Axes, low: float, high: float, row: float, **look: Any) -> None:
    """Draw a range across. One without a bound runs to an arrow at the edge, so draw it last."""
    ends = np.array([low, high])
    ax.plot(ends, [row, row], "|-", **look)
    for side in np.flatnonzero(np.isinf(ends) & np.isfinite(ends[::-1])):
        ax.set_xlim(ax.get_xlim())
        reach = ends[1 - side], ax.get_xlim()[side]
        ax.plot(reach, [row, row], marker="<>"[side], markevery=[1], clip_on=False, **look)
