"""Calibration intercept and slope: logistic regressions of the outcome on the predicted logit."""

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from foldwise.data import Data
from foldwise.metrics.losses import EPSILON
from foldwise.metrics.metric import BuiltIn, Predictions, Truth

MOST_STEPS = 100


def logits_of(probability: np.ndarray) -> np.ndarray:
    """Return finite log odds."""
    return logit(np.clip(probability, EPSILON, 1 - EPSILON))


def intercept(x: np.ndarray, y: np.ndarray, w: np.ndarray, splits: np.ndarray) -> float:
    """Find the shift of the logits `x` that makes expected and observed events equal."""
    if not 0 < w @ y < w.sum() or not w[~y].any():
        return np.nan
    found = brentq(lambda shift: w @ (y - expit(x + shift)), -200, 200, xtol=1e-13)
    return round(found, 12) + 0.0  # so that a perfect fit prints as 0, not as rounding noise


def slope(x: np.ndarray, y: np.ndarray, w: np.ndarray, splits: np.ndarray) -> float:
    """Fit one slope, with an intercept for each split, by Newton's method."""
    events, others = np.bincount(splits, w * y), np.bincount(splits, w * ~y)
    informative = (events > 0) & (others > 0)
    kept = informative[splits] & (w > 0)
    x, y, w, splits = x[kept], y[kept], w[kept], (np.cumsum(informative) - 1)[splits[kept]]
    if not _classes_overlap(x, y, splits):
        return np.nan
    linear = np.log(events[informative] / others[informative])[splits]
    found = 0.0

    def deviance(values: np.ndarray) -> float:
        return float(w @ np.logaddexp(0, np.where(y, -values, values)))

    for _ in range(MOST_STEPS):
        fitted = expit(linear)
        residual, curvature = w * (y - fitted), w * np.maximum(fitted * (1 - fitted), EPSILON)
        mass = np.bincount(splits, curvature)
        centred = x - (np.bincount(splits, curvature * x) / mass)[splits]
        step = residual @ centred / (curvature @ centred**2)
        change = step * centred + (np.bincount(splits, residual) / mass)[splits]
        limit = deviance(linear) * (1 + 1e-12)
        while deviance(linear + change) > limit:
            step, change = step / 2, change / 2
        linear, found = linear + change, found + step
        if np.abs(change).max() < 1e-9:
            return float(found)
    return np.nan


def _classes_overlap(x: np.ndarray, y: np.ndarray, splits: np.ndarray) -> bool:
    """Say whether the slope is finite: some pair is ranked rightly, and some pair wrongly."""
    if not len(x):
        return False
    low, high = np.full((2, splits.max() + 1), np.inf), np.full((2, splits.max() + 1), -np.inf)
    np.minimum.at(low, (y.astype(int), splits), x)
    np.maximum.at(high, (y.astype(int), splits), x)
    return bool((low[1] < high[0]).any() and (low[0] < high[1]).any())


class Calibration(BuiltIn):
    """`function(logits, is_event, weights, splits)` for each candidate."""

    @property
    def compares_rows(self) -> bool:
        return self.function is slope

    def check(self, data: Data) -> None:
        if self.function is intercept or data.n_classes > 2:
            self.require_event(data, also_for_several=True)

    def pooled(self, truth: Truth, predicted: Predictions, splits: np.ndarray) -> np.ndarray:
        event = truth.positives[0]
        logits = logits_of(predicted.of_class(event))
        return np.array([self.function(x, truth.y == event, truth.weights, splits) for x in logits])


CALIBRATION = (
    Calibration("calibration_intercept", intercept, "probability", 0.0),
    Calibration("calibration_slope", slope, "probability", 1.0),
)
