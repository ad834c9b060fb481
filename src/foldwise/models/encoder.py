"""Imputing and one-hot encoding in one step."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin


class TableEncoder(TransformerMixin, BaseEstimator):
    """Fills gaps with the median, or for `categorical` columns the commonest level, and encodes.

    X is numeric, with levels numbered from zero. Numeric columns come out first, then a 0/1 column
    for each level seen in `fit`; any other level gets all zeros. A `ColumnTransformer` of imputers
    and an encoder does the same, but costs many times the fit of the model behind it.
    """

    def __init__(self, categorical: Sequence[int] = ()) -> None:
        self.categorical = categorical

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the fill values and the levels."""
        X = np.asarray(X, np.float64)
        self.fill_, self.levels_ = np.zeros(X.shape[1]), []
        for index, column in enumerate(X.T):
            seen = column[~np.isnan(column)]
            if index in self.categorical:
                levels, counts = np.unique(seen, return_counts=True)
                self.levels_.append(levels)
                self.fill_[index] = levels[counts.argmax()] if len(seen) else -1
            elif len(seen):
                self.fill_[index] = np.median(seen)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Fill and encode."""
        X = np.where(np.isnan(X), self.fill_, X)
        columns = zip(sorted(self.categorical), self.levels_, strict=True)
        indicators = [X[:, [index]] == levels for index, levels in columns]
        return np.hstack([np.delete(X, list(self.categorical), axis=1), *indicators])
