"""Expected test error and its three parts against flexibility."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from foldwise.display import settings
from foldwise.studies.bias_variance import BiasVariance
from foldwise.views.plots import style
from foldwise.views.plots.across import Across
from foldwise.views.plots.style import plain

HEADROOM = 6  # errors beyond this many times the lowest would flatten the rest
_LINES = {"error": "Test error", "bias2": "Squared bias", "variance": "Variance"}


def draw(result: BiasVariance, ax: Axes) -> None:
    """Draw the parts; with several parameters, along the line through the best candidate."""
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
    chosen = f": {plain(settings(result.best), 40, 1)}" if len(x) > 1 else ""
    ring: dict[str, Any] = {
        "color": style.INK,
        "fillstyle": "none",
        "markersize": 12,
        "markeredgewidth": 1.4,
    }
    ax.plot(across.positions[best], result.error[best], "o", label=f"Lowest{chosen}", **ring)
    ax.fill_between([], [], color=style.GREY, alpha=0.25, lw=0, label="± two Monte Carlo errors")
    across.label_axis(ax)
    top = min(np.nanmax(result.error[members]), HEADROOM * result.error[best])
    if top > 0:
        ax.set_ylim(-0.03 * top, 1.08 * top)
    title = f"Test error {result.over}, from {result.n:,} training rows"
    ax.set_title(f"{title}\n{others.strip()}".strip())
    ax.set_ylabel(result.metric)
    ax.grid(axis="y")
    style.legend_below(ax, columns=3)
