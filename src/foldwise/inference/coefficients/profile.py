"""Logistic regression by maximum likelihood, with profile-likelihood intervals."""

import numpy as np
from scipy.linalg import null_space
from scipy.special import expit, ndtri

from foldwise.common.errors import FoldwiseError
from foldwise.linalg.glm.newton import FLATTEST, fit_logistic

MOST_STEPS = 60
FAINT_RIDGE = 2 * FLATTEST


class Likelihood:
    """Fits on an orthonormal basis of `design`, so that no column's scale or offset matters."""

    def __init__(self, design: np.ndarray, y: np.ndarray, weights: np.ndarray | None) -> None:
        self.basis, root = np.linalg.qr(design)
        self.y, self.readers = y, np.linalg.inv(root)  # a row reads one term's coefficient
        self.best, self.hessian = fit_logistic(self.basis, y, weights)
        if np.isnan(self.best).any():
            raise FoldwiseError(
                "Some terms separate the classes, so a coefficient has no finite estimate; "
                "drop or merge them, or use a penalty with method='bootstrap'."
            )
        self.estimates, self.linear = self.readers @ self.best, self.basis @ self.best

    def profile_bounds(self, level: float) -> np.ndarray:
        """Return the ends (2, d) where the deviance of unweighted rows rises by χ²'s quantile."""
        quantile = float(ndtri((1 + level) / 2))
        return np.transpose([self._ends(reader, quantile) for reader in self.readers])

    def _ends(self, reader: np.ndarray, quantile: float) -> list[float]:
        # A step moves the coefficient by one standard error, and the others as they tend to follow.
        step = np.linalg.solve(self.hessian, reader)
        error = np.sqrt(reader @ step)
        along, others = self.basis @ step / error, self.basis @ null_space(reader[None])
        return [
            reader @ self.best + sign * error * self._reach(sign * along, others, quantile)
            for sign in (-1, 1)
        ]

    def _reach(self, along: np.ndarray, others: np.ndarray, quantile: float) -> float:
        """Count the steps `along` at which the root of the rise is `quantile`; NaN if not found."""
        least, start = self._deviance(self.linear), np.zeros(others.shape[1])
        near, far, distance = 0.0, np.inf, quantile
        for _ in range(MOST_STEPS):
            linear = self.linear + distance * along
            if len(start):
                found = fit_logistic(others, self.y, offset=linear, start=start)[0]
                if np.isnan(found).any():  # this far out, the rest may all but separate
                    found = fit_logistic(others, self.y, None, linear, FAINT_RIDGE, start)[0]
                if np.isnan(found).any():  # too far out for Newton's method
                    distance = (near + distance) / 2
                    continue
                start, linear = found, linear + others @ found
            # The root of the rise is nearly straight, so Newton's method on it is quick.
            root = np.sqrt(max(self._deviance(linear) - least, 0))
            if abs(root - quantile) < 1e-8:
                return distance
            near, far = (distance, far) if root < quantile else (near, distance)
            slope = along @ (expit(linear) - self.y)
            distance += (quantile - root) * root / slope if slope > 0 else np.inf
            if not near < distance < far:
                distance = min(2 * near, (near + far) / 2) or far / 2
        return np.nan

    def _deviance(self, linear: np.ndarray) -> float:
        return 2 * float(np.logaddexp(0, np.where(self.y, -linear, linear)).sum())
