"""The factor on the variance of a cross-validated score. These are heuristics, without proof.

Held-out losses are correlated through the fitted model, more so the more it overfits.
"""

import numpy as np

from foldwise.inference.intervals.evidence import MOST_INFLATION, Evidence
from foldwise.inference.tested import NoInterval

ROWS_FOR_CHANCE = 5000  # enough to tell how a classifier would score without information


def inflation_of(evidence: Evidence) -> float:
    """Return the factor: from the gap to the training score, from few groups and from tuning."""
    # On all rows, tuning may choose a model that is unlike those of the splits.
    least = MOST_INFLATION if evidence.is_tuned else 1.0
    return max(least, _from_overfitting(evidence) * evidence.for_few_groups)


def _from_overfitting(evidence: Evidence) -> float:
    metric = evidence.metric
    if metric.rule is None:
        return MOST_INFLATION
    held_out, trained = metric.value_of(evidence.score), evidence.train_value
    if not np.isfinite(trained):
        return MOST_INFLATION
    extra = 2 * metric.overfitting(held_out, trained)
    if metric.varies_by_the_fit_alone and 0 < extra < 1:
        extra = _for_a_weak_classifier(evidence, abs(held_out - trained), extra)
    return float(np.clip(1 + extra, 1, MOST_INFLATION))


def _for_a_weak_classifier(evidence: Evidence, gap: float, extra: float) -> float:
    """Raise `extra` to the share of the training gain that is overfitting, if that is visible.

    Without a signal, all the spread of a classifier's losses comes from its own noise.
    """
    counted = np.flatnonzero(evidence.truth.weights)
    some = evidence.held_out.take(counted[:: len(counted) // ROWS_FOR_CHANCE + 1])
    chance = evidence.metric.no_information(some.truth, some.predictions)
    gain = abs(evidence.metric.value_of(chance) - evidence.train_value)
    if not gap > extra * gain:
        return extra
    try:
        variance = np.sum(evidence.by_row.deviations**2)
    except NoInterval:
        return extra
    return max(extra, min(gap / max(gain, gap), gap**2 / max(gap**2, variance)))
