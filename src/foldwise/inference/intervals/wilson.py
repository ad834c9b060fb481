"""Shares of rows: Wilson's interval, on a sample size that allows for the shared model."""

import numpy as np
from scipy.special import ndtri

from foldwise.inference.tested import Bounds, Tested
from foldwise.metrics.arithmetic import ratio
from foldwise.metrics.influence import Influence


def wilson(share: float, size: float, level: float) -> Bounds:
    """Bound a proportion."""
    shift = float(ndtri((1 + level) / 2)) ** 2 / size
    half_width = (shift * max(share * (1 - share), 0) + shift**2 / 4) ** 0.5
    low, high = ((share + shift / 2 + sign * half_width) / (1 + shift) for sign in (-1, 1))
    return max(0.0, min(low, share)), min(1.0, max(high, share))


def of_terms(influence: Influence, inflation: float, level: float) -> Bounds:
    """Bound an average of shares, by combining each one's distance to its own bounds.

    This also serves any score between 0 and 1 whose spread the rows don't show.
    """
    shares, gradients = influence.values, influence.gradients
    errors = np.linalg.norm(gradients, axis=1)
    varies = errors > 1e-12
    # Where heavy rows are more often wrong, the sample is smaller than its weights say.
    sizes = np.fmin(influence.sizes, ratio(shares * (1 - shares), varies * errors**2)) / inflation
    ends = np.array([wilson(*each, level) for each in zip(shares, sizes, strict=True)])
    distances = np.abs(ends - shares[:, None])
    correlated = (distances[varies] / errors[varies, None]).T @ gradients[varies]
    below, above = np.sqrt((correlated**2).sum(axis=1) + (distances[~varies] ** 2).sum(axis=0))
    return influence.value - below / len(shares), influence.value + above / len(shares)


def bounds(tested: Tested, level: float) -> Bounds:
    """Bound a metric of labels."""
    return of_terms(tested.by_row, tested.inflation, level)
