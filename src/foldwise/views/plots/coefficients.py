"""Each term's coefficient and interval, with the methods side by side."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from foldwise.studies.coefficients import Coefficients
from foldwise.views.plots import style
from foldwise.views.plots.style import plain

SIZE = (7.2, 5.4)
MOST_TERMS = 24
LIKE_SCALES = 10  # terms whose spreads differ by more than this can't share an axis as they are
_MARK = "coefficients"


def draw(result: Coefficients, ax: Axes) -> None:
    """Draw the slopes. Drawing another result on the same axes sets it beside the earlier ones."""
    shown = _shown(result)
    spreads = result.deviations[shown]
    varying = spreads[spreads > 0]
    is_rescaled = bool(len(varying)) and varying.max() > LIKE_SCALES * varying.min()
    units, rows = spreads if is_rescaled else 1.0, np.arange(len(shown))
    ratio = result.ratio
    scale: Any = as_ratios if ratio else np.positive
    methods, earlier = result.each_method(), sum(line.get_gid() == _MARK for line in ax.lines)
    for index, each in enumerate(methods, earlier):
        if earlier:
            offset = 0.2 * (-1) ** (index + 1) * ((index + 1) // 2)
        else:
            offset = (index - (len(methods) - 1) / 2) * 0.66 / max(len(methods), 3)
        look: dict = style.series(index) | {"linestyle": "", "label": each.title, "gid": _MARK}
        ax.plot(scale(each.estimates[shown] * units), rows + offset, **look)
        ends = scale(each.low[shown] * units), scale(each.high[shown] * units)
        ax.hlines(rows + offset, *ends, color=look["color"], linewidth=1.6)
    if ratio:
        ax.set_xscale("log")
    ax.axvline(scale(np.zeros(1))[0], color=style.GREY, linewidth=0.8, zorder=1)
    ax.set_yticks(rows, [plain(result.terms[index], 32, 1) for index in shown])
    ax.set_ylim(len(shown) - 0.5, -0.5)
    step = "standard deviation" if is_rescaled else "unit"
    what = ratio_name(ratio, result.event) if ratio else f"Change in the {result.quantity}"
    ax.set_xlabel(plain(f"{what} for one {step} of the term", 44, 3))
    if ratio:
        ratio_ticks(ax.xaxis)
    is_cut = len(shown) == MOST_TERMS < len(result.terms) - 1
    which = f"The {MOST_TERMS} strongest coefficients" if is_cut else "Coefficients"
    ax.set_title(f"{which}, from {result.n:,} rows")
    ax.grid(axis="x")
    style.legend_below(ax, columns=min(earlier + len(methods), 2))


def as_ratios(logarithms: np.ndarray) -> np.ndarray:
    """Exponentiate within what an axis can show, and leave out an end that has no bound."""
    return np.exp(np.where(np.isfinite(logarithms), logarithms, np.nan).clip(-200, 200))


def ratio_name(ratio: str, event: Any) -> str:
    """Name ratios of odds, hazards or the like."""
    return f"{ratio.capitalize()} ratio" + ("" if event is None else f" (event: {event!r})")


def ratio_ticks(axis: Axis, most: int = 7) -> None:
    """Mark a log axis at a few round ratios, however little or much it spans."""
    low, high = axis.get_view_interval()
    decades = 10.0 ** np.arange(np.floor(np.log10(low)), np.log10(high))
    axis.set_major_locator(MaxNLocator(most - 1, steps=[1, 2, 5, 10]))
    if high > 3 * low:
        axis.set_major_locator(LogLocator(numticks=most))
        for steps in ([1, 3], [1, 2, 5], [1, 1.5, 2, 3, 5, 7]):  # the densest that has room
            ticks = np.outer(decades, steps).ravel()
            if len(ticks := ticks[(low <= ticks) & (ticks <= high)]) <= most:
                axis.set_ticks(ticks)
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_locator(NullLocator())


def _shown(result: Coefficients) -> np.ndarray:
    """List the slopes to draw. The intercept would dwarf them."""
    strength = np.abs(result.estimates * result.deviations)
    first = int(result.terms[0] == "intercept")
    slopes = first + np.flatnonzero(np.isfinite(strength[first:]))
    return np.sort(slopes[np.argsort(-strength[slopes], kind="stable")[:MOST_TERMS]])
