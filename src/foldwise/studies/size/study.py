"""Would more rows help?"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Unpack

import numpy as np
import pandas as pd

from foldwise.calls.by_metric import ByMetric, joined
from foldwise.calls.failures import failure_notes
from foldwise.calls.manual import with_keywords
from foldwise.calls.options import Keywords, Options, refuse_models
from foldwise.calls.plan import Plan
from foldwise.calls.study import Study, by_each_score, checked_models, data_for
from foldwise.common.display import Summary, TextTable, column
from foldwise.common.errors import FoldwiseError, is_count, is_number
from foldwise.common.notes import distinct
from foldwise.common.spelling import keyword
from foldwise.designs.latest import LatestWindows
from foldwise.engine.paths.subsampled import ScoringOnParts, Subsampled
from foldwise.engine.scores import Scores
from foldwise.inference.interval import Interval
from foldwise.metrics import Metric, resolve_metrics
from foldwise.metrics.arithmetic import mean_of_defined
from foldwise.studies.assess.evidence import settings_of
from foldwise.studies.size.trend import trend_of

SHARES = (1 / 16, 1 / 8, 3 / 16, 1 / 4, 3 / 8, 1 / 2, 3 / 4, 1)
FEWEST_ROWS = 10


@dataclass(frozen=True, eq=False, repr=False)
class SizeCurve(ByMetric):
    """Held-out and training scores of the model fitted to each of `sizes` rows.

    `more_rows` is "help", "little" or "unclear", and `verdict` says why. It rests on `change`,
    the interval for how the score would move with twice the `n` rows that there are.
    """

    metric: str
    n: int
    design: str
    sizes: np.ndarray
    scores: np.ndarray
    train_scores: np.ndarray | None
    standard_errors: np.ndarray
    change: Interval | None
    more_rows: str
    verdict: str
    plan: Plan
    notes: tuple[str, ...]
    others: Mapping[str, "SizeCurve"] = field(default_factory=dict)

    view = "size_curve"

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each size."""
        return pd.DataFrame(
            {
                "size": self.sizes,
                **({} if self.train_scores is None else {"train_score": self.train_scores}),
                "score": self.scores,
                "standard_error": self.standard_errors,
                **{name: other.scores for name, other in self.others.items()},
            }
        )

    def summary(self) -> Summary:
        titles = {"train_score": "training", "score": "held out", "standard_error": "std. error"}
        cells = {"training rows": [f"{size:,}" for size in self.sizes]}
        for name, values in self.to_frame().drop(columns="size").items():
            exact_fits = values.abs() < 1e-15 * values.abs().max()
            cells[titles.get(str(name), str(name))] = column(values.mask(exact_fits, 0).tolist())
        return [
            f"{self.metric} by {self.design}, on {self.n:,} rows",
            TextTable(list(cells), list(zip(*cells.values(), strict=True))),
            self.verdict,
        ]


@with_keywords()
def size_curve(
    estimator: Any, X: Any, y: Any, sizes: Any = None, **keywords: Unpack[Keywords]
) -> SizeCurve:
    """Score the model on the same test rows, fitted to more and more of each training set.

    Parts keep groups whole and classes in proportion. With `time` they are the latest rows, and by
    default the last quarter of the times is tested.

    Parameters
    ----------
    estimator : estimator
        Any scikit-learn compatible estimator or pipeline. It is never changed.
    X : array, sparse matrix or data frame
        The predictors. Rows are matched with `y` by position.
    y : array
        Numbers or classes, or a column for each of several targets.
    sizes : list, optional
        Numbers of rows, or shares of the smallest training set.

    Returns
    -------
    SizeCurve
        The scores by size, and whether more rows would help.

    Examples
    --------
    >>> from sklearn.datasets import load_digits
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> X, y = load_digits(return_X_y=True)
    >>> size_curve(KNeighborsClassifier(), X, y, [400, 800], metric="error").more_rows
    'help'
    """
    refuse_models(keywords)
    return by_each_score(partial(_size_curve, estimator, X, y, sizes), keywords)


