"""Training and held-out score against flexibility, simplest on the left."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from foldwise.common.display import settings
from foldwise.metrics.arithmetic import mean_of_defined
from foldwise.tuning.curve import Curve
from foldwise.views.plots import style
from foldwise.views.plots.across import Across
from foldwise.views.plots.style import plain

MOST_NUMBERED = 200  # of the dropped candidates, those that lasted longest
NEAR = 5  # standard errors from the best that are always in view


def draw(curve: Curve, ax: Axes) -> None:
    """Draw every candidate: on a line for each setting of the other parameters, or as a point."""
    across = Across.of(curve.params, curve.simpler)
    x, is_left = across.positions, np.isfinite(curve.scores)
    if across.is_scattered:
        _draw_points(curve, ax, x)
    else:
        lines = across.lines(curve.best_index, curve.one_se_index or 0)
        for index, (label, members) in enumerate(lines.items()):
            if not is_left[members].any():
                continue
            is_dense = len(members) > 30 and is_left[members].all()
            look: dict[str, Any] = style.series(index) | ({"marker": ""} if is_dense else {})
            ax.plot(x[members], curve.scores[members], label=f"Held out{label}", **look)
            if index == 0:
                _draw_companions(curve, ax, x, members, label)
            is_left[members] = False
        if is_left.any():
            others = "Held out (other settings)"
            ax.plot(x[is_left], curve.scores[is_left], ".", color=style.GREY, label=others)
    heights = _draw_unscored(curve, ax, x)
    _mark(ax, x, curve, curve.best_index, "Best", marker="o", color=style.VERMILION, markersize=12)
    if curve.one_se_index is not None:
        what = "Simplest within one SE"
        _mark(ax, x, curve, curve.one_se_index, what, marker="s", color=style.INK, markersize=15)
    across.label_axis(ax)
    if not across.is_scattered:
        _name_sides(curve, ax, across)
    _zoom(curve, ax, x, heights)
    ax.set_title(plain(f"{curve.metric} by {curve.design}, {curve.n:,} rows", 75), pad=9)
    ax.set_ylabel(plain(curve.metric, 34))
    ax.grid(axis="y")
    style.legend_below(ax)


def _draw_points(curve: Curve, ax: Axes, x: np.ndarray) -> None:
    label = "Held out, ± one standard error (other settings vary)"
    look: dict[str, Any] = {"color": style.BLUE, "ecolor": style.SKY, "elinewidth": 0.8}
    ax.errorbar(x, curve.scores, curve.standard_errors, fmt="o", label=label, **look)
    if curve.train_scores is not None:
        ax.plot(x, curve.train_scores, "_", color=style.GREY, label="Training")


def _draw_unscored(curve: Curve, ax: Axes, x: np.ndarray) -> np.ndarray:
    """Show those that were dropped or that failed, and return every candidate's height."""
    heights = curve.scores.copy()
    if curve.dropped is not None and curve.fold_scores is not None:
        # Its few splits may be easy ones, so it is set against the best on the same splits.
        gaps = mean_of_defined(curve.fold_scores - curve.fold_scores[curve.best_index])
        heights = np.where(curve.dropped, curve.scores[curve.best_index] + gaps, heights)
        shown = np.flatnonzero((curve.dropped > 0) & np.isfinite(heights))
        label = "Dropped after so many splits, and placed\nby its gap to the best on those"
        ax.plot(x[shown], heights[shown], "x", color=style.GREY, label=label)
        look: dict[str, Any] = {"textcoords": "offset points", "fontsize": 7, "color": style.GREY}
        for index in shown[np.argsort(-curve.dropped[shown], kind="stable")][:MOST_NUMBERED]:
            ax.annotate(str(curve.dropped[index]), (x[index], heights[index]), (3, 3), **look)
    if (failed := ~np.isfinite(heights)).any():
        edge: dict[str, Any] = {"transform": ax.get_xaxis_transform(), "clip_on": False}
        ax.plot(x[failed], 0 * x[failed], "^", color=style.VERMILION, label="No score", **edge)
    return heights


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


def _zoom(curve: Curve, ax: Axes, x: np.ndarray, heights: np.ndarray) -> None:
    """Keep to the scores near the best, where a few wild ones would flatten the rest."""
    best, error = heights[curve.best_index], curve.standard_errors[curve.best_index]
    gaps = heights[np.isfinite(heights)] - best
    if not np.isfinite(best) or (gaps.min() < 0 < gaps.max() and curve.dropped is None):
        return  # the best lies between the others, as for a calibration slope
    worse = 1 if gaps.max() >= -gaps.min() else -1
    near = 1.5 * np.quantile(np.abs(gaps), 0.4, method="higher")
    reach = np.nanmax([NEAR * error, near, 0.02 * abs(best)])
    if not np.abs(gaps).max() > 2 * reach > 0:
        return
    trained = np.nan if curve.train_scores is None else curve.train_scores[curve.best_index]
    below = np.clip(np.nan_to_num(1.2 * worse * (best - trained)), 0.4 * reach, reach)
    ax.set_ylim(*sorted([best - worse * below, best + worse * 1.15 * reach]))
    beyond = x[worse * (heights - best) > 1.15 * reach]
    edge: dict[str, Any] = {"transform": ax.get_xaxis_transform(), "clip_on": False}
    marker, side = ("^", 1) if worse > 0 else ("v", 0)
    ax.plot(beyond, 0 * beyond + side, marker, color=style.BLUE, label="Off the scale", **edge)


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
    behind = {"facecolor": "white", "alpha": 0.85, "linewidth": 0, "pad": 1}
    look: dict[str, Any] = {"va": "top", "style": "italic", "bbox": behind}
    for x, align, words, beyond in sides:
        colour = style.INK if beyond.any() else style.GREY
        ax.text(x, 0.97, words, transform=ax.transAxes, ha=align, color=colour, **look)
