"""Holm's allowance for several tests, as factors that serve p-values and intervals alike."""

from collections.abc import Sequence

import numpy as np


def holm_factors(p_values: Sequence[float]) -> np.ndarray:
    """Return what to multiply each p-value by, so that the chance of any false alarm is bounded.

    An interval whose chance of missing is divided by the factor agrees with the adjusted p-value.
    """
    order = np.argsort(p_values, kind="stable")
    rising, remaining = np.array(p_values, float)[order], np.arange(len(order), 0, -1.0)
    adjusted = np.maximum.accumulate(rising * remaining)
    return np.divide(adjusted, rising, out=remaining, where=rising > 0)[np.argsort(order)]
