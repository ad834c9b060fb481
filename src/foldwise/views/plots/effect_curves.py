"""A small panel for each bent predictor, all on one vertical scale."""

from math import ceil
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from foldwise.studies.report.effects import EffectCurves
from foldwise.views.plots import style
from foldwise.views.plots.coefficients import as_ratios, ratio_name, ratio_ticks
from foldwise.views.plots.panels import grid_in
from foldwise.views.plots.style import plain


def _shape(result: EffectCurves) -> tuple[int, int]:
    rows = ceil(len(result.curves) / 3)
    return rows, ceil(len(result.curves) / rows)


def SIZE(result: EffectCurves) -> tuple[float, float]:
    """Return the figure's size in inches."""
    return 7.2, 1.0 + 1.6 * _shape(result)[0]


def draw(result: EffectCurves, ax: Axes) -> None:
    """Divide the place of `ax` among the curves."""
    (rows, columns), ratio = _shape(result), result.ratio
    grid = grid_in(ax, rows, columns)
    ax.set_subplotspec(grid[0])
    scale: Any = as_ratios if ratio else np.positive
    what = ratio_name(ratio, result.event) if ratio else "Difference"
    for index, curve in enumerate(result.curves):
        panel = ax.figure.add_subplot(grid[index], sharey=ax) if index else ax
        band = scale(curve.low), scale(curve.high)
        panel.fill_between(curve.values, *band, color=style.BLUE, alpha=0.18, linewidth=0)
        panel.plot(curve.values, scale(curve.estimates), color=style.BLUE)
        panel.axhline(1 if ratio else 0, color=style.GREY, linewidth=0.8, zorder=1)
        where = f", at {curve.where}" if curve.where else ""
        panel.set_xlabel(plain(curve.predictor + where, 66 // columns, 2))
        panel.xaxis.set_major_locator(MaxNLocator(7 - columns, steps=[1, 2, 5, 10]))
        panel.tick_params(labelsize=8, labelleft=index % columns == 0)
        if index % columns == 0:
            panel.set_ylabel(plain(what, 17, 2), fontsize=9)
    if ratio:
        ax.set_yscale("log")
        ax.autoscale(axis="y")
        ratio_ticks(ax.yaxis, 6)
