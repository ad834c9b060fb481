"""Average precision and calibration: a t interval from each row's pull on the score."""

import numpy as np

from foldwise.inference import log_t, wilson
from foldwise.inference.scale import LOGIT
from foldwise.inference.tested import Bounds, Tested


def bounds(tested: Tested, level: float) -> Bounds:
    """Bound a score on the logit scale if it lies between 0 and 1, and else on its own."""
    influence = tested.by_row
    shows_spread = np.abs(influence.deviations).max() > 1e-12
    if tested.scale is LOGIT and not (shows_spread and LOGIT.holds(influence.value)):
        return wilson.of_terms(influence, tested.inflation, level)
    return tested.scale.around(influence.value, log_t.half_width(tested, level))
