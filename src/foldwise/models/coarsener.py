"""Bins numbers ahead of histogram boosting."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

MOST_VALUES = 255  # boosting gives each of so many its own bin


class Coarsener(TransformerMixin, BaseEstimator):
    """Moves each training value to the nearest of 255 quantiles, and leaves other rows alone.

    Given weights, scikit-learn sorts a column anew for each bin's edge, which takes longer than
    growing the trees. Given few values, it cuts halfway between them, so new rows need no moving.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn nothing but the width."""
        self.n_features_in_ = np.shape(X)[1]
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        """Coarsen the columns that have more values than bins."""
        X = np.array(self.fit(X).transform(X), np.float64, order="F")
        for column in X.T:
            is_seen = ~np.isnan(column)
            seen = np.sort(column[is_seen])
            if np.count_nonzero(np.diff(seen)) >= MOST_VALUES:
                places = (np.arange(MOST_VALUES) + 0.5) * len(seen) / MOST_VALUES
                kept = np.unique(seen[places.astype(int)])
                column[is_seen] = kept[np.searchsorted((kept[1:] + kept[:-1]) / 2, column[is_seen])]
        return X

    def transform(self, X: Any) -> Any:
        """Return the rows as they are."""
        return X
