"""Linear regression with a conjugate prior."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from foldwise.common.errors import FoldwiseError, check_share, is_number
from foldwise.linalg.posterior import Posterior


class BayesianLinear(RegressorMixin, BaseEstimator):
    """Linear regression with normal noise, and a posterior in closed form.

    Given the noise's standard deviation σ, each slope has the prior N(0, σ²/`alpha`), so the
    posterior mean is `Ridge(alpha)`'s; scale the columns first. The default, `alpha=0`, is flat,
    and its intervals equal those of least squares. The intercept's prior is always flat. σ is as
    if `noise_rows` residuals of size `noise` had been seen; by default none, which is Jeffreys's
    prior. Weights count rows.

    After `fit` it has `coef_`, `intercept_`, `noise_`, `log_likelihood_` and `log_evidence_`.
    Evidence compares models of the same y with the same priors on the intercept and σ. Flat
    slopes have no evidence of their own, so for `alpha=0` it is Schwarz's estimate, -BIC/2.

    >>> model = BayesianLinear().fit([[1], [2], [3], [4], [5]], [2, 3, 7, 8, 10])
    >>> [ends.round(1) for ends in model.predict_interval([[3]])]
    [array([3.2]), array([8.8])]
    """

    def __init__(
        self,
        alpha: float = 0.0,
        *,
        noise: float = 1.0,
        noise_rows: float = 0.0,
        fit_intercept: bool = True,
    ) -> None:
        self.alpha = alpha
        self.noise = noise
        self.noise_rows = noise_rows
        self.fit_intercept = fit_intercept

    def objection(self) -> str | None:
        """Say why the parameters make no prior."""
        for name in ("alpha", "noise_rows"):
            if not (is_number(value := getattr(self, name)) and 0 <= value < np.inf):
                return f"{name} is {value!r}; give a number of zero or more."
        if not (is_number(self.noise) and 0 < self.noise < np.inf):
            return f"noise is {self.noise!r}; give a positive standard deviation."
        return None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Update the prior with the rows."""
        if objection := self.objection():
            raise FoldwiseError(objection)
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        if sample_weight is not None:
            sample_weight = _check_sample_weight(sample_weight, X, ensure_non_negative=True)
        self.posterior_ = posterior = Posterior.of(
            X,
            y,
            sample_weight,
            bool(self.fit_intercept),
            float(self.alpha),
            self.noise_rows,
            self.noise_rows * self.noise**2,
        )
        self.coef_, self.intercept_ = posterior.slopes, posterior.intercept
        self.noise_ = posterior.noise_variance**0.5
        self.log_likelihood_, self.log_evidence_ = posterior.log_likelihood, posterior.log_evidence
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return the posterior mean at each row."""
        rows = self._rows(X)
        return self.posterior_.mean_at(rows)

    def predict_interval(
        self, X: Any, level: float = 0.95, *, of_mean: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the lower and upper ends for a new y at each row, or for its mean."""
        check_share("level", level)
        rows, posterior = self._rows(X), self.posterior_
        half_widths = posterior.half_widths(posterior.spread_at(rows) + (not of_mean), level)
        means = posterior.mean_at(rows)
        return means - half_widths, means + half_widths

    def describe_prior(self) -> str:
        """Word the prior."""
        slopes = f"N(0, σ²/{self.alpha:g})" if self.alpha else "flat"
        noise = "Jeffreys's for the noise's σ"
        if self.noise_rows:
            noise = f"for the noise's σ, as if {self.noise_rows:g} rows had shown {self.noise:g}"
        intercept = "flat for the intercept, " if self.fit_intercept else ""
        return f"{slopes} for each slope, {intercept}and {noise}"

    def _rows(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return validate_data(self, X, dtype=np.float64, reset=False)
