"""The variance and interval of a built-in metric on predictions that are taken as fixed."""

import numpy as np

from foldwise.inference.choose import interval_of
from foldwise.inference.group_jackknife import variance_of
from foldwise.inference.interval import Interval
from foldwise.inference.tested import NoInterval, Tested, score_of
from foldwise.inference.time_blocks import blocks_of
from foldwise.metrics import Metric, Predictions, Truth
from foldwise.metrics.losses import RootMeanLoss
from foldwise.metrics.metric import BuiltIn


def tested_on(
    metric: Metric,
    truth: Truth,
    predicted: Predictions,
    rows: np.ndarray | None = None,
    splits: np.ndarray | None = None,
    inflation: float = 1.0,
) -> Tested:
    """Gather one model's predictions for `rows` of `truth.data`, by default all of them in order.

    The rows' weights, groups and times count. `splits` says which fit made each prediction.
    """
    rows = np.arange(len(truth.y)) if rows is None else rows
    splits = np.zeros(len(rows), np.intp) if splits is None else splits.astype(np.intp)
    return Tested(metric, rows, splits, truth, predicted, inflation)


def fixed_interval(tested: Tested, level: float, target: str | None = None) -> Interval | None:
    """Return the interval by the rule that suits the metric and rows, or note why there is none."""
    return interval_of(tested, level, target=target)


def fixed_variance(tested: Tested) -> float:
    """Return the variance of the score, inflation included; NaN where it can't be estimated."""
    if not (isinstance(tested.metric, BuiltIn) and np.isfinite(tested.score)):
        return np.nan
    try:
        units = tested.groups if tested.times is None else blocks_of(tested)
        if units is None:
            variance = float(np.sum(tested.by_row.deviations**2))
        else:
            variance = variance_of(tested.influence(units).without_each)
    except NoInterval:
        return np.nan
    return tested.inflation * variance * _slope(tested) ** 2


def pulls_of(tested: Tested, units: np.ndarray | None = None) -> np.ndarray:
    """Return how far each prediction, or each of `units`, pulls the score; NaN if unknown.

    Pulls add up to zero. The squares of those of independent units add up to about the variance.
    """
    units = np.arange(len(tested.rows)) if units is None else units
    pulls = np.bincount(units, tested.truth.weights)
    try:
        if isinstance(tested.metric, BuiltIn) and np.isfinite(tested.score):
            pulls[pulls > 0] = tested.influence(units).pulls.mean(axis=0) * _slope(tested)
            return pulls
    except NoInterval:
        pass
    return pulls * np.nan


def _slope(tested: Tested) -> float:
    """Return the derivative of the score by the value."""
    if isinstance(tested.metric, RootMeanLoss):
        return 0.5 / tested.score if tested.score else 0.0
    return float(score_of(tested.metric, 1.0) - score_of(tested.metric, 0.0))
