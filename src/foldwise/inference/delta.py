"""Average precision and calibration: a t interval from each row's pull on the score."""

import numpy as np

from foldwise.inference import log_t, wilson
from foldwise.inference.scale import LOGIT
from foldwise.inference.tested import Bounds, Tested
from foldwise.metrics.calibration import slope
from foldwise.metrics.metric import ratio


def bounds(tested: Tested, level: float) -> Bounds:
    """Bound a score on the logit scale if it lies between 0 and 1, and else on its own."""
    influence = tested.by_row
    deviations = influence.value - influence.without_each
    shows_spread = np.abs(deviations).max() > 1e-12
    if tested.scale is LOGIT and not (shows_spread and LOGIT.holds(influence.value)):
        return wilson.of_terms(influence, tested.inflation, level)
    low, high = tested.scale.around(influence.value, log_t.half_width(tested, deviations, level))
    bias = influence.value * _steepening(tested) if tested.metric.function is slope else 0.0
    return low - max(bias, 0), high - min(bias, 0)


def _steepening(tested: Tested) -> float:
    """An intercept for each split makes a slope too steep, by one part in a split's rows."""
    weights = tested.truth.weights
    squares, totals = np.bincount(tested.splits, weights**2), np.bincount(tested.splits, weights)
    return float(np.nansum(ratio(squares, totals)) / totals.sum())
