"""Calibration intercept and slope: logistic regressions of the outcome on the predicted logit."""

from collections.abc import Iterable
from typing import ClassVar

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, logit

from foldwise.data import Data, Predictions
from foldwise.metrics.arithmetic import ratio
from foldwise.metrics.held_out import HeldOut, Truth
from foldwise.metrics.influence import Term
from foldwise.metrics.losses import EPSILON
from foldwise.metrics.metric import BuiltIn, Metric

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

    rule = "delta"
    most_certain: ClassVar[float]  # the share of probabilities of 0 or 1 that an interval can bear

    def pooled(self, truth: Truth, predicted: Predictions, splits: np.ndarray) -> np.ndarray:
        logits, y = self._logits(truth, predicted)
        return np.array([self.function(x, y, truth.weights, splits) for x in logits])

    def _logits(self, truth: Truth, predicted: Predictions) -> tuple[np.ndarray, np.ndarray]:
        event = truth.data.outcome.positives[0]
        return logits_of(predicted[self.needs][..., event]), truth.y == event

    def terms(self, held_out: HeldOut, units: np.ndarray) -> Iterable[Term]:
        (x,), y = self._logits(held_out.truth, held_out.predictions)
        weights, splits = held_out.truth.weights, held_out.splits
        value = self.function(x, y, weights, splits)
        fitted, direction = self._fitted(value, x, y, weights, splits)
        information = weights * fitted * (1 - fitted) * direction**2
        total = information.sum()
        return [
            (value, ratio(weights * (y - fitted) * direction, total), ratio(information, total))
        ]

    def why_unbounded(self, held_out: HeldOut) -> str | None:
        _, _, (_, weights, data, _), predicted = held_out
        risks = predicted[self.needs][0, :, data.outcome.positives[0]]
        if weights @ ((risks <= 0) | (risks >= 1)) <= self.most_certain * weights.sum():
            return None
        return (
            "these rows can't bound it: probabilities of exactly 0 or 1 have infinite log odds. "
            "They can bound brier and observed_expected"
        )

    def _fitted(self, value: float, *rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the recalibrated probabilities, and how the value moves their log odds."""
        raise NotImplementedError


class Intercept(Calibration):
    """The shift of the log odds that would make expected and observed events equal."""

    most_certain = 0.5  # no shift moves those rows, so the others must make up for their misses

    def on(self, data: Data) -> Metric:
        return self.with_event(data, also_for_several=True)

    def overfitting(self, held_out: float, trained: float) -> float:
        return abs(held_out - trained)

    def _fitted(self, value: float, *rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return expit(rows[0] + value), np.ones(len(rows[0]))


class Slope(Calibration):
    """The factor on the log odds that would fit best."""

    compares_rows = True
    most_certain = 0.0  # one miss among them would decide it, and a sample may have none

    def on(self, data: Data) -> Metric:
        return self if data.n_classes == 2 else self.with_event(data, also_for_several=True)

    def overfitting(self, held_out: float, trained: float) -> float:
        return abs(1 - held_out / trained) if trained else 0.5

    def bias(self, held_out: HeldOut, value: float) -> float:
        """An intercept for each split makes a slope too steep, by one part in a split's rows."""
        squares, totals = (np.bincount(held_out.splits, held_out.truth.weights**k) for k in (2, 1))
        of_rows = value * float(np.nansum(ratio(squares, totals)) / totals.sum())
        if held_out.truth.data.groups is None:
            return of_rows
        # With a few groups in a split it also takes up their effects, which new groups will have.
        (pooled,) = self.pooled(held_out.truth, held_out.predictions, 0 * held_out.splits)
        return float(np.fmax(of_rows, value - pooled))

    def _fitted(self, value: float, *rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        x, y, weights, splits = rows
        fitted = _fitted_by_split(value * x, y, weights, splits)
        spread = weights * fitted * (1 - fitted)
        centres = ratio(np.bincount(splits, spread * x), np.bincount(splits, spread))
        return fitted, x - np.nan_to_num(centres)[splits]


def _fitted_by_split(
    offsets: np.ndarray, y: np.ndarray, weights: np.ndarray, splits: np.ndarray
) -> np.ndarray:
    """Return the probabilities from the intercepts that match each split's events."""

    def mean(values: np.ndarray) -> np.ndarray:
        return np.nan_to_num(ratio(np.bincount(splits, weights * values), mass))

    mass = np.bincount(splits, weights)
    rates = mean(y)
    shifts = logit(rates) - mean(offsets)  # infinite for a split of one class, which fits exactly
    for _ in range(MOST_STEPS):
        fitted = expit(offsets + shifts[splits])
        steps = np.nan_to_num(ratio(rates - mean(fitted), mean(fitted * (1 - fitted))))
        if np.abs(steps).max() < 1e-9:
            break
        shifts += np.arcsinh(steps)  # Newton's steps, damped where they are long
    return fitted


CALIBRATION = (
    Intercept("calibration_intercept", intercept, "probability", 0.0),
    Slope("calibration_slope", slope, "probability", 1.0),
)
