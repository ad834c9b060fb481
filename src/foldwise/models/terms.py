"""Logarithms, splines and interactions of a table's predictors."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from foldwise.linalg.natural_splines import KNOTS, bend_knots, bends, knots_of
from foldwise.models.encoder import TableEncoder, indicated


class TableTerms(TransformerMixin, BaseEstimator):
    """Comes before a `TableEncoder`, and takes the same X. All columns are named by position.

    It fills gaps as that does, takes the `logs` in place (each after adding its shift), and then
    appends the bends of `splines` and the products of `interactions`. A category's part in a
    product is a 0/1 column for each level, and a number's part is straight.
    """

    def __init__(
        self,
        categorical: Sequence[int] = (),
        logs: Mapping[int, float] | None = None,
        splines: Sequence[int] = (),
        interactions: Sequence[tuple[int, int]] = (),
    ) -> None:
        self.categorical, self.logs = categorical, logs
        self.splines, self.interactions = splines, interactions

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the fills, the knots, and the levels that occur together."""
        X = np.asarray(X, np.float64)
        self.filler_ = TableEncoder(self.categorical).fit(X)
        self.logged_ = np.array([*(self.logs or {})], int)
        self.shifts_ = np.array([*(self.logs or {}).values()], float)
        seen, filled = _logged(X, self.logged_, self.shifts_), self.filler_.filled(X)
        each = [bend_knots(knots_of(seen[:, column], KNOTS)) for column in self.splines]
        self.bent_ = np.repeat(np.array(self.splines, int), [len(knots) for knots in each])
        self.knots_ = np.vstack([np.empty((0, 4)), *each])
        factors, levels = [], []  # of each product, its two columns and their levels or NaN
        for pair in self.interactions:
            is_level = np.isin(pair, self.categorical)
            found = np.unique(np.where(is_level, filled[:, pair], 0), axis=0)
            factors += [pair] * len(found)
            levels += [*np.where(is_level, found, np.nan)]
        self.factors_ = np.array(factors, int).reshape(-1, 2)
        self.levels_ = np.array(levels).reshape(-1, 2)
        return self

    @property
    def learnt(self) -> dict[str, np.ndarray]:
        """The arguments of `with_terms`."""
        names = ("logged", "shifts", "bent", "knots", "factors", "levels")
        return {name: getattr(self, f"{name}_") for name in names}

    def transform(self, X: Any) -> np.ndarray:
        """Fill the gaps, and add the terms."""
        return with_terms(self.filler_.filled(X), **self.learnt)


def with_terms(
    X: np.ndarray,
    logged: np.ndarray,
    shifts: np.ndarray,
    bent: np.ndarray,
    knots: np.ndarray,
    factors: np.ndarray,
    levels: np.ndarray,
) -> np.ndarray:
    """Take the logarithms of X, which has no gaps, and append the bends and the products."""
    X = _logged(X, logged, shifts)
    return np.hstack([X, bends(X[:, bent], knots), indicated(X, factors, levels).prod(axis=2)])


def _logged(X: np.ndarray, columns: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    X = X.copy()
    X[:, columns] = np.log(X[:, columns] + shifts)
    return X
