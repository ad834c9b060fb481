"""How much worse do held-out predictions get when one column is shuffled?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, Unpack

import narwhals as nw
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import get_tags

from foldwise.calls.by_metric import ByMetric, joined
from foldwise.calls.failures import explained
from foldwise.calls.manual import with_keywords
from foldwise.calls.options import Keywords, refuse_models
from foldwise.calls.study import Study, by_each_score
from foldwise.common.display import Summary, TextTable, figure
from foldwise.common.errors import FoldwiseError, check_count
from foldwise.common.limits import MOST_REPEATS, check_limit
from foldwise.common.notes import distinct
from foldwise.common.spelling import either, keyword
from foldwise.data import take_rows
from foldwise.data.dataset import is_frame
from foldwise.engine.path import CandidateFailed, Fit
from foldwise.engine.predicting import not_a_number, predict
from foldwise.engine.run import run
from foldwise.engine.sample import Sample
from foldwise.engine.scoring import Scoring
from foldwise.metrics import Metric

SHUFFLES = 3
# Every shuffle predicts from all the columns, so the work grows with their square.
MOST_COLUMNS = 300
MOST_CELLS = 15_000_000  # predicted from in one split
MOST_ROWS = 2000
ROWS_AT_ONCE = 8000
MOST_PRINTED = 20


@dataclass(frozen=True, eq=False, repr=False)
class Importance(ByMetric):
    """By how much the held-out score `worsens` when each of `columns` is shuffled, most first."""

    metric: str
    design: str
    columns: list[str]
    worsens: np.ndarray
    standard_errors: np.ndarray  # from the spread between splits
    notes: tuple[str, ...]
    others: Mapping[str, "Importance"] = field(default_factory=dict)

    view = "importance"

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each column."""
        figures = {"worsens": self.worsens, "standard_error": self.standard_errors}
        return pd.DataFrame({"column": self.columns, **figures})

    def summary(self) -> Summary:
        top = slice(MOST_PRINTED)
        pairs = zip(self.worsens[top], self.standard_errors[top], strict=True)
        cells = [[figure(value, abs(self.worsens).max()) for value in each] for each in pairs]
        rows = [[name, *each] for name, each in zip(self.columns[top], cells, strict=True)]
        more = len(self.columns) - MOST_PRINTED
        return [
            TextTable(["predictor", f"{self.metric} worsens by", "standard error"], rows),
            *([f"{more:,} more predictors are not shown."] if more > 0 else []),
        ]


