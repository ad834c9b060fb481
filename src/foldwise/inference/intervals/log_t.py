"""A mean of non-negative losses: a t interval on the log scale."""

import numpy as np
from scipy.special import stdtrit

from foldwise.inference.intervals.wilson import wilson
from foldwise.inference.tested import Bounds, NoInterval, Tested
from foldwise.metrics.influence import Influence
from foldwise.metrics.scale import LOG

NO_LOSS = 1e-12  # of the worst possible; certain and right predictions are clipped to about this


def t_quantile(deviations: np.ndarray, level: float) -> float:
    """Return the t quantile, with fewer degrees of freedom the heavier the deviations' tails."""
    n, largest = len(deviations), np.abs(deviations).max()
    squares = (deviations / largest) ** 2 if largest else np.ones(n)
    kurtosis = np.mean(squares**2) / np.mean(squares) ** 2
    freedom = min(n - 1, 2 * n / max(kurtosis - 1, 1e-12))
    return float(stdtrit(freedom, (1 + level) / 2))


def without_losses(tested: Tested, influence: Influence, level: float) -> Bounds | None:
    """Bound a mean of losses that are all zero, by the chance of a row with the worst loss."""
    if np.isinf(tested.worst):
        return None if influence.value else (0.0, 0.0)
    if influence.value > NO_LOSS * tested.worst:
        return None
    return 0.0, tested.worst * wilson(0, influence.sizes[0] / tested.inflation, level)[1]


def half_width(tested: Tested, deviations: np.ndarray, level: float) -> float:
    """Return the half width on the metric's scale, for independent rows."""
    deviations = deviations * tested.scale.slope(tested.by_row.value)
    if not np.isfinite(deviations).all():
        raise NoInterval("it rests on a single row")
    error = np.sqrt(tested.inflated(deviations @ deviations, tested.by_row))
    return float(t_quantile(deviations, level) * error)


def bounds(tested: Tested, level: float) -> Bounds:
    """Bound the mean loss."""
    certain = without_losses(tested, tested.by_row, level)
    return certain or LOG.around(
        tested.by_row.value, half_width(tested, tested.by_row.deviations, level)
    )
