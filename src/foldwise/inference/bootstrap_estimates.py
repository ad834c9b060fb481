"""Estimates from bootstrap draws for the fit to all rows: .632+ and the optimism correction."""

from dataclasses import dataclass

import numpy as np

from foldwise.metrics import MeanLoss, Metric, Predictions, Truth
from foldwise.metrics.losses import squared
from foldwise.metrics.metric import BuiltIn, mean_of_defined

DRAWN = 0.632  # the share of distinct rows in a draw, as Efron and Tibshirani round it
SHUFFLES = 20


@dataclass(frozen=True)
class BootstrapEstimates:
    """Estimates of the score on new data. None where the metric has no such estimate."""

    out_of_bag: float
    point_632: float | None
    point_632_plus: float | None
    optimism_corrected: float | None
    optimism: float | None  # a draw's score on its own rows less that on all rows, on average

    @classmethod
    def of(
        cls,
        metric: Metric,
        out_of_bag: float,
        gaps: np.ndarray,
        truth: Truth,
        fitted: Predictions,
    ) -> "BootstrapEstimates":
        """Combine each draw's optimism, in `gaps`, with the predictions of the fit to all rows."""
        apparent = _score(metric, truth, fitted)
        optimism, blended = float(mean_of_defined(gaps)), np.nan
        if metric.best in ("low", "high"):
            sign = 1 if metric.best == "low" else -1
            scores = apparent, out_of_bag, no_information(metric, truth, fitted)
            blended = sign * point_632_plus(*(sign * each for each in scores))
        found = point_632(apparent, out_of_bag), blended, apparent - optimism, optimism
        return cls(out_of_bag, *(float(each) if np.isfinite(each) else None for each in found))


def point_632(apparent: float, out_of_bag: float) -> float:
    """Blend the training score with the out-of-bag one."""
    return (1 - DRAWN) * apparent + DRAWN * out_of_bag


def point_632_plus(apparent: float, out_of_bag: float, uninformed: float) -> float:
    """Blend errors, leaning on the out-of-bag one the more the model overfits."""
    capped = min(out_of_bag, uninformed)
    overfitting = (capped - apparent) / (uninformed - apparent) if capped > apparent else 0.0
    extra = DRAWN * (1 - DRAWN) * overfitting / (1 - (1 - DRAWN) * overfitting)
    return point_632(apparent, out_of_bag) + (capped - apparent) * extra


def no_information(metric: Metric, truth: Truth, fitted: Predictions) -> float:
    """Score every prediction against every outcome, without forming the pairs."""
    shares = truth.weights / truth.weights.sum()
    if not isinstance(metric, BuiltIn):
        rng = np.random.default_rng(0)
        orders = (rng.permutation(len(shares)) for _ in range(SHUFFLES))
        return float(np.mean([_score(metric, truth, fitted.take(order)) for order in orders]))
    if metric.needs == "ranking":
        return _score(metric, truth, fitted.take(np.zeros(len(shares), int)))
    if isinstance(metric, MeanLoss) and metric.needs == "value":
        y, guesses = truth.y - truth.data.centre, fitted.point[0] - truth.data.centre
        mean = (_mean_square if metric.function is squared else _mean_distance)(y, guesses, shares)
        return float(metric.from_mean(mean, metric.sums(truth, fitted)[0]))
    sums = sum(
        share * metric.sums(truth._replace(y=np.full(len(shares), label)), fitted)
        for label, share in enumerate(np.bincount(truth.y, shares))
    )
    return float(metric.finish(np.asarray(sums))[0])


def _score(metric: Metric, truth: Truth, predicted: Predictions) -> float:
    return float(metric.finish(metric.sums(truth, predicted))[0])


def _mean_square(y: np.ndarray, guesses: np.ndarray, shares: np.ndarray) -> float:
    centre = shares @ y
    return float(shares @ ((y - centre) ** 2 + (guesses - centre) ** 2))


def _mean_distance(y: np.ndarray, guesses: np.ndarray, shares: np.ndarray) -> float:
    order = np.argsort(y)
    below = np.searchsorted(y[order], guesses)
    mass, total = (np.r_[0, np.cumsum(each[order])] for each in (shares, shares * y))
    return float(shares @ (guesses * (2 * mass[below] - 1) + total[-1] - 2 * total[below]))
