"""AUC: DeLong's variance on the logit scale, with Welch's degrees of freedom."""

import numpy as np
from scipy.special import stdtrit

from foldwise.inference.intervals import wilson
from foldwise.inference.tested import Bounds, Tested
from foldwise.metrics.scale import LOGIT


def bounds(tested: Tested, level: float) -> Bounds:
    """Bound the AUC."""
    influence = tested.by_row
    squares = influence.deviations**2
    if not (LOGIT.holds(influence.value) and squares.sum() > 1e-24):
        return wilson.of_terms(influence, tested.inflation, level)
    rows = np.flatnonzero(np.bincount(tested.rows, tested.truth.weights))
    classes, positives = tested.data.y[rows], tested.data.outcome.positives
    sides = classes if len(positives) > 1 else 1 * (classes == positives[0])
    variances, counts = np.bincount(sides, squares), np.bincount(sides)
    freedom = variances.sum() ** 2 / np.sum(variances**2 / np.maximum(counts - 1, 1))
    error = np.sqrt(tested.inflation * variances.sum()) * LOGIT.slope(influence.value)
    return LOGIT.around(influence.value, stdtrit(freedom, (1 + level) / 2) * error)
