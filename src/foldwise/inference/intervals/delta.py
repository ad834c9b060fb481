"""Average precision and calibration: a t interval from each row's influence on the score."""

import numpy as np

from foldwise.inference.intervals import log_t, wilson
from foldwise.inference.tested import Bounds, Tested
from foldwise.metrics.scale import LOGIT


def bounds(tested: Tested, level: float) -> Bounds:
    """Bound a score on the logit scale if it lies between 0 and 1, and else on its own."""
    influence = tested.by_row
    deviations = influence.value - influence.without_each
    shows_spread = np.abs(deviations).max() > 1e-12
    if tested.scale is LOGIT and not (shows_spread and LOGIT.holds(influence.value)):
        return wilson.of_terms(influence, tested.inflation, level)
    low, high = tested.scale.around(influence.value, log_t.half_width(tested, deviations, level))
    bias = tested.metric.bias(tested.held_out, influence.value)
    return low - max(bias, 0), high - min(bias, 0)
