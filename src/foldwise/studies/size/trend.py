"""Reads from a size curve whether more rows would help."""

from typing import NamedTuple

import numpy as np

from foldwise.calls.options import Options
from foldwise.common.display import number
from foldwise.engine.scores import Scores
from foldwise.inference.comparison.paired import paired
from foldwise.inference.interval import Interval
from foldwise.inference.tested import NoInterval, Tested
from foldwise.metrics import Metric

NEGLIGIBLE = 0.02  # of the distance from a perfect score
HEADLINES = {
    "help": "More rows would probably help",
    "little": "More rows would do little for this model",
    "unclear": "These data can't tell whether more rows would help",
}


class Trend(NamedTuple):
    """The `change` in the score that was tested, a key of `HEADLINES`, and a sentence."""

    change: Interval | None
    more_rows: str
    verdict: str


def trend_of(
    scores: Scores, metric: Metric, sizes: np.ndarray, trained: np.ndarray | None, options: Options
) -> Trend:
    """Judge by the last doubling of the rows, since the next one usually gains less."""
    pooled, level = scores.pooled(metric), options.level
    scored = np.flatnonzero(np.isfinite(pooled))
    smaller = scored[sizes[scored] < sizes[scored].max(initial=0)]
    if not len(smaller):
        return Trend(None, "unclear", "Fewer than two sizes have a score, so there is no trend.")
    if options.interval is None:
        return Trend(None, "unclear", "Intervals are turned off, so the trend isn't tested.")
    last, badness = scored[-1], metric.badness(pooled)
    best = 0 if metric.perfect is None else metric.badness(np.array(metric.perfect))
    half, quarter = (
        smaller[np.abs(np.log(factor * sizes[smaller] / sizes[last])).argmin()] for factor in (2, 4)
    )
    try:
        tests = {
            start: paired(_tested(scores, metric, last), _tested(scores, metric, start))
            for start in (half, quarter)
        }
    except NoInterval as reason:
        return Trend(None, "unclear", f"The trend isn't tested, because {reason}.")

    def judged(more_rows: str, start: int) -> Trend:
        step, contrast = f"from {sizes[start]:,} to {sizes[last]:,} rows", tests[start].difference
        target = f"the change in {metric.name} {step}"
        change = Interval(*contrast.bounds(level), level, contrast.method, target)
        closed = ""
        if more_rows == "help" and metric.rule is not None:
            share = (badness[start] - badness[last]) / (badness[start] - best)
            closed = f" That is {share:.0%} of the way to a perfect score."
        return Trend(
            change,
            more_rows,
            f"{HEADLINES[more_rows]}: going {step}, {metric.name} went from "
            f"{number(pooled[start], 4)} to {number(pooled[last], 4)} "
            f"({change.title} for the change: {change.span(3)}).{closed}",
        )

    def is_clear_gain(start: int) -> bool:
        return badness[start] > badness[last] and tests[start].p_value / 2 < 1 - level

    gain, negligible = badness[half] - badness[last], NEGLIGIBLE * abs(badness[last] - best)
    # A model seldom comes to do better on new rows than it now does on its own.
    room = np.inf if trained is None else abs(badness[last] - metric.badness(trained)[last])
    if gain > negligible and is_clear_gain(half):
        return judged("help", half)
    if min(gain, room) > negligible and is_clear_gain(quarter):
        return judged("help", quarter)
    low, high = tests[half].difference.bounds(level)
    is_level = min(gain + (high - low) / 2, max(gain, room)) <= negligible
    return judged("little" if is_level else "unclear", half)


def _tested(scores: Scores, metric: Metric, position: int) -> Tested:
    return Tested(metric, scores.held_out.by([position]))