@dataclass(frozen=True)
class _Shuffling:
    """Scores a fit on its test rows as they are, and then with each column shuffled."""

    metrics: Sequence[Metric]
    shuffles: int

    def observe(self, fit: Fit, split: int, train: Sample, test: Sample) -> tuple[float, Any]:
        """Return the rows' weight, and the worsening by column and metric."""
        data, rng = test.data, np.random.default_rng(train.seed)
        width = data.X.shape[1]
        most = min(MOST_ROWS, MOST_CELLS // (SHUFFLES * width**2))
        test = test.select(rng.permutation(test.rows)[:most])
        if data.groups is not None and data.time is None:
            # The few groups of one test set may hardly differ in a column that describes groups.
            sources = list(rng.integers(data.n, size=(self.shuffles, len(test))))
        else:
            # The rows are in random order, so a shift is a shuffle in which no row keeps its value.
            shifts = 1 + rng.permutation(len(test) - 1)[: self.shuffles]
            sources = [np.roll(test.rows, by) for by in shifts]
        if not sources:
            return 0, np.full((width, len(self.metrics)), np.nan)
        as_it_is = self._badness(fit, test, [test.X()])
        # A call to predict has a cost of its own, so several shuffled tables share one.
        columns, at_once = [*range(width)] * len(sources), max(ROWS_AT_ONCE // len(test), 1)
        X, others = test.X(), [take_rows(data.X, rows) for rows in sources]
        tables = (_mixed(X, others[turn // width], j) for turn, j in enumerate(columns))
        shuffled = [
            self._badness(fit, test, [*islice(tables, at_once)]) for _ in columns[::at_once]
        ]
        by_source = np.concatenate(shuffled).reshape(len(sources), width, -1)
        return float(test.truth.weights.sum()), by_source.mean(axis=0) - as_it_is

    def _badness(self, fit: Fit, test: Sample, tables: Sequence[Any]) -> np.ndarray:
        """Score each of several tables in place of the test rows' own: (tables, metrics)."""
        stacked = test.select(np.tile(test.rows, len(tables))).with_X(_stacked(tables))
        predicted = predict(fit, stacked, [metric.needs for metric in self.metrics])
        if predicted.undefined.any():
            raise CandidateFailed from not_a_number()
        # The truth stays that of the study's rows, whose censoring weights came from all of them.
        truth, n = test.truth, len(test)

        def of(metric: Metric, turn: int) -> float:
            if metric.asks_estimator:
                changed = test.with_X(tables[turn])
                sums = Scoring([metric]).observe(fit, 0, changed, changed).test.sums[0]
            else:
                sums = metric.sums(truth, predicted.take(slice(turn * n, (turn + 1) * n)))
            return float(metric.badness(metric.finish(sums))[0])

        return np.array([[of(each, turn) for each in self.metrics] for turn in range(len(tables))])


def _stacked(tables: Sequence[Any]) -> Any:
    if sparse.issparse(tables[0]):
        return sparse.vstack(tables, "csr")
    if isinstance(tables[0], pd.DataFrame):
        return pd.concat(tables, ignore_index=len(tables) > 1)
    if is_frame(tables[0]):
        return nw.concat([nw.from_native(each) for each in tables]).to_native()
    return np.concatenate(tables)


def _mixed(X: Any, other: Any, position: int) -> Any:
    """Return X with one column of `other`, each of its own type."""
    if sparse.issparse(X):
        return sparse.hstack([X[:, :position], other[:, [position]], X[:, position + 1 :]], "csr")
    if isinstance(X, pd.DataFrame):
        mixed = X.copy()
        mixed.isetitem(position, other.iloc[:, position].array)
        return mixed
    if is_frame(X):
        column = nw.from_native(other, eager_only=True)[:, position]
        return nw.from_native(X).with_columns(column).to_native()
    mixed = X.copy()
    mixed[:, position] = other[:, position]
    return mixed


@with_keywords(but="interval level train predictions")
def importance(
    estimator: Any, X: Any, y: Any, *, shuffles: int = SHUFFLES, **keywords: Unpack[Keywords]
) -> Importance:
    """Measure how much worse held-out predictions get when each column is shuffled.

    It shows what this model relies on, not what causes the outcome: columns that stand in for
    each other may all seem unimportant. Values trade places within each test set, or with `groups`
    and no `time` come from any row. A split scores at most 2,000 rows, and fewer past 50 columns.

    Parameters
    ----------
    estimator : estimator
        Any scikit-learn compatible estimator or pipeline. It is fitted anew on each split.
    X : array, sparse matrix or data frame
        The predictors, at most 300. A category that a pipeline encodes moves as a whole.
    y : array
        Numbers or classes, a column for each of several targets, or a time to an event.
    shuffles : int, default=3
        For each column in each split.

    Returns
    -------
    Importance
        The `columns`, most important first, by how much each `worsens` the score, and the
        `standard_errors` of that. An array's columns are called x0, x1 and so on.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> X, y = load_diabetes(return_X_y=True, as_frame=True)
    >>> sorted(importance(Ridge(0.1), X, y).columns[:2])
    ['bmi', 's5']
    """
    refuse_models(keywords)
    check_count("shuffles", shuffles, 1)
    check_limit(shuffles, MOST_REPEATS, "shuffles", "use fewer")

    def measured(given: Mapping[str, Any]) -> Importance:
        study = Study.of(estimator, X, y, given)
        return _by_each_metric(study, _names(study), shuffles)

    return by_each_score(measured, keywords)


def _names(study: Study) -> list[str]:
    X, estimator = study.data.X, study.estimator
    is_pairwise = hasattr(estimator, "__sklearn_tags__") and get_tags(estimator).input_tags.pairwise
    if len(X.shape) != 2 or is_pairwise:
        raise FoldwiseError(
            "Importance shuffles columns of predictors, which a kernel, a single series or a stack "
            "of images doesn't have; give X as a table."
        )
    if is_frame(X):
        return [*map(str, (X if isinstance(X, pd.DataFrame) else nw.from_native(X)).columns)]
    return [f"x{position}" for position in range(X.shape[1])]


def importance_of(study: Study, names: Sequence[str]) -> Importance:
    """Shuffle the columns of the study's own X, and score by the deciding metric."""
    return _by_each_metric(replace(study, metrics=study.metrics[:1]), names, SHUFFLES)


def _by_each_metric(study: Study, names: Sequence[str], shuffles: int) -> Importance:
    if len(names) > MOST_COLUMNS:
        raise FoldwiseError(
            f"Shuffling each of {len(names):,} predictors in turn would take too long; "
            f"name at most {MOST_COLUMNS} in {either('X', '--features')}."
        )
    scheme, tally = study.scheme, _Shuffling(study.metrics, shuffles)
    if scheme.split_sizes[1].max() < 2:
        raise FoldwiseError(
            f"No split tests enough rows to shuffle; use fewer folds, such as {keyword('cv', 5)}."
        )
    for metric in study.metrics:
        metric.require_direction()
    observed = run(study.paths([{}]), study.data, scheme.rounds, tally, study.options.execution)
    if observed.errors:
        raise explained(observed.errors[0], study.data)
    weights, found = map(np.array, zip(*(each.value for each in observed.entries), strict=True))

    def for_metric(metric: Metric, by_split: np.ndarray) -> Importance:
        if not (scored := np.isfinite(by_split).all(axis=1) & (weights > 0)).any():
            raise FoldwiseError(
                f"{metric.name} is undefined on every split; use fewer folds, or another metric."
            )
        worsens = np.average(by_split[scored], axis=0, weights=weights[scored])
        errors = pd.DataFrame(by_split[scored]).std().to_numpy() / np.sqrt(scheme.k * scored.mean())
        order = np.argsort(-worsens, kind="stable")
        return Importance(
            metric=metric.name,
            design=scheme.description,
            columns=[names[each] for each in order],
            worsens=worsens[order],
            standard_errors=errors[order],
            notes=distinct([*study.notes, *observed.notes]),
        )

    return joined([for_metric(each, found[..., i]) for i, each in enumerate(study.metrics)])
