"""A mean of non-negative losses: a t interval on the log scale."""

import numpy as np
from scipy.special import stdtrit

from foldwise.inference.evidence import Evidence


def t_quantile(deviations: np.ndarray, level: float) -> float:
    """Return the t quantile, with fewer degrees of freedom the heavier the deviations' tails."""
    n, largest = len(deviations), np.abs(deviations).max()
    squares = (deviations / largest) ** 2 if largest else np.ones(n)
    kurtosis = np.mean(squares**2) / np.mean(squares) ** 2
    freedom = min(n - 1, 2 * n / max(kurtosis - 1, 1e-12))
    return float(stdtrit(freedom, (1 + level) / 2))


def around(mean: float, relative_half_width: float) -> tuple[float, float]:
    """Return the ends of an interval that is symmetric on the log scale."""
    factor = float(np.exp(min(relative_half_width, 700)))
    return mean / factor, mean * factor


def bounds(evidence: Evidence, level: float) -> tuple[float, float]:
    """Bound the mean loss."""
    _, losses, weights = of_rows = evidence.row_losses
    if not (mean := of_rows.mean):
        return 0.0, 0.0
    deviations = weights / weights.mean() * (losses / mean - 1)
    error = deviations.std(ddof=1) * np.sqrt(evidence.inflation / len(losses))
    return around(mean, t_quantile(deviations, level) * error)
