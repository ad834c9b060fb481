"""The sites left out beside their baselines, above the range to expect at a new one."""

import numpy as np
from matplotlib.axes import Axes

from foldwise.studies.audit.result import Section
from foldwise.views.plots import style
from foldwise.views.plots.audit.marks import (
    MOST_LABELS,
    interval_words,
    labels_of,
    scores_with_intervals,
)

SIZE = (7.2, 5.0)
MOST_NAMED = MOST_LABELS * 2 // 3


def draw(part: Section, ax: Axes) -> None:
    """Draw a row for each site; too many to name are put in order of their scores."""
    audit, sites = part.audit, part.audit.sites
    is_named = len(sites) <= MOST_NAMED
    if not is_named:
        sites = [sites[each] for each in np.argsort([site.score for site in sites])]
    size, rows = 7 if len(sites) <= 10 else 5 if is_named else 2, list(range(len(sites)))
    scores_with_intervals(ax, sites, f"Left out{interval_words(sites)}", size)
    marks = [
        ("Within the site", "within_site", "s", style.VERMILION),
        ("No predictors", "baseline", "D", style.GREY),
        ("The site's own mean", "own_mean", "x", style.INK),
    ]
    for label, name, marker, colour in marks[: 2 if audit.metric in ("auc", "concordance") else 3]:
        scores = [each[name] for each in sites]
        ax.plot(scores, rows, marker, color=colour, mfc="none", ms=0.85 * size, label=label)
    ticks, names, last = rows, labels_of([each.site for each in sites]), len(sites) - 1.0
    names = [f"{name} ({each.n:,})" for name, each in zip(names, sites, strict=True)]
    if not is_named:
        ticks, names = [len(sites) // 2], [f"{len(sites):,} sites,\nin order"]
    step = max(1, len(sites) / 14)
    if audit.new_site is not None:
        last += step
        _new_site(ax, audit.new_site.low, audit.new_site.high, last)
        ticks, names = [*ticks, last], [*names, "Range at a new site"]  # type: ignore[list-item]
    ax.set_yticks(ticks, names)
    ax.set_ylim(last + 0.6 * step, -0.6 * step)
    ax.set_xlabel(style.plain(audit.metric))
    ax.set_title("Each site left out" + (", with its rows" if is_named else ""))
    style.legend_below(ax)


def _new_site(ax: Axes, low: float, high: float, row: float) -> None:
    """From few sites the range is vast, and is cut off so that the sites stay legible."""
    left, right = ax.get_xlim()
    shown = max(low, 2 * left - right), min(high, 2 * right - left)
    ax.plot(shown, [row, row], color=style.GREEN, linewidth=6, solid_capstyle="butt")
    for end, cut, marker, side in zip((low, high), shown, "<>", ("left", "right"), strict=True):
        if end != cut:
            ax.plot(cut, row, marker, color=style.GREEN, markersize=11)
            offset = {"xytext": (0, 7), "textcoords": "offset points"}
            ax.annotate(f"to {end:.3g}", (cut, row), ha=side, fontsize=9, **offset)  # type: ignore[arg-type]
    ax.autoscale(axis="x")
