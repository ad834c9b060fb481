"""Each predictor's effect with its interval. Ratios stand on a log axis."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from foldwise.studies.report.effects import Contrast, Effects
from foldwise.views.plots import style
from foldwise.views.plots.coefficients import MOST_TERMS, as_ratios, ratio_name, ratio_ticks
from foldwise.views.plots.style import plain

SIZE = (7.2, 5.4)


def draw(effects: Effects, ax: Axes) -> None:
    """Draw the contrasts in the table's order."""
    contrasts, ratio = shown(effects), effects.ratio
    scale: Any = as_ratios if ratio else np.positive
    figures = np.array([[each.estimate, each.low, each.high] for each in contrasts]).reshape(-1, 3)
    (estimates, low, high), rows = scale(figures.T), np.arange(len(contrasts))
    ax.plot(estimates, rows, "o", color=style.BLUE)
    ax.hlines(rows, low, high, color=style.BLUE, linewidth=1.6)
    ax.axvline(1 if ratio else 0, color=style.GREY, linewidth=0.8, zorder=1)
    names = [
        f"{plain(each.predictor, 20, 1)}: {plain(each.comparison, 36, 1)}" for each in contrasts
    ]
    ax.set_yticks(rows, names, fontsize=9)
    ax.set_ylim(max(len(rows), 1) - 0.5, -0.5)
    if ratio:
        ax.set_xscale("log")
        ratio_ticks(ax.xaxis)
    what = ratio_name(ratio, effects.event) if ratio else "Difference in the outcome"
    ax.set_xlabel(f"{plain(what, 30)},\nwith {effects.level * 100:g}% interval")
    is_cut = len(contrasts) == MOST_TERMS < len(effects.contrasts)
    ax.set_title(f"The {MOST_TERMS} clearest effects" if is_cut else "Effects")
    ax.grid(axis="x")


def shown(effects: Effects) -> list[Contrast]:
    """Keep the contrasts that are largest beside their intervals."""
    found = [each for each in effects.contrasts if each.low < each.high]
    strengths = [-abs(each.estimate) / (each.high - each.low) for each in found]
    return [found[k] for k in np.sort(np.argsort(strengths, kind="stable")[:MOST_TERMS])]
