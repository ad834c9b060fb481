"""Is the model better than chance?"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Unpack

import numpy as np
import pandas as pd

from foldwise.calls.by_metric import ByMetric, joined
from foldwise.calls.manual import with_keywords
from foldwise.calls.options import Keywords, refuse_models
from foldwise.calls.plan import Plan
from foldwise.calls.study import Study, by_each_score
from foldwise.common import notes
from foldwise.common.display import Summary, TextTable, number
from foldwise.common.errors import FoldwiseError, check_count
from foldwise.common.limits import MOST_REPEATS, check_limit
from foldwise.designs.shuffle import Shuffle
from foldwise.metrics import Metric
from foldwise.studies.assess.evidence import settings_of
from foldwise.studies.chance.null_scores import null_scores

TIE = 1e-9  # of a score; the same target must tie with itself, whichever route scored it
FEW_ARRANGEMENTS = 100


@dataclass(frozen=True, eq=False, repr=False)
class ChanceTest(ByMetric):
    """The `score`, beside the `null_scores` from shuffling the target among `shuffled`.

    `p_value` is the share of all these scores, the real one included, that are as good as it. It
    is small enough to count where the score is better than `to_beat`, one of the null scores.
    """

    metric: str
    n: int
    design: str
    score: float
    null_scores: np.ndarray
    p_value: float
    to_beat: float
    shuffled: str
    verdict: str
    plan: Plan
    notes: tuple[str, ...]
    others: Mapping[str, "ChanceTest"] = field(default_factory=dict)

    view = "chance_test"

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each metric, with the middle 95% of its null scores."""
        rows = []
        for each in self.each_metric():
            defined = each.null_scores[~np.isnan(each.null_scores)]
            null = np.quantile(defined if len(defined) else [np.nan], [0.5, 0.025, 0.975])
            rows.append([each.metric, each.score, *null, each.p_value, each.to_beat])
        names = ["metric", "score", "null_median", "null_low", "null_high", "p_value", "to_beat"]
        return pd.DataFrame(rows, columns=names)

    def summary(self) -> Summary:
        shown = self.to_frame()[["metric", "score", "null_median", "to_beat", "p_value"]]
        rows = [
            [metric, *(number(each, 4) for each in scores), number(p_value, 3)]
            for metric, *scores, p_value in shown.itertuples(index=False)
        ]
        return [
            f"{len(self.null_scores):,} shuffles of the target among {self.shuffled}, "
            f"each scored by {self.design}, on {self.n:,} rows",
            TextTable(["metric", "held out", "shuffled: median", "score to beat", "p-value"], rows),
            self.verdict,
        ]


@with_keywords(but="time")
def chance_test(
    estimator: Any, X: Any, y: Any, draws: int = 999, **keywords: Unpack[Keywords]
) -> ChanceTest:
    """Test whether the model finds any tie between X and y, by shuffling y `draws` times.

    With `groups`, whole groups trade outcomes if each has only one, and otherwise rows trade within
    groups.

    Parameters
    ----------
    estimator : estimator
        Any scikit-learn compatible estimator or pipeline. It is never changed.
    X : array, sparse matrix or data frame
        The predictors. Rows are matched with `y` by position.
    y : array
        Numbers or classes, or a column for each of several targets.
    draws : int, default=999
        Shuffles. The smallest p-value is 1 / (draws + 1).

    Returns
    -------
    ChanceTest
        The `score`, the scores under shuffling, and the `p_value`.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> chance_test(Ridge(), *load_diabetes(return_X_y=True), draws=99).p_value
    0.01
    """
    refuse_models(keywords)
    check_count("draws", draws, 1)
    check_limit(draws, MOST_REPEATS, "draws", "use fewer")
    return by_each_score(lambda given: _tested(Study.of(estimator, X, y, given), draws), keywords)


def _tested(study: Study, draws: int) -> ChanceTest:
    if settings_of(study)[0].is_timed:
        raise FoldwiseError(
            "Shuffling rows that are in time would pass off trends and cycles as skill; "
            "use compare, which tests the model against the baseline over blocks of time."
        )
    for metric in study.metrics:
        metric.require_direction()
    paths, shuffle = study.paths([{}]), Shuffle.of(study.data)
    scores = study.score(paths, study.scoring())
    with notes.collecting() as log:
        nulls, is_shared = null_scores(study, paths, shuffle, draws)
        if (arrangements := shuffle.log_arrangements(study.data.y)) < np.log(FEW_ARRANGEMENTS):
            notes.note(
                f"The number of different shuffles is only {np.exp(arrangements):.0f}, "
                "so the p-value can't be very small."
            )
    once = Plan.of(paths, study.scheme, False, scores.observed.fits)
    reason = once.reason + " One factorisation a split serves all the shuffles." * is_shared
    plan = Plan(once.shortcut, reason, once.fits * (1 + draws * (not is_shared)))
    remarks = notes.distinct([*study.notes, *scores.observed.notes, *log.notes])

    def for_metric(metric: Metric, null: np.ndarray) -> ChanceTest:
        score, failed = float(scores.pooled(metric)[0]), int(np.isnan(null).sum())
        defined, alarm = null[~np.isnan(null)], 1 - study.options.level
        p_value, to_beat = _p_value(metric, score, defined), _to_beat(metric, defined, alarm)
        lost = f"{failed:,} shuffles gave no {metric.name}; its p-value rests on the rest."
        return ChanceTest(
            metric=metric.name,
            n=study.data.n,
            design=study.scheme.description,
            score=score,
            null_scores=null,
            p_value=p_value,
            to_beat=to_beat,
            shuffled=shuffle.kind,
            verdict=_verdict(metric.name, p_value, alarm, len(defined), shuffle),
            plan=plan,
            notes=(*remarks, lost) if failed else remarks,
        )

    return joined([for_metric(*each) for each in zip(study.metrics, nulls.T, strict=True)])


def _p_value(metric: Metric, score: float, null: np.ndarray) -> float:
    if np.isnan(score):
        return np.nan
    as_good = metric.badness(null) <= metric.badness(np.array(score)) + TIE * abs(score)
    return (1 + int(as_good.sum())) / (1 + len(null))


def _to_beat(metric: Metric, null: np.ndarray, alarm: float) -> float:
    """Find the null score that a real one must beat. The test has one side, so it has no range."""
    place = min(int((alarm + TIE) * (1 + len(null))), len(null))
    return float(null[np.argsort(metric.badness(null))[place - 1]]) if place else np.nan


def _verdict(metric: str, p_value: float, alarm: float, draws: int, shuffle: Shuffle) -> str:
    where = " within groups" if shuffle.kind == "rows within groups" else ""
    if np.isnan(p_value):
        return f"{metric} is undefined on these held-out rows, so there is nothing to test."
    if p_value <= alarm + TIE:
        return (
            f"The model does better than chance{where}, by {metric}. That shows some tie between "
            "the predictors and the target, not that the predictions are good enough to use."
        )
    if 1 / (draws + 1) > alarm + TIE:
        return f"{draws} shuffles are too few to show anything; use more draws."
    return f"These data don't show that the model does better than chance{where}, by {metric}."
