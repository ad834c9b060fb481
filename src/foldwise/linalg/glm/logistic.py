"""The logistic likelihood of class codes."""

from functools import cache, cached_property
from typing import Any

import numpy as np
from scipy.linalg import helmert

from foldwise.linalg.glm.logistic_kernels import Logistic
from foldwise.linalg.glm.loss import Compiled, Loss, RowLoss

LARGEST_EXPONENT = 300.0  # beyond this, probabilities are 0 or 1, and slow to compute with


class Binomial(RowLoss):
    """Two classes, with one linear predictor: the log odds of class 1."""

    @cached_property
    def _signs(self) -> np.ndarray:
        return 2.0 * self.y - 1

    def compiled(self) -> Compiled:
        return Logistic(1.0 * self.y[None])

    def like(self, design: Any, rows: Any) -> Loss:
        return Binomial(design, self.y[rows], None if self.offset is None else self.offset[rows])

    def values(self, linear: np.ndarray, weights: np.ndarray) -> np.ndarray:
        against = -self._signs * linear
        return np.vecdot(np.maximum(against, 0) + np.log1p(np.exp(-np.abs(against))), weights)

    def _residuals(self, linear: np.ndarray, weights: np.ndarray, rows: slice) -> np.ndarray:
        # By the odds of the observed class, which keeps the digits of a well-fitted row.
        signs = self._signs[rows]
        linear *= signs
        odds = np.exp(np.minimum(linear, LARGEST_EXPONENT, out=linear), out=linear)
        np.subtract(-1, odds, out=odds)
        odds *= signs
        return np.divide(weights, odds, out=odds)

    def _variances(self, linear: np.ndarray, weights: np.ndarray, rows: slice) -> np.ndarray:
        odds = np.exp(np.minimum(np.abs(linear), LARGEST_EXPONENT))
        return weights * odds / np.square(odds + 1)


class Multinomial(RowLoss):
    """Several classes, whose scores are `basis` (classes, a) times the linear predictors."""

    def __init__(self, design: Any, y: np.ndarray, basis: np.ndarray) -> None:
        self.basis, self.outputs = basis, basis.shape[1]
        super().__init__(design, y)

    @cached_property
    def targets(self) -> np.ndarray:
        return 1.0 * (np.arange(len(self.basis))[:, None] == self.y)

    def compiled(self) -> Compiled:
        return Logistic(self.targets)

    def like(self, design: Any, rows: Any) -> Loss:
        return Multinomial(design, self.y[rows], self.basis)

    def values(self, linear: np.ndarray, weights: np.ndarray) -> np.ndarray:
        observed = self._probabilities(linear)[:, self.y, np.arange(self.n)]
        return -np.vecdot(np.log(observed), weights)

    def _probabilities(self, linear: np.ndarray) -> np.ndarray:
        fits = len(linear) // self.outputs
        return softmax(self.basis @ linear.reshape(fits, self.outputs, linear.shape[1]))

    def _residuals(self, linear: np.ndarray, weights: np.ndarray, rows: slice) -> np.ndarray:
        residuals = self._probabilities(linear)
        residuals -= self.targets[:, rows]
        residuals *= weights[:, None]
        return (self.basis.T @ residuals).reshape(linear.shape)

    def _variances(self, linear: np.ndarray, weights: np.ndarray, rows: slice) -> np.ndarray:
        probabilities = self._probabilities(linear)
        variances = (self.basis**2).T @ probabilities - (self.basis.T @ probabilities) ** 2
        return (np.maximum(variances, 0) * weights[:, None]).reshape(linear.shape)

    def _hessian(
        self, design: Any, linear: np.ndarray, weights: np.ndarray, rows: slice
    ) -> np.ndarray:
        # A row's curvature in the class scores is diag(p) - p p'.
        probabilities, (classes, outputs) = self._probabilities(linear), self.basis.shape
        count, width = len(weights), self.width
        within = self._products(
            design, (probabilities * weights[:, None]).reshape(count * classes, -1)
        )
        mixing = (self.basis[:, :, None] * self.basis[:, None]).reshape(classes, -1).T
        blocks = (mixing @ within.reshape(count, classes, -1)).reshape(
            count, outputs, outputs, width, width
        )
        hessians = blocks.transpose(0, 1, 3, 2, 4).reshape(count, self.size, self.size)
        means = (self.basis.T @ probabilities) * np.sqrt(weights)[:, None]
        columns = design.T.toarray() if self.is_sparse else design.T
        for mean, hessian in zip(means, hessians, strict=True):
            scaled = (mean[:, None] * columns).reshape(self.size, -1)
            hessian -= scaled @ scaled.T
        return hessians


def softmax(scores: np.ndarray) -> np.ndarray:
    """Turn class scores (b, classes, n) into probabilities, in place."""
    scores -= scores.max(axis=1, keepdims=True)
    np.exp(np.maximum(scores, -LARGEST_EXPONENT, out=scores), out=scores)
    scores *= 1 / scores.sum(axis=1, keepdims=True)
    return scores


@cache
def contrasts(classes: int) -> np.ndarray:
    """Return an orthonormal basis of scores that sum to zero, as those under an L2 penalty do."""
    return np.ascontiguousarray(helmert(classes).T)
