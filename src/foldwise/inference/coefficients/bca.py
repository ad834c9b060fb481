"""Efron's bias-corrected and accelerated bootstrap interval."""

import numpy as np
from scipy.special import ndtr, ndtri


def bca_bounds(
    estimate: float, draws: np.ndarray, without_each: np.ndarray, quantile: float
) -> tuple[float, float]:
    """Bound one statistic, given its bootstrap draws and its jackknife values. NaN is skipped.

    `quantile` is the normal one for the level, or a wider one.
    """
    draws, without_each = draws[~np.isnan(draws)], without_each[~np.isnan(without_each)]
    if len(draws) < 2:
        return np.nan, np.nan
    below = np.mean(draws < estimate) + np.mean(draws == estimate) / 2
    bias = ndtri(np.clip(below, 0.5 / len(draws), 1 - 0.5 / len(draws)))
    influence = without_each.mean() - without_each if len(without_each) else np.zeros(1)
    influence = influence / (np.linalg.norm(influence) or 1.0)
    shifted = bias + quantile * np.array([-1, 1])
    stretch = np.maximum(1 - np.sum(influence**3) / 6 * shifted, 1e-9)
    low, high = np.quantile(draws, ndtr(bias + shifted / stretch))
    return float(low), float(high)
