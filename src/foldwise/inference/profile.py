"""Profile-likelihood intervals for the coefficients of a logistic regression."""

import numpy as np
from scipy.special import expit, ndtri

from foldwise.linalg.newton import fit_logistic

MOST_STEPS = 60


def profile_bounds(
    design: np.ndarray, y: np.ndarray, best: np.ndarray, hessian: np.ndarray, level: float
) -> np.ndarray:
    """Return the ends (2, d) at which the deviance has risen by the chi-squared quantile.

    `best` and `hessian` are those of the fit. An end that isn't found is NaN.
    """
    covariance, quantile = np.linalg.inv(hessian), float(ndtri((1 + level) / 2))
    least = _deviance(design @ best, y)

    def end(term: int, sign: int) -> float:
        others, column = np.delete(design, term, axis=1), design[:, term]
        drift = np.delete(covariance[term], term) / covariance[term, term]
        near, far, start = 0.0, np.inf, np.delete(best, term)
        distance, known = quantile * np.sqrt(covariance[term, term]), 0.0
        for _ in range(MOST_STEPS):
            linear = column * (best[term] + sign * distance)
            if len(start):
                guess = start + drift * sign * (distance - known)
                found = fit_logistic(others, y, offset=linear, start=guess)[0]
                if np.isnan(found).any():  # too far out for Newton's method
                    distance = (near + distance) / 2
                    continue
                start, known, linear = found, distance, linear + others @ found
            # The root of the deviance is nearly straight, so Newton's method on it is quick.
            root = np.sqrt(max(_deviance(linear, y) - least, 0))
            if abs(root - quantile) < 1e-8:
                return float(best[term] + sign * distance)
            near, far = (distance, far) if root < quantile else (near, distance)
            slope = sign * column @ (expit(linear) - y)
            distance += (quantile - root) * root / slope if slope > 0 else np.inf
            if not near < distance < far:
                distance = min(2 * near, (near + far) / 2) or far / 2
        return np.nan

    return np.array([[end(term, sign) for term in range(len(best))] for sign in (-1, 1)])


def _deviance(linear: np.ndarray, y: np.ndarray) -> float:
    return 2 * float(np.logaddexp(0, np.where(y, -linear, linear)).sum())
