"""Restricted cubic splines, with the knots and the scale of Harrell's `rcs`."""

import numpy as np

KNOTS, FEWEST_KNOTS = 4, 3
HEAP = 0.05  # the share of rows at one value that makes a heap
FEW_ROWS = 100  # below this, the outer knots are the fifth values from the ends


def knots_of(values: np.ndarray, count: int) -> np.ndarray:
    """Place up to `count` knots at quantiles. There are none where too few would differ."""
    values = np.sort(values[~np.isnan(values)])
    distinct, times = np.unique_counts(values)
    if len(distinct) <= count + 2:
        knots = distinct[1:-1]
    else:
        # A heap at an end, such as the zeros of an amount, gets a knot beside it.
        is_heap = times >= HEAP * len(values)
        low, high = is_heap[[0, -1]] & ~is_heap[1:-1].any()
        beside = distinct[[1, -2]][[low, high]]
        kept = ((values > distinct[1]) | ~low) & ((values < distinct[-2]) | ~high)
        outer = 0.1 if count == 3 else 0.05 if count < 7 else 0.025
        inner = _quantiles(values[kept], count - len(beside), outer)
        if 5 <= kept.sum() < FEW_ROWS and len(inner) > 1:
            ends = values[kept][[4, -5]]
            inner[[0, count - len(beside) - 1]] = np.where([low, high], inner[[0, -1]], ends)
        knots = np.unique(np.r_[beside, inner])
    return knots if len(knots) >= FEWEST_KNOTS else knots[:0]


def _quantiles(values: np.ndarray, count: int, outer: float) -> np.ndarray:
    if count < FEWEST_KNOTS:
        return np.quantile(values, [0.5, 1 - outer][:count])
    knots = np.quantile(values, np.linspace(outer, 1 - outer, count))
    if len(np.unique(knots)) < FEWEST_KNOTS:  # ties hide the others, so look twice as closely
        return np.quantile(values, np.linspace(outer, 1 - outer, 2 * count))
    return knots


def bend_knots(knots: np.ndarray) -> np.ndarray:
    """List for each term beyond the straight one its own knot, the first, and the last two."""
    return np.array([[own, knots[0], *knots[-2:]] for own in knots[:-2]]).reshape(-1, 4)


def bends(values: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """Return the terms (m, q) of `bend_knots` (q, 4), each at its own column of `values`."""
    own, first, before, last = knots.T

    def cubed(knot: np.ndarray) -> np.ndarray:
        past = np.maximum(np.minimum(values, last) - knot, 0)
        return past * past * past

    within = cubed(own) - cubed(before) * (last - own) / (last - before)
    # Past the last knot the cubes cancel to a line, which would lose digits far out.
    beyond = 3 * (last - own) * (before - own) * np.maximum(values - last, 0)
    return (within + beyond) / (last - first) ** 2
