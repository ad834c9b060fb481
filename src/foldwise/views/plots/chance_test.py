"""The real score against a histogram of the scores on shuffled targets."""

import numpy as np
from matplotlib.axes import Axes

from foldwise.common.display import number
from foldwise.studies.chance.study import ChanceTest
from foldwise.views.plots import style
from foldwise.views.plots.style import plain

SIZE = (7.2, 3.8)


def draw(test: ChanceTest, ax: Axes) -> None:
    """Draw the null scores, and a line at the real one."""
    null = test.null_scores[np.isfinite(test.null_scores)]
    if len(null):
        # Bars stay wide enough to see, however far away the real score is.
        width = np.nanmax([np.ptp(null) / 30, abs(test.score - null.mean()) / 120])
        width = max(width, 1e-6 * np.abs(null).max()) or 1.0
        edges = np.arange(null.min() - width / 2, null.max() + width, width)
        ax.hist(null, edges.tolist(), color=style.SKY, label=f"{len(null):,} shuffled targets")
    label = f"Real target: {number(test.score, 4)} (p = {number(test.p_value, 3)})"
    ax.axvline(test.score, color=style.VERMILION, linewidth=2, label=label)
    if np.isfinite(test.to_beat):
        label = f"Score to beat: {number(test.to_beat, 4)}"
        ax.axvline(test.to_beat, color=style.GREY, linestyle="--", label=label)
    ax.set(xlabel=plain(test.metric), ylabel="Shuffles")
    ax.set_title(plain(f"{test.metric} by {test.design}, {test.n:,} rows", 75))
    style.legend_below(ax, columns=3)
