"""Tests pairs of models, with intervals that agree with the tests."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from foldwise.calls.study import Study
from foldwise.common import notes
from foldwise.engine.scores import Scores
from foldwise.inference.comparison.holm import holm_factors
from foldwise.inference.comparison.inflation import Fitted, inflation_of_pair
from foldwise.inference.comparison.paired import Paired, paired
from foldwise.inference.interval import Interval
from foldwise.inference.tested import NoInterval, Tested
from foldwise.metrics import Metric
from foldwise.studies.assess.evidence import settings_of
from foldwise.studies.compare.result import Difference

EXACT = 1e-12  # of the baseline's score; two exact fits differ by less, however steadily
NEGLIGIBLE = 0.01  # of what is at stake


class Rival(NamedTuple):
    """One model under one metric: its `score`, its predictions, and how it overfits."""

    score: float
    tested: Tested
    fitted: Fitted

    @classmethod
    def of(cls, study: Study, scores: Scores, metric: Metric, learns: bool = True) -> "Rival":
        """Read a model's scores. One that `learns` nothing from predictors doesn't overfit."""
        score = float(scores.pooled(metric)[0])
        value = trained = float(metric.value_of(score))
        if learns and study.options.interval is not None and np.isfinite(score):
            trained = float(scores.train_value(metric))
        tested = Tested(metric, scores.held_out, in_order=settings_of(study)[0].is_timed)
        return cls(score, tested, Fitted(value, trained))


def differences_of(
    pairs: Sequence[tuple[str, str]], rivals: Mapping[str, Rival], baseline: Rival, study: Study
) -> list[Difference]:
    """Test `pairs` as one family, whose p-values and intervals allow for their number."""
    level, name = study.options.level, baseline.tested.metric.name
    new = "data" if study.data.groups is None else "groups"
    target = f"the difference between the two fitted models' {name} on new {new}"
    found = {
        (a, b): Difference(a, b, rivals[a].score - rivals[b].score, None, np.nan) for a, b in pairs
    }
    tests = {}
    for (a, b), untested in found.items():
        if study.options.interval is not None and not np.isnan(untested.difference):
            try:
                tests[a, b] = _tested(rivals[a], rivals[b], baseline)
            except NoInterval as reason:
                notes.note(f"Some differences in {name} have no interval, because {reason}.")
    factors = holm_factors([each.p_value for each in tests.values()]).tolist()
    for (pair, (contrast, p_value)), factor in zip(tests.items(), factors, strict=True):
        ends = contrast.bounds(1 - (1 - level) / factor)
        interval = Interval(*ends, level, contrast.method, target)
        stake = _at_stake([rivals[each].score for each in pair], baseline)
        is_negligible = bool(max(map(abs, ends)) < NEGLIGIBLE * stake)
        found[pair] = Difference(
            *pair, found[pair].difference, interval, min(factor * p_value, 1.0), is_negligible
        )
    return list(found.values())


def _at_stake(scores: Sequence[float], baseline: Rival) -> float:
    """Return the lesser of how far two models are from the baseline, and from a perfect score.

    A weak signal is thus judged by its own size, unless there is next to none.
    """
    metric = baseline.tested.metric
    gain = max(abs(score - baseline.score) for score in scores)
    perfect = metric.perfect if isinstance(metric.best, str | None) else metric.best
    if perfect is None:
        return gain
    left = min(abs(score - perfect) for score in scores)
    return min(left, max(NEGLIGIBLE * left, gain))


def _tested(a: Rival, b: Rival, baseline: Rival) -> Paired:
    inflation = inflation_of_pair(a.tested.metric, [a.fitted, b.fitted], baseline.fitted.held_out)
    found, rounding = paired(a.tested, b.tested, inflation), EXACT * abs(baseline.score)
    if not abs(a.score - b.score) <= rounding:
        return found
    error = max(found.difference.error, rounding)
    return Paired(found.difference._replace(estimate=0.0, error=error), 1.0)
