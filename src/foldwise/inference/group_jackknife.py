"""Rows in groups: a jackknife over the groups, on the log scale."""

import numpy as np

from foldwise.inference.evidence import MOST_INFLATION, Evidence
from foldwise.inference.log_t import around, t_quantile
from foldwise.inference.wilson import wilson


def bounds(evidence: Evidence, level: float) -> tuple[float, float]:
    """Bound the mean loss, with each group as one unit."""
    rows, losses, weights = evidence.row_losses
    assert evidence.truth.data.groups is not None
    groups = np.unique_inverse(evidence.truth.data.groups[rows])[1]
    totals, masses = np.bincount(groups, weights * losses), np.bincount(groups, weights)
    count, mean = len(totals), evidence.row_losses.mean
    without = (totals.sum() - totals) / (masses.sum() - masses)
    if evidence.is_zero_one and not 0 < without.min() <= without.max() < 1:
        return wilson(mean, count / MOST_INFLATION, level)  # too few errors for logarithms
    if not mean:
        return 0.0, 0.0
    logs = np.log(without) if without.min() > 0 else without / mean
    deviations = logs - logs.mean()
    error = np.sqrt(MOST_INFLATION * (count - 1) * np.mean(deviations**2))
    low, high = around(mean, t_quantile(deviations, level) * error)
    return low, min(high, 1.0) if evidence.is_zero_one else high
