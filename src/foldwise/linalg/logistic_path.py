"""Logistic regression for s training sets and c penalties, from the strongest to the weakest."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from foldwise.linalg.logistic_loss import Loss
from foldwise.linalg.newton import Objective, add_to_diagonals, is_flat, newton
from foldwise.linalg.quasi_newton import inverse_of, quasi_newton
from foldwise.threads import spread

SMALL_WORK = 6e6  # operations in one penalty's Hessians, below which the interpreter is the cost
MOST_BATCH_CELLS = 2**19
PILOT_ACCURACY = 3e-3  # the fit to all rows only has to say where the Hessians are taken
PATIENCE = 25  # steps on a borrowed Hessian


class Solutions(NamedTuple):
    """The optima, NaN where there is no clear one."""

    coefficients: np.ndarray  # (s, c, d)
    hessians: np.ndarray | None = None  # (s or 1, c, d, d), close to the optima


class TrainingSets:
    """Weightings (s, n) of the same rows, which differ mostly in the rows that they leave out."""

    def __init__(self, loss: Loss, weights: np.ndarray) -> None:
        self.loss, self.weights = loss, weights
        self.union = weights.max(axis=0, keepdims=True)

    def hessians(self, at: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the loss's Hessian at one point (1, d) for all the rows, and for each set.

        These only guide steps, so digits lost in the subtraction never reach an answer.
        """
        if len(self.weights) == 1:
            whole = self.loss.hessian(at, self.union)
            return whole, whole.copy()
        parts = np.concatenate([loss.hessian(at, weights) for loss, weights in self._left_out])
        if self._is_partition:
            whole = parts.sum(axis=0, keepdims=True)
        else:
            whole = self.loss.hessian(at, self.union)
        return whole, np.subtract(whole, parts, out=parts)

    @cached_property
    def _is_partition(self) -> bool:
        return bool((((self.weights == 0).sum(axis=0) == 1) | (self.union == 0)).all())

    @cached_property
    def _left_out(self) -> list[tuple[Loss, np.ndarray]]:
        left_out = [np.flatnonzero(each == 0) for each in self.weights]
        return [(self.loss.on_rows(rows), self.union[:, rows]) for rows in left_out]


def ridge_path(
    loss: Loss, weights: np.ndarray, shape: np.ndarray, strengths: np.ndarray, accuracy: float
) -> Solutions:
    """Fit with `weights` (s, n) and the L2 penalties `shape` (s, d) times each of `strengths`."""
    count, size = shape.shape
    work = loss.n * (size**2 + 200) + 4 * size**3
    if count * work < SMALL_WORK:
        return _all_at_once(loss, weights, shape, strengths, accuracy)
    sets = TrainingSets(loss, weights)
    runs = np.array_split(strengths, 2 if len(strengths) > 5 else 1)
    parts = spread(lambda run: _in_turn(sets, shape, run, accuracy), runs, len(strengths) * work)
    return Solutions(*(np.concatenate(each, axis=1) for each in zip(*parts, strict=True)))


def _all_at_once(
    loss: Loss, weights: np.ndarray, shape: np.ndarray, strengths: np.ndarray, accuracy: float
) -> Solutions:
    """Take Newton steps for every set and penalty together, which needs the fewest calls."""
    (count, size), length = shape.shape, len(strengths)
    ridge, start = shape[:, None] * strengths[:, None], np.zeros((length, size))
    if count * length * loss.n * size**2 > SMALL_WORK and count > 2:
        pilot = Objective(loss, weights.max(axis=0)[None].repeat(length, 0), ridge.mean(axis=0))
        start = np.nan_to_num(newton(pilot, start, PILOT_ACCURACY)[0])
    at_once = max(1, MOST_BATCH_CELLS // (length * max(loss.n, size**2)))
    optima, hessians = np.empty((count, length, size)), np.empty((count, length, size, size))
    for first in range(0, count, at_once):
        some = slice(first, first + at_once)
        objective = Objective(loss, weights[some].repeat(length, 0), ridge[some].reshape(-1, size))
        found = newton(objective, np.tile(start, (len(ridge[some]), 1)), accuracy / 100)
        optima[some].flat, hessians[some] = found[0], found[1].reshape(-1, length, size, size)
    return Solutions(optima, hessians)


def _in_turn(
    sets: TrainingSets, shape: np.ndarray, strengths: np.ndarray, accuracy: float
) -> Solutions:
    """Follow the fit to all rows along the penalties, and lend its Hessian to each set."""
    loss, (count, size) = sets.loss, shape.shape
    optima = np.empty((count, len(strengths), size))
    hessians = np.empty((1, len(strengths), size, size))
    pilot, apart = np.zeros((1, size)), np.zeros((count, size))
    whole = loss.hessian(pilot, sets.union)
    for index, strength in enumerate(strengths):
        objective = Objective(loss, sets.weights, shape * strength)
        lead = Objective(loss, sets.union, objective.ridge.mean(axis=0, keepdims=True))
        for _ in range(3):
            inverse = inverse_of(add_to_diagonals(whole, lead.ridge))
            pilot, is_close = quasi_newton(lead, pilot, inverse, PILOT_ACCURACY, PATIENCE)
            whole, each = sets.hessians(pilot)
            if is_close:
                break
        hessians[:, index] = add_to_diagonals(whole.copy(), lead.ridge)
        inverse = inverse_of(add_to_diagonals(each, objective.ridge))
        found, converged = quasi_newton(objective, pilot + apart, inverse, accuracy, PATIENCE)
        for fit in np.flatnonzero(~converged | is_flat(objective, each))[:, None]:
            found[fit] = newton(objective.take(fit), found[fit], accuracy / 100)[0]
        optima[:, index], apart = found, np.nan_to_num(found - pilot)
    return Solutions(optima, hessians)


def matrix_free_path(
    loss: Loss, weights: np.ndarray, shape: np.ndarray, strengths: np.ndarray, accuracy: float
) -> Solutions:
    """Do as `ridge_path` does with only gradients, where Hessians would be too large.

    Each set follows its own path. The fit to all rows has parts that only held-out rows explain,
    and gradients would be slow to remove them.
    """

    def follow(fits: np.ndarray) -> np.ndarray:
        optima = np.full((len(fits), len(strengths), loss.size), np.nan)
        at = np.zeros((len(fits), loss.size))
        for index, strength in enumerate(strengths[strengths > 0]):
            objective = Objective(loss, weights[fits], shape[fits] * strength)
            diagonal = loss.diagonal(at, objective.weights) + objective.ridge
            at, converged = quasi_newton(
                objective, at, lambda some, g, d=diagonal: g / d[some], accuracy, 1000, True
            )
            optima[converged, index] = at[converged]
        return optima

    count = len(weights)
    pieces = min(count, max(2, count * loss.size // MOST_BATCH_CELLS))
    work = 100.0 * count * len(strengths) * loss.design.size
    return Solutions(np.concatenate(spread(follow, np.array_split(np.arange(count), pieces), work)))
