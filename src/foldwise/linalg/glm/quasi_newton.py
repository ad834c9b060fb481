"""Limited-memory BFGS for many fits at once, from a good guess at their Hessians."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import blas, lapack

from foldwise.linalg.glm.newton import SETTLED, Objective

# Applies the inverse Hessians of the fits at some positions to their gradients.
Inverse = Callable[[np.ndarray, np.ndarray], np.ndarray]

MEMORY = 8


def inverse_of(hessians: np.ndarray) -> Inverse:
    """Factor `hessians` (b, d, d) in place. One that is not positive definite gives NaN."""
    factors = [
        lapack.dpotrf(each.T, lower=True, clean=False, overwrite_a=True) for each in hessians
    ]

    def apply(fits: np.ndarray, gradients: np.ndarray) -> np.ndarray:
        steps = np.empty_like(gradients)
        for index, fit in enumerate(fits):
            factor, failed = factors[fit]
            half = blas.dtrsv(factor, gradients[index], lower=True)
            steps[index] = np.nan if failed else blas.dtrsv(factor, half, lower=True, trans=1)
        return steps

    return apply


def diagonal_inverse(diagonals: np.ndarray) -> Inverse:
    """Use only each fit's diagonal (b, d)."""
    return lambda fits, gradients: gradients / diagonals[fits]


def quasi_newton(
    objective: Objective,
    start: np.ndarray,
    inverse: Inverse,
    accuracy: float,
    most_steps: int,
    is_rough: bool = False,
) -> tuple[np.ndarray, np.ndarray, int]:
    """Return the last iterates (b, d), which have a decrement below `accuracy`, and the steps.

    `is_rough`: `inverse` has only the right shape, so its size is learnt from the steps.
    """
    reached, converged = start.copy(), np.zeros(len(start), bool)
    going, at, gradient = np.arange(len(start)), start, objective.gradient(start)
    allowed, extents = accuracy**2 * objective.weights.sum(axis=1), objective.loss.extents
    history: list[tuple[np.ndarray, ...]] = []
    size = np.ones((len(start), 1))
    for steps in range(most_steps):
        step, shares = -gradient, []
        for moved, change, reciprocal in reversed(history):
            shares.append(reciprocal * np.vecdot(moved, step)[:, None])
            step -= shares[-1] * change
        step = inverse(going, step) * size
        for moved, change, reciprocal in history:
            step += (shares.pop() - reciprocal * np.vecdot(change, step)[:, None]) * moved
        descent = -np.vecdot(gradient, step)
        reach = np.abs(step * extents).max(axis=1)
        more = (descent > allowed) | (reach > min(SETTLED, 1e3 * accuracy))
        if not more.all():
            sound = np.isfinite(descent)
            reached[going[sound]], converged[going] = (at + step)[sound], sound & ~more
            if not more.any():
                return reached, converged, steps
            going, at, gradient, step, descent, allowed, size = (
                each[more] for each in (going, at, gradient, step, descent, allowed, size)
            )
            objective = objective.take(more)
            history = [tuple(each[more] for each in past) for past in history]
        previous, gradient = gradient, objective.descend(at, step, descent)
        at, change = at + step, gradient - previous
        curvature = np.vecdot(step, change)[:, None]
        history = [
            *history[1 - MEMORY :],
            (step, change, np.where(curvature > 0, 1 / curvature, 0)),
        ]
        if is_rough:
            size = curvature / np.vecdot(change, inverse(going, change))[:, None]
    reached[going] = at
    return reached, converged, most_steps
