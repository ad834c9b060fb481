"""Partial least squares from cross-products, after Dayal and MacGregor (1997).

Rounding can steer the later components, in ways that no condition number foretells. So each problem
is solved twice, once with added noise, and a solution counts only while the two agree.
"""

from collections.abc import Callable
from functools import lru_cache

import numpy as np

from foldwise.linalg.solve import CONDITION_LIMIT

NOISE = 1e-14  # some fifty roundings
AGREEMENT = 1e-8  # of the fitted values with and without it, beside the targets' spread


def pls_path(
    times_gram: Callable[[np.ndarray], np.ndarray],
    cross: np.ndarray,
    x_norms: np.ndarray,
    y_norms: np.ndarray,
    most: int,
    tol: float,
    max_iter: int,
) -> np.ndarray:
    """Solve b problems for 1 to `most` components: (b, most, t, p), NaN from the first in doubt.

    `times_gram` multiplies rows (b, 2, p) by X'X. `cross` (b, t, p) is Y'X, and the norms (b, p)
    and (b, t) are those of the centred columns.
    """
    count, t, p = cross.shape
    noise, x_norms, y_norms = _noise(most + t, p), x_norms[:, None], y_norms[..., None]
    cross = np.stack([cross, cross + noise[most:] * x_norms * y_norms], axis=1)
    weights, rotations, loadings = np.zeros((3, count, 2, most, p))
    effects, squares = np.zeros((count, 2, most, t)), np.zeros((count, 2, most))
    with np.errstate(all="ignore"):
        for k in range(most):
            earlier = weights[:, :, :k]
            cross -= cross @ earlier.mT @ earlier  # only rounding lies along these
            weight = _direction(cross, tol, max_iter)
            rotation = weight - weight @ loadings[:, :, :k].mT @ rotations[:, :, :k]
            product = times_gram(rotation[:, :, 0])[:, :, None]
            product[:, 1] += noise[k] * x_norms * _length(rotation[:, 1] * x_norms)
            square = rotation @ product.mT
            effect = cross @ rotation.mT / square
            cross -= effect * product
            weights[:, :, k], rotations[:, :, k] = weight[:, :, 0], rotation[:, :, 0]
            loadings[:, :, k], effects[:, :, k] = (product / square)[:, :, 0], effect[..., 0]
            squares[:, :, k] = square[:, :, 0, 0]
        slopes = np.cumsum(effects[..., None] * rotations[..., None, :], axis=2)
        gaps = _length((slopes[:, 0] - slopes[:, 1]) * x_norms[:, None]) / y_norms[:, None]
        # Past the rank of X, a component is nothing but rounding.
        strengths = squares[:, 0] / np.vecdot(rotations[:, 0], rotations[:, 0])
        is_sure = strengths * CONDITION_LIMIT > np.vecdot(x_norms, x_norms)
        is_sure &= gaps.max(axis=(2, 3)) < AGREEMENT
    return np.where(np.logical_and.accumulate(is_sure, 1)[..., None, None], slopes[:, 0], np.nan)


@lru_cache(1)
def _noise(rows: int, columns: int) -> np.ndarray:
    return NOISE * np.random.default_rng(0).uniform(-1, 1, (rows, columns))


def _length(rows: np.ndarray) -> np.ndarray:
    return np.sqrt(np.vecdot(rows, rows))[..., None]


def _direction(cross: np.ndarray, tol: float, max_iter: int) -> np.ndarray:
    """Return the next weights (..., 1, p), by a power method that starts and stops as NIPALS does.

    They are NaN if it runs out of steps.
    """
    weight = cross[..., :1, :] / _length(cross[..., :1, :])
    if cross.shape[-2] == 1:
        return weight
    is_moving = np.ones((*weight.shape[:-1], 1), bool)
    for _ in range(max_iter - 2):
        step = weight @ cross.mT @ cross
        step = np.where(is_moving, step / _length(step), weight)
        is_moving &= _length(step - weight) ** 2 >= tol
        weight = step
        if not is_moving.any():
            break
    return np.where(is_moving, np.nan, weight)
