"""Least squares on a few selected columns."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from foldwise.common.errors import FoldwiseError, check_count, unknown
from foldwise.linalg import selection

DIRECTIONS = {"forward": selection.forward, "backward": selection.backward}


class _Selector(RegressorMixin, BaseEstimator):
    size: int

    def method_for(self, columns: int) -> selection.Method:
        """Return the way of selecting among this many columns, or refuse them."""
        raise NotImplementedError

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Select the columns, and fit least squares with an intercept to them."""
        check_count("size", self.size, 0)
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        (n, p), method = X.shape, self.method_for(X.shape[1])
        rows = selection.ShortRoot.of(np.column_stack([X, y]), _checked_weights(sample_weight, n))
        found = selection.select(method, rows, n, [self.size])
        self.coef_ = found.slopes[0]
        self.intercept_ = float(rows.mean[-1] - rows.mean[:-1] @ self.coef_)
        self.support_ = np.isin(np.arange(p), found.columns[0])
        self.support_[np.flatnonzero(~self.support_)[: self.size - self.support_.sum()]] = True
        self._mean = rows.mean
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Predict from the selected columns."""
        check_is_fitted(self)
        X, used = validate_data(self, X, dtype=np.float64, reset=False), self.support_
        # About the means, since an intercept would cancel against columns such as timestamps.
        return (X[:, used] - self._mean[:-1][used]) @ self.coef_[used] + self._mean[-1]


class BestSubset(_Selector):
    """Least squares on the `size` columns that fit best, found exactly by branch and bound.

    `support_` marks the chosen columns (all of them, if X has no more than `size`), `coef_` has a
    slope for every column, and `intercept_` completes the model. Ties go to the earliest columns.
    A column that adds nothing to the others, such as the last of a full set of indicators, is
    chosen only to make up the number, and its slope is zero.

    It refuses more than 40 columns, and gives up where nearly all of very many subsets would have
    to be tried, as with more columns than rows. `Stepwise` has neither limit.

    >>> X = [[1, 0, 5], [2, 1, 3], [3, 0, 4], [4, 1, 9], [5, 1, 1]]
    >>> BestSubset(2).fit(X, [6.1, 5.0, 6.9, 13.0, 6.0]).support_.tolist()
    [True, False, True]
    """

    def __init__(self, size: int = 5) -> None:
        self.size = size

    def method_for(self, columns: int) -> selection.Method:
        selection.check_searchable(columns)
        return selection.exhaustive


class Stepwise(_Selector):
    """Least squares on `size` columns, added (`"forward"`) or dropped (`"backward"`) one by one.

    Attributes and ties are as in `BestSubset`. Going backward, columns that add nothing to earlier
    ones are dropped first; with too few rows to fit them all, it starts where going forward ends.

    >>> X = [[1, 0, 5], [2, 1, 3], [3, 0, 4], [4, 1, 9], [5, 1, 1]]
    >>> Stepwise(1, "backward").fit(X, [6.1, 5.0, 6.9, 13.0, 6.0]).support_.tolist()
    [False, False, True]
    """

    def __init__(self, size: int = 5, direction: str = "forward") -> None:
        self.size, self.direction = size, direction

    def method_for(self, columns: int) -> selection.Method:
        if not (isinstance(self.direction, str) and self.direction in DIRECTIONS):
            raise unknown("direction", self.direction, DIRECTIONS)
        return DIRECTIONS[self.direction]


def _checked_weights(given: Any, n: int) -> np.ndarray | None:
    if given is None:
        return None
    weights = np.asarray(given, np.float64)
    if weights.shape != (n,) or not (np.isfinite(weights) & (weights >= 0)).all():
        raise FoldwiseError(f"sample_weight is unusable; give {n:,} numbers, none below zero.")
    if not weights.any():
        raise FoldwiseError("Every sample_weight is zero; give some rows a positive weight.")
    return weights
