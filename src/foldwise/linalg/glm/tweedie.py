"""The likelihood of a mean whose logarithm is linear, and whose variance is a power of it."""

from typing import Any

import numpy as np

from foldwise.linalg.glm.logistic import LARGEST_EXPONENT
from foldwise.linalg.glm.loss import Loss, RowLoss


class Tweedie(RowLoss):
    """Half the deviance: Poisson's at `power` 1, and gamma's at 2. Beyond, it is not convex."""

    def __init__(self, design: Any, y: np.ndarray, power: float) -> None:
        super().__init__(design, y)
        self.power = power

    def like(self, design: Any, rows: Any) -> Loss:
        return Tweedie(design, self.y[rows], self.power)

    def _terms(self, linear: np.ndarray, rows: slice) -> tuple[Any, np.ndarray]:
        """Return mean^(2 - power) and y mean^(1 - power), overwriting `linear`."""
        means = np.exp(linear.clip(-LARGEST_EXPONENT, LARGEST_EXPONENT, out=linear), out=linear)
        if self.power == 1:
            return means, self.y[rows]
        expected = 1.0 if self.power == 2 else means ** (2 - self.power)
        return expected, np.divide(self.y[rows] * expected, means, out=means)

    def _residuals(self, linear: np.ndarray, weights: np.ndarray, rows: slice) -> np.ndarray:
        residuals = np.subtract(*self._terms(linear, rows), out=linear)
        residuals *= weights
        return residuals

    def _variances(self, linear: np.ndarray, weights: np.ndarray, rows: slice) -> np.ndarray:
        expected, observed = self._terms(linear.copy(), rows)
        return weights * ((2 - self.power) * expected + (self.power - 1) * observed)
