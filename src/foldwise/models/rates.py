"""Poisson regression of counts over a time at risk."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import PoissonRegressor
from sklearn.preprocessing import StandardScaler

from foldwise.common.errors import FoldwiseError


class PoissonRates(RegressorMixin, BaseEstimator):
    """Predicts the first column of X, the exposure, times a rate that is log-linear in the rest.

    That is an offset of log(exposure). The other columns are standardised, and `alpha` is the
    ridge penalty for each event, so that no column's unit matters. `rates_` predicts the rate.
    """

    has_exposure = True  # so that a study's baseline uses it too

    def __init__(self, alpha: float = 0.0, tol: float = 1e-8, max_iter: int = 1_000_000) -> None:
        self.alpha, self.tol, self.max_iter = alpha, tol, max_iter

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit each row's rate, weighted by its exposure, which has the counts' likelihood."""
        X = np.asarray(X, np.float64)
        weights = X[:, 0] * (1 if sample_weight is None else sample_weight)
        rates = y / X[:, 0]
        if not (overall := np.average(rates, weights=weights)) > 0:
            raise FoldwiseError("These training rows have no event; give rows with more events.")
        model = PoissonRegressor(alpha=self.alpha, tol=self.tol, max_iter=self.max_iter)
        scaler = StandardScaler()
        model.fit(scaler.fit_transform(X[:, 1:]), rates / overall, weights)
        model.coef_ /= scaler.scale_
        model.intercept_ += np.log(overall) - model.coef_ @ scaler.mean_
        self.rates_, self.n_iter_ = model, model.n_iter_
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return each row's expected count."""
        X = np.asarray(X, np.float64)
        return X[:, 0] * self.rates_.predict(X[:, 1:])
