"""Forecasts from a size curve what twice the rows would gain."""

from typing import NamedTuple

import numpy as np

from foldwise.calls.options import Options
from foldwise.common.display import number
from foldwise.engine.scores import Scores
from foldwise.inference.comparison.paired import Contrast, paired
from foldwise.inference.interval import Interval
from foldwise.inference.tested import NoInterval, Tested
from foldwise.metrics import Metric

NEGLIGIBLE = 0.02  # of the distance from a perfect score
HEADLINES = {
    "help": "More rows would probably help",
    "little": "More rows would do little for this model",
    "unclear": "These data can't tell whether more rows would help much",
}


class Trend(NamedTuple):
    """The `change` in the score with twice the rows, a key of `HEADLINES`, and a sentence."""

    change: Interval | None
    more_rows: str
    verdict: str


def trend_of(
    scores: Scores, metric: Metric, sizes: np.ndarray, trained: np.ndarray | None, options: Options
) -> Trend:
    """Carry the curve's last steps on, from the rows that there are to twice as many."""
    pooled, level = scores.pooled(metric), options.level
    scored = np.flatnonzero(np.isfinite(pooled))
    smaller = scored[sizes[scored] < sizes[scored].max(initial=0)]
    if not len(smaller):
        return Trend(None, "unclear", "Fewer than two sizes have a score, so there is no trend.")
    if options.interval is None:
        return Trend(None, "unclear", "Intervals are turned off, so the trend isn't tested.")
    if metric.asks_estimator:
        return Trend(None, "unclear", "The scorer gives only totals, so the trend isn't tested.")
    last, badness, n = scored[-1], metric.badness(pooled), scores.data.n
    best = 0 if metric.perfect is None else metric.badness(np.array(metric.perfect))
    left = abs(badness[last] - best)
    late, half, quarter = (
        smaller[np.abs(np.log(factor * sizes[smaller] / sizes[last])).argmin()]
        for factor in (4 / 3, 2, 4)
    )

    def ahead(start: int) -> _Gain:
        pair = paired(_tested(scores, metric, last), _tested(scores, metric, start))
        step = pair.difference._replace(estimate=badness[start] - badness[last])
        return _carried_on(step, sizes[start], sizes[last], n, level)

    def doubled(curve: np.ndarray, start: int) -> float:
        return (curve[start] - curve[last]) * _paces(sizes[start], sizes[last], n)[1]

    try:
        by_half, by_quarter = ahead(half), ahead(quarter)
    except NoInterval as reason:
        return Trend(None, "unclear", f"The trend isn't tested, because {reason}.")
    room = np.inf
    if trained is not None:
        # A doubling closes at most half the gap to the training score, which may improve too.
        own = metric.badness(trained)
        improves = min(doubled(own, start) for start in (half, quarter))
        room = abs(badness[last] - own[last]) / 2 + max(improves, 0)
    room = np.fmax(room, doubled(badness, late))  # unless the curve is still falling faster
    most = min(by_half.most, room, np.inf if metric.perfect is None else left)
    likely = min(by_half.likely, most)
    # The longer step is measured better, unless the curve has levelled off since.
    start, least = half, by_half.least
    if least <= 0 < by_quarter.least < likely:
        start, least = quarter, by_quarter.least
    least, negligible = min(least, likely), NEGLIGIBLE * left
    is_help = least > 0 and likely > negligible
    more_rows = "help" if is_help else "little" if most <= negligible else "unclear"
    better = 1 if metric.badness(pooled[last] + 1e-9) < badness[last] else -1
    target = f"the change in {metric.name} from {n:,} to {2 * n:,} rows"
    low, high = sorted([float(better * least) + 0.0, float(better * most) + 0.0])
    change = Interval(low, high, level, by_half.method, target)
    words = (
        f"{HEADLINES[more_rows]}: with {2 * n:,} rows in place of these {n:,}, {metric.name} would "
        f"change by between {number(low, 3)} and {number(high, 3)} ({change.title}), going by the "
        f"curve from {sizes[start]:,} to {sizes[last]:,} training rows."
    )
    if more_rows == "little" and most > 0 and metric.perfect is not None:
        words += f" That is at most {NEGLIGIBLE:.0%} of the way to a perfect score."
    return Trend(change, more_rows, words)


class _Gain(NamedTuple):
    least: float
    likely: float
    most: float
    method: str


def _paces(start: int, end: int, n: int) -> tuple[float, float]:
    """Return the gain from `n` rows to twice that, as a multiple of the gain on an earlier step.

    It is least where the excess loss falls as 1/rows, as for a linear model, and most where every
    doubling gains the same, as a flexible model's nearly do.
    """
    return 1 / (2 * n) / (1 / start - 1 / end), np.log(2) / np.log(end / start)


def _carried_on(step: Contrast, start: int, end: int, n: int, level: float) -> _Gain:
    paces = _paces(start, end, n)
    ends = np.outer(step.bounds(level), paces)
    return _Gain(ends.min(), step.estimate * paces[0], ends.max(), step.method)


def _tested(scores: Scores, metric: Metric, position: int) -> Tested:
    return Tested(metric, scores.held_out.by([position]))
