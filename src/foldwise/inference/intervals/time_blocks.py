"""Rows in time: a jackknife over blocks of time that outlast the dependence between rows."""

import numpy as np

from foldwise.inference.intervals import group_jackknife
from foldwise.inference.tested import Bounds, Tested

FEWEST_BLOCKS = 5
MEMORIES_IN_A_BLOCK = 10


def blocks_of(tested: Tested) -> np.ndarray:
    """Give each prediction a block of consecutive times; fewer blocks the longer the memory."""
    assert tested.times is not None
    counted = np.cumsum(np.bincount(tested.times, tested.truth.weights) > 0)
    times, length = np.maximum(counted[tested.times] - 1, 0), int(counted[-1])
    gradients = tested.influence(times).gradients.mean(axis=0)
    most = min(length / (MEMORIES_IN_A_BLOCK * _memory(gradients)), 2 * length ** (1 / 3))
    return times * min(length, max(FEWEST_BLOCKS, int(most))) // length


def _memory(series: np.ndarray) -> float:
    """Estimate how many neighbouring values are worth one, from the first autocorrelation."""
    if not (largest := np.abs(series).max()) > 0:
        return 1.0
    series = series / largest
    correlation = np.clip(series[1:] @ series[:-1] / (series @ series), 0, 0.99)
    return float((1 + correlation) / (1 - correlation))


def bounds(tested: Tested, level: float) -> Bounds:
    """Bound the value. Groups can span blocks, so the interval also takes in theirs."""
    low, high = group_jackknife.over(tested, blocks_of(tested), level)
    if tested.groups is None:
        return low, high
    least, most = group_jackknife.bounds(tested, level)
    return min(low, least), max(high, most)
