"""The conjugate posterior of a linear regression. With flat priors it is least squares."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln, stdtrit

from foldwise.linalg.independent import centred

REDUNDANT = 1e-11  # singular values of unit columns below this are rounding


@dataclass(frozen=True, eq=False)
class Posterior:
    """Given the noise variance σ², each slope's prior is N(0, σ²/`penalty`); 0 means flat.

    The intercept's prior is flat. σ² is as if `prior_freedom` residuals had been seen whose
    squares add up to `prior_squares`. Weights count rows.
    """

    penalty: float
    prior_freedom: float
    prior_squares: float
    mass: float
    has_intercept: bool
    centre: np.ndarray
    y_centre: float
    slopes: np.ndarray
    residual_squares: float
    scale: np.ndarray  # the columns were divided by this
    directions: np.ndarray  # (p, r): those along which the rows vary
    precisions: np.ndarray  # (r,): along each, times σ²

    @classmethod
    def of(
        cls,
        X: np.ndarray,
        y: np.ndarray,
        weights: np.ndarray | None = None,
        intercept: bool = True,
        penalty: float = 0.0,
        prior_freedom: float = 0.0,
        prior_squares: float = 0.0,
    ) -> "Posterior":
        """Update the prior with some rows."""
        rows, means = centred(np.column_stack([X, y]), weights, intercept)
        root = np.asarray(np.linalg.qr(rows, mode="r"))
        norms = np.linalg.norm(root[:, :-1], axis=0)
        scale = np.where((norms > 0) & (penalty == 0), norms, 1.0)
        left, singular, right = np.linalg.svd(root[:, :-1] / scale, full_matrices=False)
        kept = singular > (0 if penalty else REDUNDANT)
        precisions, directions = singular[kept] ** 2 + penalty, right[kept].T
        slopes = directions @ ((singular * (root[:, -1] @ left))[kept] / precisions) / scale
        if not penalty and len(precisions) < len(slopes):  # the shortest of the equal solutions
            span = np.linalg.qr(directions * scale[:, None])[0]
            slopes = span @ (slopes @ span)
        residuals = root[:, -1] - root[:, :-1] @ slopes
        return cls(
            penalty,
            prior_freedom,
            prior_squares,
            float(len(y) if weights is None else weights.sum()),
            intercept,
            means[:-1],
            float(means[-1]),
            slopes,
            float(residuals @ residuals),
            scale,
            directions,
            precisions,
        )

    @property
    def intercept(self) -> float:
        """The intercept's posterior mean."""
        return self.y_centre - float(self.centre @ self.slopes)

    @property
    def freedom(self) -> float:
        """The degrees of freedom of the t distributions; each flat prior costs one."""
        flat = self.has_intercept + (0 if self.penalty else len(self.precisions))
        return self.prior_freedom + self.mass - flat

    @property
    def squares(self) -> float:
        """The sum of squares behind the posterior of σ²."""
        shrinkage = self.penalty * float(self.slopes @ self.slopes)
        return self.prior_squares + self.residual_squares + shrinkage

    @property
    def noise_variance(self) -> float:
        """The scale of σ²'s posterior; with flat priors, its unbiased estimate."""
        return self.squares / self.freedom if self.freedom > 0 else np.inf

    def mean_at(self, X: np.ndarray) -> np.ndarray:
        """Return the posterior mean of the regression at some rows."""
        return self.y_centre + (X - self.centre) @ self.slopes

    def spread_at(self, X: np.ndarray) -> np.ndarray:
        """Return the variance of the regression at some rows, over σ²."""
        return self._spread_along(X - self.centre) + self.has_intercept / self.mass

    def coefficient_spreads(self) -> np.ndarray:
        """Return the variances of the intercept and of each slope, over σ²."""
        inside = self.directions**2
        slopes = inside @ (1 / self.precisions) + self._beyond(1 - inside.sum(axis=1), 1.0)
        return np.r_[self.spread_at(np.zeros((1, len(slopes)))), slopes / self.scale**2]

    def half_widths(self, spreads: np.ndarray, level: float) -> np.ndarray:
        """Turn variances over σ² into the half widths of central intervals."""
        if self.freedom <= 0:
            return np.full(len(spreads), np.inf)
        unit = stdtrit(self.freedom, (1 + level) / 2) * np.sqrt(self.noise_variance)
        return np.where(np.isinf(spreads), np.inf, unit * np.sqrt(np.nan_to_num(spreads)))

    def _spread_along(self, rows: np.ndarray) -> np.ndarray:
        rows = rows / self.scale
        inside, lengths = (rows @ self.directions) ** 2, (rows**2).sum(axis=1)
        return inside @ (1 / self.precisions) + self._beyond(lengths - inside.sum(axis=1), lengths)

    def _beyond(self, outside: np.ndarray, lengths: np.ndarray | float) -> np.ndarray:
        """Return the variance from directions of which only the prior knows anything."""
        if len(self.precisions) == len(self.slopes):
            return np.zeros(len(outside))
        if self.penalty:
            return np.maximum(outside, 0) / self.penalty
        return np.where(outside > 1e-12 * lengths, np.inf, 0.0)

    @property
    def log_likelihood(self) -> float:
        """The log likelihood of the posterior mean, with the σ² that suits it best."""
        with np.errstate(divide="ignore"):
            return -self.mass / 2 * float(np.log(2 * np.pi * self.residual_squares / self.mass) + 1)

    @property
    def log_evidence(self) -> float:
        """The log marginal likelihood; for flat slopes, which have none, Schwarz's estimate."""
        if not self.penalty:
            count = len(self.precisions) + self.has_intercept
            return self.log_likelihood - count / 2 * float(np.log(self.mass))
        with np.errstate(divide="ignore"):
            found = gammaln(self.freedom / 2) - self.freedom / 2 * np.log(np.pi * self.squares)
        if self.prior_freedom:
            half = self.prior_freedom / 2
            found -= gammaln(half) - half * np.log(np.pi * self.prior_squares)
        occam = np.log(self.precisions / self.penalty).sum()
        return float(found - (occam + self.has_intercept * np.log(self.mass)) / 2)
