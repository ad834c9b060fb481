"""Newton's method for any loss with an L2 penalty or none, many fits at once."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from foldwise.linalg.glm.logistic import Binomial
from foldwise.linalg.glm.loss import Loss

MOST_STEPS = 40
MOST_HALVINGS = 30
# A step is kept if the slope at its end is at most this share of the descent at its start.
OVERSHOOT = 0.5
# Curvature below this share of a column's sum of squares means separation or redundant columns.
FLATTEST = 1e-8
FAINT_RIDGE = 10 * FLATTEST  # on scaled columns; it settles redundant ones, and those that run off
SETTLED = 0.05  # under separation, every step moves some linear predictor by about one


class Objective(NamedTuple):
    """b penalised fits: each minimises its weighted loss + `ridge` · β² / 2."""

    loss: Loss
    weights: np.ndarray  # (b, n)
    ridge: np.ndarray  # (b, d)

    def take(self, fits: np.ndarray) -> "Objective":
        """Keep some of the fits."""
        return Objective(self.loss, self.weights[fits], self.ridge[fits])

    def gradient(self, coefficients: np.ndarray) -> np.ndarray:
        """Return the gradients (b, d)."""
        return self.loss.gradient(coefficients, self.weights) + self.ridge * coefficients

    def hessian(self, coefficients: np.ndarray) -> np.ndarray:
        """Return the Hessians (b, d, d)."""
        linear = self.loss.linear(coefficients)
        return add_to_diagonals(self.loss.hessian(linear, self.weights), self.ridge)

    def descend(
        self, coefficients: np.ndarray, step: np.ndarray, descent: np.ndarray
    ) -> np.ndarray:
        """Shorten `step` in place where it overshoots, and return the gradients at its end.

        `descent` is minus the slope along the step. Slopes need no logarithms, as values would,
        and keep their digits close to the optimum.
        """
        gradient = self.gradient(coefficients + step)
        for _ in range(MOST_HALVINGS):
            slope = np.vecdot(gradient, step)
            if not (far := slope > OVERSHOOT * descent).any():
                break
            share = np.where(far, np.clip(descent / (descent + slope), 0.1, 0.7), 1)
            step *= share[:, None]
            descent = descent * share
            gradient[far] = self.take(far).gradient(coefficients[far] + step[far])
        return gradient


def add_to_diagonals(matrices: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Add `values` (b, d) to the diagonals of `matrices` (b, d, d), in place."""
    np.einsum("...ii->...i", matrices)[...] += values
    return matrices


def newton(
    objective: Objective, start: np.ndarray, accuracy: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the optima (b, d), NaN where there is no clear one, and the last Hessians.

    `accuracy` bounds the Newton decrement of the mean loss at the answer.
    """
    loss, (count, size) = objective.loss, start.shape
    optima, hessians = np.full((count, size), np.nan), np.empty((count, size, size))
    going, at, left = np.arange(count), start, objective
    allowed, gradient = accuracy**2 * objective.weights.sum(axis=1), objective.gradient(start)
    for _ in range(MOST_STEPS):
        hessian = left.hessian(at)
        step = _solve(hessian, -gradient)
        descent, reach = -np.vecdot(gradient, step), np.abs(step) @ loss.extents
        # A step multiplies the decrement by less than the most that it moves a linear predictor.
        more = (descent * reach**2 > allowed) | (reach > SETTLED)
        if not more.all():
            optima[going], hessians[going] = at + step, hessian
            if not more.any():
                break
            going, at, step, descent, allowed = (
                each[more] for each in (going, at, step, descent, allowed)
            )
            left = left.take(more)
        gradient = left.descend(at, step, descent)
        at = at + step
    else:
        optima[going], hessians[going] = np.nan, np.nan
    optima[is_flat(objective, hessians)] = np.nan
    return optima, hessians


def is_flat(objective: Objective, hessians: np.ndarray) -> np.ndarray:
    """Find the fits with a direction in which rounding, or a solver's whim, sets the answer."""
    loss, weights, ridge = objective
    flat = np.zeros(len(hessians), bool)
    held = ridge >= FLATTEST * weights.sum(axis=1)[:, None] * loss.extents**2
    held[:, loss.width - 1 :: loss.width] = True  # one column alone can't be redundant
    if len(unsure := np.flatnonzero(~held.all(axis=1))):
        floors = FLATTEST * np.tile(loss.sums_of_squares(weights[unsure]), loss.outputs)
        lowered = add_to_diagonals(hessians[unsure], -floors)
        flat[unsure] = [lapack.dpotrf(each.T, overwrite_a=True)[1] != 0 for each in lowered]
    return flat


def _solve(matrices: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Solve positive definite systems; NaN for any other."""
    solutions = np.empty_like(right)
    for index, matrix in enumerate(matrices):
        _, solution, failed = lapack.dposv(matrix.T, right[index], lower=True)
        solutions[index] = np.nan if failed else solution
    return solutions


def fit_logistic(
    design: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray | None = None,
    offset: np.ndarray | None = None,
    ridge: np.ndarray | float = 0.0,
    start: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Fit log odds of `offset + design @ coefficients` to `y`, which is 0 or 1.

    Returns the coefficients and the Hessian of the penalised negative log-likelihood. The
    coefficients are NaN if the classes are separated or a column is redundant.

    >>> odds, _ = fit_logistic(np.ones((4, 1)), np.array([0, 1, 1, 1]))
    >>> np.exp(odds).round(9)
    array([3.])
    """
    zeros = np.zeros((1, design.shape[1]))
    weights = np.ones(len(y)) if weights is None else weights
    objective = Objective(Binomial(design, y, offset), weights[None], zeros + ridge)
    with np.errstate(all="ignore"):
        optima, hessians = newton(objective, zeros if start is None else zeros + start, 1e-13)
    return optima[0], hessians[0]
