"""Fills a number's gaps from the other predictors."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy.linalg import solve
from sklearn.base import BaseEstimator, TransformerMixin

from foldwise.models.encoder import TableEncoder


class TableImputer(TransformerMixin, BaseEstimator):
    """Comes before a `TableEncoder`, and takes the same X. It never sees the outcome.

    Each number is a ridge regression on the other encoded predictors, whose own gaps hold their
    medians, kept within the values that were seen. One pass is a formula that can be published.
    """

    def __init__(self, categorical: Sequence[int] = ()) -> None:
        self.categorical = categorical

    def fit(self, X: Any, y: Any = None) -> Self:
        """Regress every number on the rest, since a later table may have gaps in any."""
        X = np.asarray(X, np.float64)
        self.encoder_ = TableEncoder(self.categorical).fit(X)
        self.numeric_ = np.delete(np.arange(X.shape[1]), list(self.categorical))
        encoded = self.encoder_.transform(X)
        count, width = len(self.numeric_), encoded.shape[1]
        self.low_, self.high_ = encoded[:, :count].min(axis=0), encoded[:, :count].max(axis=0)
        centre, scale = encoded.mean(axis=0), encoded.std(axis=0)
        scale[scale <= 1e-12 * np.abs(centre)] = np.inf
        rows = np.column_stack([(encoded - centre) / scale, np.ones(len(X))])
        gram = rows.T @ rows + np.diag(np.r_[np.full(width, np.sqrt(width)), 1e-9])
        # One inverse holds the regressions of all the columns that have no gaps.
        inverse = np.linalg.inv(gram)[:count]
        slopes = -inverse / inverse.diagonal()[:, None]
        for index, gaps in enumerate(np.isnan(X[:, self.numeric_]).T):
            if gaps.any():
                seen, others = gram - rows[gaps].T @ rows[gaps], np.arange(width + 1) != index
                slopes[index, others] = solve(seen[others][:, others], seen[others, index])
        np.fill_diagonal(slopes, 0)
        slopes *= np.nan_to_num(scale[:count, None], posinf=0)
        self.weights_ = slopes[:, :-1] / scale
        self.offset_ = centre[:count] + slopes[:, -1] - self.weights_ @ centre
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Fill the numbers, and then the categories as the encoder does."""
        X = np.array(X, np.float64)
        rows = np.flatnonzero(np.isnan(X[:, self.numeric_]).any(axis=1))
        guesses = self.encoder_.transform(X[rows]) @ self.weights_.T + self.offset_
        cells = np.ix_(rows, self.numeric_)
        X[cells] = np.where(np.isnan(X[cells]), guesses.clip(self.low_, self.high_), X[cells])
        return self.encoder_.filled(X)
