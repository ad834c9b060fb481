"""Imputing and one-hot encoding in one step."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin

from foldwise.data.levels import GAP


class TableEncoder(TransformerMixin, BaseEstimator):
    """Fills gaps in numbers with the median, and one-hot encodes the `categorical` columns.

    X is numeric, with levels numbered from zero. Numeric columns come out first, then a 0/1 column
    for each level seen in `fit`; any other level gets all zeros. A gap in a category is a level of
    its own, or the commonest level if `fit` saw none. A `ColumnTransformer` of imputers and an
    encoder does the same, but costs many times the fit of the model behind it.
    """

    def __init__(self, categorical: Sequence[int] = ()) -> None:
        self.categorical = categorical

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn each column's median or commonest level, and the levels."""
        X = np.asarray(X, np.float64)
        self.fill_, self.levels_ = np.zeros(X.shape[1]), []
        for index, column in enumerate(X.T):
            seen = column[~np.isnan(column)]
            if index in self.categorical:
                levels, counts = np.unique(seen, return_counts=True)
                self.levels_.append(np.r_[GAP, levels] if len(seen) < len(X) else levels)
                self.fill_[index] = levels[counts.argmax()] if len(seen) else GAP
            elif len(seen):
                self.fill_[index] = np.median(seen)
        return self

    def filled(self, X: Any) -> np.ndarray:
        """Return X with no gaps, before it is encoded."""
        fill = self.fill_.copy()
        for index, levels in zip(sorted(self.categorical), self.levels_, strict=True):
            if len(levels) and levels[0] == GAP:
                fill[index] = GAP
        return np.where(np.isnan(X), fill, X)

    def transform(self, X: Any) -> Any:
        """Fill and encode."""
        X = self.filled(X)
        columns = zip(sorted(self.categorical), self.levels_, strict=True)
        indicators = [X[:, [index]] == levels for index, levels in columns]
        return np.hstack([np.delete(X, list(self.categorical), axis=1), *indicators])


class SparseTableEncoder(TableEncoder):
    """The same columns as a sparse matrix, for long tables with many levels.

    Numbers come out less their medians, since no later step can centre a sparse matrix.
    """

    def transform(self, X: Any) -> Any:
        """Fill and encode."""
        X = self.filled(X)
        parts = [sparse.csr_array(np.delete(X - self.fill_, list(self.categorical), axis=1))]
        for index, levels in zip(sorted(self.categorical), self.levels_, strict=True):
            places = np.searchsorted(levels, X[:, index]).clip(max=len(levels) - 1)
            is_known = levels[places] == X[:, index]
            starts = np.r_[0, is_known.cumsum()].astype(np.int32)
            entries = np.ones(starts[-1]), places[is_known].astype(np.int32), starts
            parts.append(sparse.csr_array(entries, (len(X), len(levels))))
        return sparse.hstack(parts, "csr")


def indicated(X: np.ndarray, columns: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Take `columns` of X, or where `levels` has a number, whether the column equals it."""
    taken = X[:, columns]
    return np.where(np.isnan(levels), taken, taken == levels)
