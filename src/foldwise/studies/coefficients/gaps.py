"""Gaps in the predictors, and the terms of tables in which they are imputed."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.common.errors import FoldwiseError
from foldwise.common.limits import check_limit
from foldwise.data import Data
from foldwise.designs.design import units_of
from foldwise.inference.coefficients.chained import DONORS, donors_of, group_means
from foldwise.linalg.independent import independent_columns
from foldwise.linalg.nelson_aalen import hazard_so_far
from foldwise.outcomes.survival.target import CENSORED

MOST_COLUMNS = 300  # each one's regression is solved anew in every sweep


@dataclass(frozen=True, eq=False)
class Gaps:
    """`build` makes the terms of `X`, whose `columns` are to be imputed."""

    X: Any
    build: Callable[[Any], np.ndarray]
    columns: list[int]
    complete: np.ndarray  # the numbers and terms that no gap touches
    modifiers: np.ndarray  # columns on which the effect of an imputed one may depend

    @classmethod
    def of(cls, X: Any, build: Callable[[Any], np.ndarray]) -> "Gaps | None":
        """Find the gaps that reach the terms, but for those that have a term of their own."""
        if sparse.issparse(X):
            if not np.isnan(X.tocsr().data).any():
                return None
            X = X.toarray()
        elif not isinstance(X, pd.DataFrame):
            names = getattr(X, "columns", None)
            X = np.asarray(X) if names is None else pd.DataFrame({k: [*X[k]] for k in names})
        if X.ndim != 2 or not (is_gap := np.asarray(pd.isna(X))).any():
            return None
        gappy = np.flatnonzero(is_gap.any(axis=0) & ~is_gap.all(axis=0)).tolist()
        trial = {j: np.where(is_gap[:, j], is_gap[:, j].argmin(), np.arange(len(X))) for j in gappy}
        filled, columns = build(_taken(X, trial)), []
        is_touched, is_constant = np.zeros(filled.shape[1], bool), (filled == filled[0]).all(axis=0)
        for j in gappy:
            if is_constant.any():  # a term that marks the gaps varies only while they are there
                left = build(_taken(X, {k: rows for k, rows in trial.items() if k != j}))
                if (np.ptp(left[:, is_constant], axis=0) > 0).any():
                    continue
            moved = build(_taken(X, trial | {j: np.roll(trial[j], 1)}))
            if (moves := (moved != filled).any(axis=0)).any() or _is_uniform(X, j):
                columns.append(j)
                is_touched |= moves
        if not columns:
            return None
        terms = build(_taken(X, {j: trial[j] for j in columns}))[:, ~is_touched]
        whole = pd.DataFrame(X).loc[:, ~is_gap.any(axis=0)].infer_objects()
        numbers = whole.select_dtypes(["number", "bool"], "timedelta")
        complete = np.column_stack([terms, numbers.to_numpy(float)])
        return cls(X, build, columns, complete[:, np.isfinite(complete).all(0)], complete[:, :0])

    @property
    def rows(self) -> int:
        """The number of rows in which something is imputed."""
        return int(np.asarray(pd.isna(self.X))[:, self.columns].any(axis=1).sum())

    def imputed(self, data: Data, count: int, seed: int) -> Iterator[np.ndarray]:
        """Yield the terms of `count` tables, imputed from the other columns and the outcome."""
        outcome = data.outcome.pick(
            "Multiple imputation", numbers=_as_it_is, classes=_as_it_is, survival=_of_follow_up
        )(data.y)
        known = [self.complete, outcome, *(outcome * each[:, None] for each in self.modifiers.T)]
        if data.weights is not None:
            known += [data.weights, outcome * data.weights[:, None]]
        groups = None if data.groups is None else units_of(data)
        if groups is not None:
            known.append(group_means(outcome, groups))
        complete = np.column_stack(known)
        complete = complete[:, independent_columns(complete, None, True)]
        gappy = [self._as_numbers(j, data.weights) for j in self.columns]
        width = sum(each.shape[1] for each in gappy)
        check_limit(width, MOST_COLUMNS, "terms to impute", "use fewer, or fill their gaps first")
        for donors in islice(donors_of(gappy, complete, groups, seed), count):
            yield self.build(_taken(self.X, dict(zip(self.columns, donors, strict=True))))

    def _as_numbers(self, j: int, weights: np.ndarray | None) -> np.ndarray:
        column = pd.DataFrame(self.X).iloc[:, j].infer_objects()
        is_gap = column.isna().to_numpy() | (False if weights is None else weights == 0)
        if (~is_gap).sum() < DONORS:
            raise FoldwiseError(
                f"A predictor has a value in fewer than {DONORS} rows, which is too few to impute "
                "the rest from; leave it out."
            )
        if pd.api.types.is_numeric_dtype(column):
            values = column.to_numpy(float, na_value=np.nan)[:, None]
        else:
            codes = pd.factorize(column)[0]
            values = codes[:, None] == np.arange(max(codes.max(), 1))
        return np.where(is_gap[:, None], np.nan, values)


def _is_uniform(X: Any, j: int) -> bool:
    """Say whether a column has one value, so that moving its rows shows nothing."""
    return bool(pd.DataFrame(X).iloc[:, j].nunique() == 1)


def _taken(X: Any, donors: Mapping[int, np.ndarray]) -> Any:
    X = X.copy()
    for j, rows in donors.items():
        if isinstance(X, pd.DataFrame):
            X.isetitem(j, X.iloc[:, j].array[rows])
        else:
            X[:, j] = X[rows, j]
    return X


def _as_it_is(y: np.ndarray) -> np.ndarray:
    return y[:, None].astype(float)


def _of_follow_up(y: np.ndarray) -> np.ndarray:
    """Return each cause's status and Nelson-Aalen hazard, as White and Royston advise."""
    statuses = [y["cause"] == cause for cause in np.setdiff1d(y["cause"], CENSORED)]
    hazards = [hazard_so_far(y["time"], each) for each in statuses]
    return np.column_stack([*statuses, *hazards])
