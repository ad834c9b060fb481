"""Sums and ratios that pass over what is undefined."""

from typing import Any

import numpy as np


def rows_by_label(labels: np.ndarray) -> list[np.ndarray]:
    """List the positions of each distinct label, in the labels' sorted order."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)


def ratio(top: Any, bottom: Any) -> np.ndarray:
    """Divide, giving NaN where there is nothing to divide by."""
    return top / np.where(bottom > 0, bottom, np.nan)


def mean_of_defined(values: np.ndarray) -> np.ndarray:
    """Average over the last axis, passing over NaN."""
    return ratio(np.nansum(values, axis=-1), (~np.isnan(values)).sum(axis=-1))


def effective_rows(weights: np.ndarray) -> float:
    """Count the equally weighted rows that would tell as much (Kish)."""
    shares = weights / weights.max()
    return float(shares.sum() ** 2 / (shares @ shares))
