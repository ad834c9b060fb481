"""Each term's coefficient and interval, with the methods side by side."""

import numpy as np
from matplotlib.axes import Axes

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
    methods, earlier = result.each_method(), sum(line.get_gid() == _MARK for line in ax.lines)
    for index, each in enumerate(methods, earlier):
        if earlier:
            offset = 0.2 * (-1) ** (index + 1) * ((index + 1) // 2)
        else:
            offset = (index - (len(methods) - 1) / 2) * 0.66 / max(len(methods), 3)
        look: dict = style.series(index) | {"linestyle": "", "label": each.title, "gid": _MARK}
        ax.plot(each.estimates[shown] * units, rows + offset, **look)
        ends = each.low[shown] * units, each.high[shown] * units
        ax.hlines(rows + offset, *ends, color=look["color"], linewidth=1.6)
    ax.axvline(0, color=style.GREY, linewidth=0.8, zorder=1)
    ax.set_yticks(rows, [plain(result.terms[index], 32, 1) for index in shown])
    ax.set_ylim(len(shown) - 0.5, -0.5)
    step = "standard deviation" if is_rescaled else "unit"
    ax.set_xlabel(plain(f"Change in the {result.quantity} for one {step} of the term", 44, 3))
    is_cut = len(shown) == MOST_TERMS < len(result.terms) - 1
    which = f"The {MOST_TERMS} strongest coefficients" if is_cut else "Coefficients"
    ax.set_title(f"{which}, from {result.n:,} rows")
    ax.grid(axis="x")
    style.legend_below(ax, columns=min(earlier + len(methods), 2))


def _shown(result: Coefficients) -> np.ndarray:
    """List the slopes to draw. The intercept would dwarf them."""
    strength = np.abs(result.estimates * result.deviations)
    first = int(result.terms[0] == "intercept")
    slopes = first + np.flatnonzero(np.isfinite(strength[first:]))
    return np.sort(slopes[np.argsort(-strength[slopes], kind="stable")[:MOST_TERMS]])
