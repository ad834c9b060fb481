"""The true error curve over each design's mean estimate of it."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from foldwise.studies.simulation.compare_designs import DesignComparison
from foldwise.views.plots import style
from foldwise.views.plots.across import Across
from foldwise.views.plots.style import plain

HEADROOM = 1.7  # errors beyond this many times the best would hide how the designs differ


def draw(result: DesignComparison, ax: Axes) -> None:
    """Draw the curves and mark the best of each; for one candidate, each estimate's spread."""
    if len(result.params) == 1:
        _draw_spreads(result, ax)
    else:
        _draw_curves(result, ax)
    ax.set_ylabel(plain(result.metric))
    ax.grid(axis="y")
    style.legend_below(ax, columns=3)


def _draw_curves(result: DesignComparison, ax: Axes) -> None:
    across = Across.of(result.params, result.simpler)
    others, members = next(iter(across.lines(result.best_index).items()))
    x = across.positions
    truth = {"color": style.INK, "linewidth": 1.3, "marker": "*", "markersize": 10, "zorder": 3}
    curves: list[tuple[str, np.ndarray, int, dict[str, Any]]] = [
        ("true error", result.true_error, result.best_index, truth)
    ]
    for index, (name, record) in enumerate(result.designs.items()):
        look = style.series(index) | {
            "linestyle": style.DASHES[1 + index % (len(style.DASHES) - 1)],  # solid is the truth's
            "linewidth": 2,
            "fillstyle": "none",
            "markersize": 10 + 2 * (index % 4),  # the marks often fall on each other
            "markeredgewidth": 1.3,
        }
        curves.append((plain(name, 28, 1), record.mean, record.best_index, look))
    for label, values, best, look in curves:
        ax.plot(x[members], values[members], markevery=[], **look)
        # The space keeps a name that starts with an underscore in the legend.
        ax.plot(x[best], values[best], label=f" {label}", **look)
    across.label_axis(ax)
    shown = np.array([values[members] for _, values, _, _ in curves])
    bests = np.array([values[best] for _, values, best, _ in curves])
    low, high = np.nanmin(shown), HEADROOM * bests.max()
    if 0 < high < np.nanmax(shown):
        ax.set_ylim(low - 0.08 * (high - low), high)
    title = f"Means over {result.repeats:,} data sets of {result.n:,} rows, with each best marked"
    ax.set_title(f"{title}\n{others.strip()}".strip())


def _draw_spreads(result: DesignComparison, ax: Axes) -> None:
    records, x = result.designs.values(), np.arange(len(result.designs))
    ax.errorbar(
        x,
        [each.mean[0] for each in records],
        [each.variance[0] ** 0.5 for each in records],
        fmt="o",
        color=style.BLUE,
        capsize=4,
        label="Mean estimate ± one standard deviation",
    )
    ax.axhline(result.true_error[0], color=style.INK, label="True error")
    ax.set_xticks(x, [plain(name, max(80 // len(x), 6)) for name in result.designs])
    ax.set_xlim(-0.5, len(x) - 0.5)
    ax.set_title(f"Estimates over {result.repeats:,} data sets of {result.n:,} rows")
