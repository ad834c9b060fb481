"""Held-out and training score against the number of training rows."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from foldwise.studies.size.study import SizeCurve
from foldwise.studies.size.trend import HEADLINES
from foldwise.views.plots import style
from foldwise.views.plots.style import plain


def draw(curve: SizeCurve, ax: Axes) -> None:
    """Draw both scores, with a band around the held-out one."""
    sizes, scores, errors = curve.sizes, curve.scores, curve.standard_errors
    ax.plot(sizes, scores, label="Held out", **style.series(0))
    band = "± one standard error"
    ax.fill_between(
        sizes, scores - errors, scores + errors, color=style.BLUE, alpha=0.16, lw=0, label=band
    )
    if curve.train_scores is not None:
        ax.plot(sizes, curve.train_scores, "s--", color=style.GREY, label="Training")
    scored = scores[np.isfinite(scores)]
    # A wild score from the fewest rows would flatten the rest.
    if len(scored) and 0 < 8 * scored[-1] < scored.max():
        ax.set_ylim(-0.1 * scored[-1], 8 * scored[-1])
    elif len(scored) and scored[-1] > -1 and scored.min() < -2:
        ax.set_ylim(-2, 1.1 * max(1, scored.max()))
    ax.set_xlim(left=0)
    ax.xaxis.set_major_locator(MaxNLocator(7, integer=True, steps=[1, 2, 5, 10]))
    ax.xaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    ax.set(xlabel="Training rows", ylabel=plain(curve.metric, 34))
    about = plain(f"{curve.metric} by {curve.design}, {curve.n:,} rows", 75)
    ax.set_title(f"{HEADLINES[curve.more_rows]}\n{about}")
    ax.grid(axis="y")
    style.legend_below(ax, columns=3)
