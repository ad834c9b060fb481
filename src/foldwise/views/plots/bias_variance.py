"""Expected test error and its three parts against flexibility."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from foldwise.studies.simulation.bias_variance import PARTS, BiasVariance
from foldwise.views.plots import style
from foldwise.views.plots.across import Across

HEADROOM = 6  # errors beyond this many times the lowest would flatten the rest
_ERRORS = "± two Monte Carlo errors"
_LINES = {"error": "Test error", "bias2": "Squared bias", "variance": "Variance"}


def draw(result: BiasVariance, ax: Axes) -> None:
    """Draw the parts as curves, or as bars for one candidate."""
    others = _draw_curves(result, ax) if len(result.params) > 1 else _draw_bars(result, ax)
    title = f"Test error {result.over}, from {result.n:,} training rows"
    ax.set_title(f"{title}\n{others.strip()}".strip())
    ax.set_ylabel(result.metric)
    ax.grid(axis="y")
    style.legend_below(ax, columns=3)


def _draw_bars(result: BiasVariance, ax: Axes) -> str:
    labels = {name: (_LINES | {"noise": "Noise"})[name] for name in PARTS}
    values = [getattr(result, name)[0] for name in labels]
    errors = [2 * result.standard_errors[name][0] for name in labels]
    ax.bar(list(labels.values()), values, color=[style.SKY] * 3 + [style.BLUE], width=0.6)
    ax.errorbar(range(4), values, errors, fmt="none", color=style.INK, capsize=4, label=_ERRORS)
    return ""


def _draw_curves(result: BiasVariance, ax: Axes) -> str:
    """Draw along the line through the best candidate, and return its other parameters in words."""
    across = Across.of(result.params, result.simpler)
    others, members = next(iter(across.lines(result.best_index).items()))
    x, best = across.positions[members], result.best_index
    for index, (name, label) in enumerate(_LINES.items()):
        values, errors = getattr(result, name)[members], result.standard_errors[name][members]
        look: dict[str, Any] = style.series(index) | ({"marker": ""} if len(x) > 30 else {})
        ax.plot(x, values, label=label, **look)
        ax.fill_between(
            x, values - 2 * errors, values + 2 * errors, color=look["color"], alpha=0.16, lw=0
        )
    ax.axhline(result.noise[best], color=style.GREY, linestyle=":", label="Noise")
    ring: dict[str, Any] = {
        "color": style.INK,
        "fillstyle": "none",
        "markersize": 12,
        "markeredgewidth": 1.4,
    }
    ax.plot(across.positions[best], result.error[best], "o", label="Lowest", **ring)
    ax.fill_between([], [], color=style.GREY, alpha=0.25, lw=0, label=_ERRORS)
    across.label_axis(ax)
    top = min(np.nanmax(result.error[members]), HEADROOM * result.error[best])
    if top > 0:
        ax.set_ylim(max(np.nanmin(result.bias2[members], initial=0), -top) - 0.03 * top, 1.08 * top)
    return others
