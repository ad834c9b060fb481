"""What the plots of an audit share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from foldwise.studies.audit.printing import short_label
from foldwise.views.plots import style

MOST_LABELS = 30
LONGEST_LABEL = 22


def scores_with_intervals(ax: Axes, records: Sequence[Any], label: str, size: float = 7) -> None:
    """Draw each record's `score` and `interval` on a row of its own, from the top."""
    ends = [(e.interval.low, e.interval.high) if e.interval else (np.nan, np.nan) for e in records]
    rows, scores = np.arange(len(records)), np.array([each.score for each in records])
    known = np.r_[scores, np.ravel(ends)]
    known = known[np.isfinite(known)]
    if len(known):  # an end that the rows can't bound runs past all the others
        reach = np.clip(ends, known.min() - np.ptp(known) / 10, known.max() + np.ptp(known) / 10)
        ax.hlines(rows, *reach.T, color=style.BLUE, linewidth=size / 4)
    ax.plot(scores, rows, "o", color=style.BLUE, markersize=size, label=label, zorder=3)
    if len(records) <= MOST_LABELS:
        for row in rows[np.isnan(scores)]:
            where = ax.get_yaxis_transform()
            ax.text(0.02, row, "can't be estimated", color=style.GREY, va="center", transform=where)
    ax.grid(axis="x")


def labels_of(names: Sequence[Any], longest: int = LONGEST_LABEL) -> list[str]:
    """Shorten users' names for an axis."""
    return [style.plain(short_label(name, longest)) for name in names]


def interval_words(records: Sequence[Any]) -> str:
    """Return ", with 95% interval", if there are intervals."""
    return next((f", with {each.interval.title}" for each in records if each.interval), "")


def say_instead(ax: Axes, sentence: str) -> None:
    """Fill axes that have nothing to show."""
    ax.text(0.5, 0.5, sentence, ha="center", color=style.GREY, transform=ax.transAxes)
    ax.set_axis_off()
