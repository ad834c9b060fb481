"""The observed share of events against the predicted probability."""

import numpy as np
from matplotlib.axes import Axes

from foldwise.common.display import number
from foldwise.studies.thresholds.parts import CalibrationCurve
from foldwise.views.plots import style

SIZE = (4.8, 4.8)
STRIP = 0.13  # of the axis, under zero, for the spread of risks


def draw(curve: CalibrationCurve, ax: Axes) -> None:
    """Draw the smooth curve over the diagonal, and under it where the risks lie."""
    smooth, edges, miss = curve.smooth, curve.spread.edges, curve.miss
    shown = [smooth.observed.max(), curve.observed.max(), miss.observed if miss else 0]
    top = min(1.0, max(edges[-1], 1.1 * max(shown)))
    ax.plot([0, top], [0, top], ":", color=style.GREY, label="Perfect")
    label = f"Smooth, {curve.level * 100:g}% band"
    ax.plot(smooth.predicted, smooth.observed, color=style.BLUE, label=label)
    ax.fill_between(smooth.predicted, smooth.low, smooth.high, color=style.BLUE, alpha=0.16, lw=0)
    ax.plot(curve.predicted, curve.observed, "o", color=style.INK, ms=3, label="Groups of rows")
    if miss is not None:
        errors = np.abs([[miss.observed - miss.low], [miss.high - miss.observed]])
        look: dict = {"fmt": "s", "color": style.VERMILION, "elinewidth": 1}
        ax.errorbar(miss.predicted, miss.observed, errors, label="Most clearly off", **look)
    # Square roots, or else the bar at zero would flatten the rest for a rare event.
    heights, floor = np.sqrt(curve.spread.shares / np.diff(edges)), -STRIP * top
    bars = floor * (1 - 0.85 * heights / heights.max())
    ax.stairs(bars, edges, baseline=floor, fill=True, color=style.GREY, alpha=0.55, lw=0)
    ax.set(xlim=(-0.02 * top, 1.02 * top), ylim=(floor, 1.02 * top))
    ticks = [each for each in ax.get_yticks() if 0 <= each <= 1.02 * top]
    ax.set(xticks=ticks, yticks=ticks)
    ax.set(xlabel=f"Predicted {curve.axes[0]}", ylabel=f"Observed {curve.axes[1]}")
    ax.set_title(style.plain(f"Calibration for {curve.subject}", 45))
    is_above = np.mean(smooth.observed - smooth.predicted) > 0.05 * top
    ax.legend(
        loc="lower right" if is_above else "upper left",
        bbox_to_anchor=(0, STRIP, 1, 1 - STRIP),
        title=f"ICI {number(curve.ici, 2)}, O/E {curve.observed_expected:.2f}",
        title_fontsize=9,
        alignment="left",
        labelspacing=0.3,
    )
    ax.grid()
