"""Training and held-out score against flexibility, simplest on the left."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from foldwise.common.display import settings
from foldwise.tuning.curve import Curve
from foldwise.views.plots import style
from foldwise.views.plots.across import Across
from foldwise.views.plots.style import plain


def draw(curve: Curve, ax: Axes) -> None:
    """Draw the curve, with a line for each setting of the other parameters."""
    across = Across.of(curve.params, curve.simpler)
    lines = across.lines(curve.best_index, curve.one_se_index or 0)
    x = across.positions
    for index, (label, members) in enumerate(lines.items()):
        look: dict[str, Any] = style.series(index) | ({"marker": ""} if len(members) > 30 else {})
        ax.plot(x[members], curve.scores[members], label=f"Held out{label}", **look)
        if index == 0:
            _draw_companions(curve, ax, x, members, label)
    _mark(ax, x, curve, curve.best_index, "Best", marker="o", color=style.VERMILION, markersize=12)
    if curve.one_se_index is not None:
        what = "Simplest within one SE"
        _mark(ax, x, curve, curve.one_se_index, what, marker="s", color=style.INK, markersize=15)
    _scale_axes(curve, ax, across)
    _name_sides(curve, ax, across)
    ax.set_title(plain(f"{curve.metric} by {curve.design}, {curve.n:,} rows", 75))
    ax.set_ylabel(plain(curve.metric))
    ax.grid(axis="y")
    style.legend_below(ax)


def _draw_companions(
    curve: Curve, ax: Axes, x: np.ndarray, members: np.ndarray, label: str
) -> None:
    scores, errors = curve.scores[members], curve.standard_errors[members]
    band: dict[str, Any] = {
        "color": style.BLUE,
        "alpha": 0.16,
        "linewidth": 0,
        "label": "± one standard error",
    }
    ax.fill_between(x[members], scores - errors, scores + errors, **band)
    if curve.train_scores is not None:
        ax.plot(
            x[members],
            curve.train_scores[members],
            "--",
            color=style.GREY,
            label=f"Training{label}",
        )
    for name, values in list(curve.extras.items())[:1]:
        beside = ax.twinx()
        beside.plot(x[members], values[members], ":", color=style.GREEN)
        beside.set_ylabel(plain(name))
        beside.set_ymargin(0.2)
        beside.spines["right"].set_visible(True)
        ax.plot([], [], ":", color=style.GREEN, label=plain(f"{name.capitalize()} (right axis)"))


def _mark(ax: Axes, x: np.ndarray, curve: Curve, index: int, what: str, **look: Any) -> None:
    varied = {name: value for name, value in curve.params[index].items() if name in curve.simpler}
    label = plain(f"{what}: {settings(varied)}" if varied else what, 48)
    ax.plot(
        x[index],
        curve.scores[index],
        linestyle="",
        fillstyle="none",
        markeredgewidth=1.6,
        label=label,
        **look,
    )


def _scale_axes(curve: Curve, ax: Axes, across: Across) -> None:
    across.label_axis(ax)
    # A few wild candidates would flatten the rest.
    scores = curve.scores[np.isfinite(curve.scores)]
    best = curve.scores[curve.best_index]
    if 0 < 30 * best < scores.max():
        ax.set_yscale("log", nonpositive="mask")
        ax.set_ylim(bottom=max(ax.get_ylim()[0], best / 30))
        style.plain_log_ticks(ax.yaxis)
    elif best > 0 and scores.min() < -2:
        ax.set_ylim(-1, 1.2 * max(1, best))


def _name_sides(curve: Curve, ax: Axes, across: Across) -> None:
    if across.simpler is None:
        return
    ax.set_ymargin(0.12)
    flexibility = across.positions * (1 if across.simpler == "low" else -1)
    best = flexibility[curve.best_index]
    ax.axvline(across.positions[curve.best_index], color=style.PALE, zorder=0)
    sides = [
        (0.01, "left", "← underfitting", flexibility < best),
        (0.99, "right", "overfitting →", flexibility > best),
    ]
    for x, align, words, beyond in sides:
        colour = style.INK if beyond.any() else style.GREY
        ax.text(
            x, 0.99, words, transform=ax.transAxes, ha=align, va="top", color=colour, style="italic"
        )
