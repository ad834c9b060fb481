"""The mean of estimates whose true values differ, as in a random-effects meta-analysis."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import stdtrit

GRID = np.r_[0, np.geomspace(1e-8, 1, 120)]  # shares of the largest variance that is tried


class RandomEffects(NamedTuple):
    """A weighted mean of estimates, and how far their true values lie from it."""

    mean: float
    error: float
    tau: float  # the standard deviation of the true values
    i2: float  # the share of a typical estimate's variance that is not chance
    weights: np.ndarray  # these add up to one

    def reach(self, level: float) -> float:
        """Return the half-width of the mean's interval."""
        return float(stdtrit(len(self.weights) - 1, (1 + level) / 2) * self.error)


def random_effects(values: np.ndarray, errors: np.ndarray) -> RandomEffects:
    """Pool two or more independent estimates, given their standard errors.

    The variance between them is by restricted maximum likelihood. The mean's standard error is
    Hartung and Knapp's, but never below the usual one: theirs is too small where estimates agree.
    """
    unit = float(np.median(errors))  # so that no square overflows
    values, variances, count = values / unit, (errors / unit) ** 2, len(values)
    between = _variance_between(values - values.mean(), variances)
    precisions = 1 / (variances + between)
    weights = precisions / precisions.sum()
    mean = weights @ values
    dispersion = max(1, precisions @ (values - mean) ** 2 / (count - 1))
    alone = 1 / variances
    excess = between * (alone @ (1 - alone / alone.sum())) / (count - 1)
    error, tau = np.sqrt([dispersion / precisions.sum(), between]) * unit
    return RandomEffects(
        float(mean * unit), float(error), float(tau), float(excess / (1 + excess)), weights
    )


def _variance_between(values: np.ndarray, variances: np.ndarray) -> float:
    """Find the best point of a grid, since there may be two peaks, and then the peak beside it."""

    def gradient(between: float) -> float:
        precisions = 1 / (variances + between)
        weights = precisions / precisions.sum()
        residuals = precisions * (values - weights @ values)
        return float(residuals @ residuals - precisions @ (1 - weights))

    grid = GRID * 2 * np.ptp(values) ** 2
    precisions = 1 / (variances + grid[:, None])
    totals = precisions.sum(axis=1)
    squares = (precisions * (values - (precisions @ values / totals)[:, None]) ** 2).sum(axis=1)
    best = int(np.argmin(squares + np.log(totals) - np.log(precisions).sum(axis=1)))
    low, high = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
    if not gradient(low) > 0 > gradient(high):
        return float(grid[best])
    return float(brentq(gradient, low, high, xtol=1e-12 * high))
