"""The factor on the variance of a cross-validated score. These are heuristics, without proof.

Held-out losses are correlated through the fitted model, more so the more it overfits.
"""

import numpy as np

from foldwise.inference.bootstrap_estimates import no_information
from foldwise.inference.evidence import MOST_INFLATION, Evidence
from foldwise.inference.tested import NoInterval, value_of
from foldwise.metrics import MeanLoss
from foldwise.metrics.calibration import Calibration, intercept
from foldwise.metrics.metric import BuiltIn

ROWS_FOR_CHANCE = 5000  # enough to tell how a classifier would score without information


def inflation_of(evidence: Evidence) -> float:
    """Return the factor: from groups, from tuning, or from the gap to the training score."""
    metric, data = evidence.metric, evidence.truth.data
    if data.groups is not None:
        count = int(np.count_nonzero(np.bincount(data.groups)))
        return MOST_INFLATION * (count + 1) / max(count - 1, 1)
    if evidence.is_tuned or not isinstance(metric, BuiltIn):
        return MOST_INFLATION
    held_out, trained = value_of(metric, evidence.score), evidence.train_value
    if not np.isfinite(trained):
        return MOST_INFLATION
    if metric.function is intercept:
        extra = 2 * abs(held_out - trained)
    elif isinstance(metric, Calibration):
        extra = 2 * abs(1 - held_out / trained) if trained else 1.0
    else:
        loss, gap = held_out, held_out - trained
        if not isinstance(metric, MeanLoss):
            loss, gap = 1 - held_out, -gap
        extra = 2 * gap / loss if loss > 0 else 0.0
        if data.classes is not None and 0 < extra < 1:
            extra = _for_a_weak_classifier(evidence, gap, extra)
    return float(np.clip(1 + extra, 1, MOST_INFLATION))


def _for_a_weak_classifier(evidence: Evidence, gap: float, extra: float) -> float:
    """Raise `extra` to the share of the training gain that is overfitting, if that is visible.

    Without a signal, all the spread of a classifier's losses comes from its own noise.
    """
    counted = np.flatnonzero(evidence.truth.weights)
    some = counted[:: len(counted) // ROWS_FOR_CHANCE + 1]
    chance = no_information(
        evidence.metric, evidence.truth.take(some), evidence.predictions.take(some)
    )
    gain = abs(value_of(evidence.metric, chance) - evidence.train_value)
    if not gap > extra * gain:
        return extra
    try:
        variance = np.sum(evidence.by_row.deviations**2)
    except NoInterval:
        return extra
    return max(extra, min(gap / max(gain, gap), gap**2 / max(gap**2, variance)))
