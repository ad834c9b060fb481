"""How much worse do held-out predictions get when one column is shuffled?"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from foldwise.calls.failures import explained
from foldwise.calls.study import Study
from foldwise.common.display import Summary, TextTable
from foldwise.common.errors import FoldwiseError
from foldwise.common.notes import distinct
from foldwise.common.result import Result
from foldwise.engine.path import Fit
from foldwise.engine.run import run
from foldwise.engine.sample import Sample
from foldwise.engine.scoring import Scoring
from foldwise.metrics import Metric
from foldwise.studies.audit.records import figure

SHUFFLES = 3
# Every shuffle predicts from all the columns, so the work grows with their square.
MOST_COLUMNS = 300
MOST_CELLS = 15_000_000  # predicted from in one split
MOST_ROWS = 2000
MOST_PRINTED = 20


@dataclass(frozen=True, eq=False, repr=False)
class Importance(Result):
    """By how much the held-out score `worsens` when each of `columns` is shuffled, most first."""

    metric: str
    design: str
    columns: list[str]
    worsens: np.ndarray
    standard_errors: np.ndarray  # from the spread between splits
    notes: tuple[str, ...]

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

    metric: Metric

    def observe(self, fit: Fit, split: int, train: Sample, test: Sample) -> tuple[int, np.ndarray]:
        rng, width = np.random.default_rng(train.seed), test.data.X.shape[1]
        most = min(MOST_ROWS, MOST_CELLS // (SHUFFLES * width**2))
        test = test.select(rng.permutation(test.rows)[:most])
        X, scoring = test.X(), Scoring([self.metric])

        def badness(predictors: Any) -> float:
            sums = scoring.observe(fit, split, train, test.with_X(predictors)).test.sums[0]
            return float(self.metric.badness(self.metric.finish(sums))[0])

        if len(test) < 2:
            return 0, np.full(width, np.nan)
        # The rows are in random order, so a shift is a shuffle in which no row keeps its value.
        shifts = 1 + rng.permutation(len(test) - 1)[:SHUFFLES]
        shuffled = [[badness(_shifted(X, j, by)) for by in shifts] for j in range(width)]
        return len(test), np.mean(shuffled, axis=1) - badness(X)


def _shifted(X: Any, position: int, by: int) -> Any:
    changed, order = X.copy(), np.roll(np.arange(len(X)), by)
    if isinstance(X, pd.DataFrame):
        changed.isetitem(position, X.iloc[order, position].array)
    else:
        changed[:, position] = X[order, position]
    return changed


def importance_of(study: Study, names: Sequence[str]) -> Importance:
    """Shuffle the columns of the study's own X, so that a category moves as a whole."""
    if len(names) > MOST_COLUMNS:
        raise FoldwiseError(
            f"Shuffling each of {len(names):,} predictors in turn would take too long; "
            f"name at most {MOST_COLUMNS} in --features."
        )
    scheme, tally = study.scheme, _Shuffling(study.metrics[0])
    observed = run(study.paths([{}]), study.data, scheme.rounds, tally, study.options.execution)
    if observed.errors:
        raise explained(observed.errors[0], study.data)
    scored = [each.value for each in observed.entries if np.isfinite(each.value[1]).all()]
    if not scored:
        raise FoldwiseError("No split tests enough rows to shuffle; use fewer folds.")
    sizes, by_split = map(np.array, zip(*scored, strict=True))
    worsens = np.average(by_split, axis=0, weights=sizes)
    errors = pd.DataFrame(by_split).std().to_numpy() / np.sqrt(scheme.k)
    order = np.argsort(-worsens, kind="stable")
    return Importance(
        metric=tally.metric.name,
        design=scheme.description,
        columns=[names[each] for each in order],
        worsens=worsens[order],
        standard_errors=errors[order],
        notes=distinct([*study.notes, *observed.notes]),
    )
