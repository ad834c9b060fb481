"""The coordinates in which a linear model is solved: after its scaler, and about its means."""

from typing import Any, NamedTuple

import numpy as np

from foldwise.engine.sample import Sample
from foldwise.engine.steps import Step
from foldwise.engine.summaries import summary
from foldwise.linalg.moments import Marginals, Moments, Root, Summary

EPSILON = float(np.finfo(np.float64).eps)
SCALER_PARAMETERS = ("copy", "with_mean", "with_std")


class Coordinates(NamedTuple):
    """The model sees `(X - centre) / scale` and `y - y_centre`, and then needs no intercept.

    Those of a stack of unweighted summaries are stacked in the same way.
    """

    centre: np.ndarray
    scale: np.ndarray
    y_centre: Any

    @classmethod
    def of(
        cls, train: Sample, fitted: Summary, scaler: Step | None, intercept: bool
    ) -> "Coordinates":
        """Find them from `fitted`: `train`'s `Moments` or `Marginals` under its fit weights."""
        means = fitted.mean[..., :-1]
        centre, scale = np.zeros(means.shape), np.ones(means.shape)
        if scaler is not None:
            # Weights reach only the final step, so the scaler never sees them.
            plain = fitted if train.data.fit_weights is None else summary(train, Marginals, False)
            if scaler.get("with_mean"):
                centre = plain.mean[..., :-1]
            if scaler.get("with_std"):
                scale = np.sqrt(np.where(is_constant(plain), 1, variances(plain)))
        y_centre = fitted.mean.T[-1]
        return cls(means, scale, y_centre) if intercept else cls(centre, scale, 0 * y_centre)

    def rows(self, sample: Sample) -> np.ndarray:
        """Return a sample's predictors as the model sees them."""
        rows = sample.dense()
        rows -= self.centre
        if (self.scale != 1).any():
            rows /= self.scale
        return rows

    def gram(self, moments: Moments) -> np.ndarray:
        """Return the cross-products of [X, y] as the model sees them."""
        offset, scale = self._offset_and_scale(moments)
        products = moments.spread
        if offset.any():
            products = products + (offset.T * moments.mass).T[..., None] * offset[..., None, :]
        return products / scale[..., None, :] / scale[..., None]

    def root(self, root: Root) -> np.ndarray:
        """Return a matrix whose cross-products are `gram`'s, with twice the digits."""
        offset, scale = self._offset_and_scale(root)
        return np.vstack([root.spread, np.sqrt(root.mass) * offset]) / scale

    def _offset_and_scale(self, of: Summary) -> tuple[np.ndarray, np.ndarray]:
        offset, scale = of.mean.copy(), np.ones(of.mean.shape)
        offset[..., :-1] -= self.centre
        offset[..., -1] -= self.y_centre
        scale[..., :-1] = self.scale
        return offset, scale


def squares(of: Summary) -> np.ndarray:
    """Return the centred sum of squares of each column of [X, y]."""
    return of.spread if of.spread.ndim == of.mean.ndim else of.spread.diagonal(0, -2, -1)


def variances(of: Summary) -> np.ndarray:
    """Return each predictor's variance."""
    return (squares(of).T[:-1] / of.mass).T


def is_constant(plain: Summary) -> np.ndarray:
    """Find the predictors whose variance `StandardScaler` takes for rounding noise."""
    variance, rounding = variances(plain).T, plain.mass * EPSILON
    return (variance <= rounding * variance + (rounding * plain.mean.T[:-1]) ** 2).T


def lie_far_out(of: Summary, deviations: float) -> np.ndarray:
    """Find the predictors whose mean is more than so many standard deviations from zero."""
    return of.mean[..., :-1] ** 2 > deviations**2 * variances(of)