def _size_curve(
    estimator: Any, X: Any, y: Any, sizes: Any, keywords: Mapping[str, Any]
) -> SizeCurve:
    options, models = Options.of(keywords), checked_models(estimator)
    data = data_for(models, X, y, keywords, [estimator])
    if options.cv is None and data.time is not None:
        options = replace(options, cv=LatestWindows())
    study = Study.on(estimator, data, options, resolve_metrics(options.metric, data, models))
    for metric in study.metrics:
        metric.require_direction()
    wanted, is_timed = _sizes(sizes, study), settings_of(study)[0].is_timed
    if is_timed and data.time is None:
        study = replace(study, data=replace(data, time=np.arange(data.n)))
    path = Subsampled(study.paths([{}])[0], wanted)
    scoring = replace(ScoringOnParts(**vars(study.scoring(keep=True))), train=options.train)
    scores = study.score([path], scoring)
    reached = _reached(scores, wanted)
    shown = np.unique(reached, return_index=True)[1]  # whole groups can make two sizes one
    failures = failure_notes(scores.errors, [{"size": size} for size in wanted.tolist()])

    def for_metric(metric: Metric) -> SizeCurve:
        trained = _training_scores(scores, metric) if options.train else None
        change, more_rows, verdict = trend_of(scores, metric, reached, trained, options)
        return SizeCurve(
            metric=metric.name,
            n=data.n,
            design=study.scheme.description,
            sizes=reached[shown],
            scores=scores.pooled(metric)[shown],
            train_scores=None if trained is None else trained[shown],
            standard_errors=scores.standard_errors(metric)[shown],
            change=change,
            more_rows=more_rows,
            verdict=verdict,
            plan=Plan.of([path], study.scheme, False, scores.observed.fits),
            notes=distinct([*study.notes, *failures, *scores.observed.notes]),
        )

    return joined([for_metric(metric) for metric in study.metrics])


def _sizes(given: Any, study: Study) -> np.ndarray:
    rounds, most = study.scheme.rounds, int(study.scheme.split_sizes[0].min())
    if any(split.train.max() > 1 for r in rounds if not r.is_partition for split in r.splits):
        raise FoldwiseError(
            "This design trains on copies of rows, which aren't more data; "
            f"use k-fold, such as {keyword('cv', 10)}."
        )
    if given is None:
        fewest = min(max(FEWEST_ROWS, 3 * study.data.n_classes), max(1, most // 2))
        return np.unique(np.maximum(np.round(most * np.array(SHARES)), fewest).astype(int))
    listed = list(given) if np.iterable(given) and not isinstance(given, str) else []
    is_share = all(is_number(each) and 0 < each <= 1 for each in listed)
    if not listed or not (is_share or all(is_number(s) and s >= 1 and s % 1 == 0 for s in listed)):
        raise FoldwiseError(
            f"sizes is {given!r}; give a list of numbers of rows, or of shares such as [0.25, 1.0]."
        )
    if is_share and not all(is_count(each, 1) for each in listed):
        listed = [max(1, round(each * most)) for each in listed]
    if max(listed) > most:
        raise FoldwiseError(
            f"A size of {max(listed):,.0f} is more than the {most:,} rows of the smallest training "
            "set; give smaller sizes, or use more folds."
        )
    return np.unique(listed).astype(int)


def _reached(scores: Scores, wanted: np.ndarray) -> np.ndarray:
    """Average the sizes that whole groups and times allowed."""
    totals, counts = np.zeros((2, len(wanted)))
    for _, candidates, value in scores.observed.entries:
        totals[candidates] += value.detail
        counts[candidates] += 1
    return np.where(counts > 0, totals / np.maximum(counts, 1), wanted).round().astype(int)


def _training_scores(scores: Scores, metric: Metric) -> np.ndarray:
    """Average the splits' scores on their own training rows."""
    index = scores.scoring.metrics.index(metric)
    by_split = np.full((scores.count, scores.scheme.n_splits), np.nan)
    for split, candidates, value in scores.observed.entries:
        assert value.train is not None
        by_split[candidates, split] = metric.finish(value.train.sums[index])
    return np.where(scores.failed, np.nan, mean_of_defined(by_split))
