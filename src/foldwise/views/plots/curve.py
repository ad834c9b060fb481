"""Training and held-out score against flexibility, simplest on the left."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from foldwise.display import number, settings, short_name
from foldwise.studies.curve import Curve
from foldwise.studies.grid import magnitudes
from foldwise.views.plots import style
from foldwise.views.plots.style import plain

MOST_LINES = 6
MOST_LABELS = 12


class _Across(NamedTuple):
    """The parameter along the x axis."""

    name: str | None
    positions: np.ndarray
    labels: dict[float, str] | None  # where the values have no place on a number line
    simpler: str | None


def draw(curve: Curve, ax: Axes) -> None:
    """Draw the curve, with a line for each setting of the other parameters."""
    across = _across(curve)
    lines = _lines(curve, across)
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


def _across(curve: Curve) -> _Across:
    everywhere = [name for name in curve.simpler if all(name in each for each in curve.params)]
    if not everywhere:
        labels = {float(i): settings(each) for i, each in enumerate(curve.params)}
        return _Across(None, np.arange(len(labels), dtype=float), labels, None)
    words = {name: [number(each[name], 4) for each in curve.params] for name in everywhere}
    name = max(
        everywhere, key=lambda each: (curve.simpler[each] is not None, len(set(words[each])))
    )
    values = magnitudes(curve.params, name)
    if values is None:
        order = list(dict.fromkeys(words[name]))
        positions, simpler = np.array([order.index(word) for word in words[name]], float), None
    else:
        simpler = curve.simpler[name]
        if np.isfinite(values).all() and (
            values.min() > 0 or not _is_geometric(values[values > 0])
        ):
            return _Across(name, values, None, simpler)
        positions = np.unique_inverse(values)[1].astype(float)
    return _Across(
        name, positions, dict(zip(positions.tolist(), words[name], strict=True)), simpler
    )


def _is_geometric(values: np.ndarray) -> bool:
    """Say whether positive values are spaced more evenly on a log scale."""
    distinct = np.unique(values)
    if len(distinct) < 2 or distinct[0] <= 0 or distinct[-1] < 10 * distinct[0]:
        return False
    steps = [np.diff(each) / np.ptp(each) for each in (np.log(distinct), distinct)]
    return bool(steps[0].max() <= steps[1].max())


def _lines(curve: Curve, across: _Across) -> dict[str, np.ndarray]:
    """Group the candidates by their other parameters; the best one's line comes first."""
    rest = [name for name in curve.simpler if name != across.name] if across.name else []
    keys = [
        f" ({plain(settings({k: p[k] for k in rest if k in p}), 40, 1)})" if rest else ""
        for p in curve.params
    ]
    wanted = dict.fromkeys([keys[curve.best_index], keys[curve.one_se_index or 0], *keys])
    order = np.argsort(across.positions, kind="stable")
    return {key: order[np.array(keys)[order] == key] for key in list(wanted)[:MOST_LINES]}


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


def _scale_axes(curve: Curve, ax: Axes, across: _Across) -> None:
    name = short_name(across.name, list(curve.simpler)) if across.name else "candidate"
    if across.labels is not None:
        ticks = sorted(across.labels)[:: -(-len(across.labels) // MOST_LABELS)]
        ax.set_xticks(
            ticks, [plain(across.labels[tick], 80 // len(ticks) + 2, 1) for tick in ticks]
        )
    elif _is_geometric(across.positions) or (name in ("alpha", "C") and across.positions.min() > 0):
        ax.set_xscale("log")
        style.plain_log_ticks(ax.xaxis)
    elif not (across.positions % 1).any():
        ax.xaxis.set_major_locator(MaxNLocator(MOST_LABELS, integer=True, steps=[1, 2, 5, 10]))
    if across.simpler == "high":
        ax.invert_xaxis()
    ax.set_xlabel(plain(name) + ("  (simpler on the left)" if across.simpler else ""))
    # A few wild candidates would flatten the rest.
    scores = curve.scores[np.isfinite(curve.scores)]
    best = curve.scores[curve.best_index]
    if 0 < 30 * best < scores.max():
        ax.set_yscale("log", nonpositive="mask")
        ax.set_ylim(bottom=max(ax.get_ylim()[0], best / 30))
        style.plain_log_ticks(ax.yaxis)
    elif best > 0 and scores.min() < -2:
        ax.set_ylim(-1, 1.2 * max(1, best))


def _name_sides(curve: Curve, ax: Axes, across: _Across) -> None:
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
