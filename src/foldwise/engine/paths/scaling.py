"""The coordinates in which a linear model is solved: after its scaler, and about its means."""

from typing import NamedTuple

import numpy as np

from foldwise.engine.sample import Sample
from foldwise.engine.steps import Step
from foldwise.engine.summaries import summary
from foldwise.linalg.moments import Marginals, Moments, Root, Summary

EPSILON = float(np.finfo(np.float64).eps)
SCALER_PARAMETERS = ("copy", "with_mean", "with_std")


class Coordinates(NamedTuple):
    """The model sees `(X - centre) / scale` and `y - y_centre`, and then needs no intercept."""

    centre: np.ndarray
    scale: np.ndarray
    y_centre: float

    @classmethod
    def of(
        cls, train: Sample, fitted: Summary, scaler: Step | None, intercept: bool
    ) -> "Coordinates":
        """Find them from `fitted`: `train`'s `Moments` or `Marginals` under its fit weights."""
        p = len(fitted.mean) - 1
        centre, scale = np.zeros(p), np.ones(p)
        if scaler is not None:
            # Weights reach only the final step, so the scaler never sees them.
            plain = fitted if train.data.fit_weights is None else summary(train, Marginals, False)
            if scaler.get("with_mean"):
                centre = plain.mean[:p]
            if scaler.get("with_std"):
                scale = np.sqrt(np.where(is_constant(plain), 1, variances(plain)))
        return cls(fitted.mean[:p], scale, fitted.mean[p]) if intercept else cls(centre, scale, 0.0)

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
            products = products + moments.mass * np.outer(offset, offset)
        return products / scale / scale[:, None]

    def root(self, root: Root) -> np.ndarray:
        """Return a matrix whose cross-products are `gram`'s, with twice the digits."""
        offset, scale = self._offset_and_scale(root)
        return np.vstack([root.spread, np.sqrt(root.mass) * offset]) / scale

    def _offset_and_scale(self, of: Summary) -> tuple[np.ndarray, np.ndarray]:
        offset, scale = of.mean.copy(), np.ones(len(of.mean))
        offset[:-1] -= self.centre
        offset[-1] -= self.y_centre
        scale[:-1] = self.scale
        return offset, scale


def squares(of: Summary) -> np.ndarray:
    """Return the centred sum of squares of each column of [X, y]."""
    return of.spread if of.spread.ndim == 1 else of.spread.diagonal()


def variances(of: Summary) -> np.ndarray:
    """Return each predictor's variance."""
    return squares(of)[:-1] / of.mass


def is_constant(plain: Summary) -> np.ndarray:
    """Find the predictors whose variance `StandardScaler` takes for rounding noise."""
    variance, rounding = variances(plain), plain.mass * EPSILON
    return variance <= rounding * variance + (rounding * plain.mean[:-1]) ** 2
