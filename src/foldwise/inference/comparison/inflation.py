"""The factor on the variance of a difference between two cross-validated scores.

The rows' spread counts the fits' own noise once. It enters twice, since each row also trains the
models that test the others. So the factor is one plus the share of the spread that is such noise.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from foldwise.metrics import Metric
from foldwise.metrics.scale import LOGIT

LEAST = 1.5  # the share is only estimated, and close rivals differ by little but their noise
MOST = 2.0
MOST_FOR_COUNTS = 3.0  # AUC without a signal gave up to 8% of false alarms at 2


class Fitted(NamedTuple):
    """A metric's value on held-out rows, and on the rows that the models were `trained` on."""

    held_out: float
    trained: float


def inflation_of_pair(metric: Metric, pair: Sequence[Fitted], baseline: float) -> float:
    """Estimate the factor from overfitting, given the value without predictors.

    Noise rules where overfitting is much of the loss, as for a full tree, or much of what the
    models gain on their training rows, as for any model without a signal.
    """
    if metric.perfect is None:
        return MOST
    perfect = metric.value_of(metric.perfect)
    held_out, trained = np.abs(np.array(pair) - perfect).T
    overfitting, gain = np.maximum(held_out - trained, 0), abs(baseline - perfect) - trained.min()
    if not np.isfinite(overfitting).all():
        return MOST
    of_loss = np.divide(overfitting, held_out, out=np.zeros(len(pair)), where=held_out > 0).max()
    of_gain = overfitting.max() / gain if gain > 0 else 1.0
    factor = float(np.clip(1 + of_loss + of_gain, LEAST, MOST))
    if metric.scale is LOGIT:  # counts of labels and ranks score a faint pattern as a strong one
        return max(factor, min(1 + 2 * float(of_gain), MOST_FOR_COUNTS))
    return factor
