"""Finds the fits that are not plainly easy for the estimator's own solver."""

from typing import Any

import numpy as np

from foldwise.families.linear.problem import WeightedProblem
from foldwise.linalg.glm.ridge_path import Solutions

STEEPEST = 1e3  # curvature, past which a column counts as unscaled
FLAT = 1e-11  # of the steepest curvature: a redundant direction, along which no solver need move
EVEN = 10.0  # the most that a column's mean square is from one, as a factor
THOROUGH: dict[str, Any] = {"tol": 1e-8, "max_iter": 1_000_000}  # asks for the optimum itself
CLOSE = 1e-5  # the excess loss that `tol` may leave


def doubts_of(problem: WeightedProblem, strengths: np.ndarray, solved: Solutions) -> np.ndarray:
    """Return how hard each set and penalty is (s, c). Up to 1, no trial is needed.

    Easy means a smooth penalty and a solver without chance in it, on a bowl that is round for the
    estimator's `max_iter` and steep for its `tol`. Other solvers are easy only when thorough.
    """
    settings = problem.settings
    ridge = problem.ridges(strengths)
    heaviest = problem.weights.max(axis=1, keepdims=True) * problem.sizes / problem.masses
    if settings.l1_ratio or settings.solver in ("sag", "saga"):
        # Uneven weights or columns can stall these solvers, however long they may run.
        squares = np.where(problem.magnitudes > 0, problem.magnitudes, 1)
        is_even = (np.maximum(squares, 1 / squares) < EVEN).all(axis=1, keepdims=True)
        is_thorough = settings.tol <= THOROUGH["tol"] and settings.max_iter >= THOROUGH["max_iter"]
        return np.where(is_thorough & is_even & (heaviest < 1.001), 0, 2 + 1 / (1 + ridge))
    # These bounds save the eigenvalues. The intercept has no penalty to curve it.
    most = problem.magnitudes.sum(axis=1, keepdims=True) * problem.steepest * heaviest + ridge
    close = CLOSE * problem.noise(solved)
    doubts = _hardness(problem, close, np.minimum(ridge, problem.curvature / 25), most)
    ranks = np.flatnonzero((doubts > 1).any(axis=0))
    if len(ranks) and solved.hessians is not None:
        ends = _curvatures(problem, solved.hessians[:, ranks], ridge[0, ranks])
        doubts[:, ranks] = np.minimum(doubts[:, ranks], _hardness(problem, close, *ends))
    return doubts


def _hardness(
    problem: WeightedProblem, close: float, least: np.ndarray, most: np.ndarray
) -> np.ndarray:
    settings = problem.settings
    # Quasi-Newton methods need steps in proportion to the root of the condition number.
    roundness = most / least / (settings.max_iter / 3) ** 2
    slack = problem.tol**2 * np.maximum(most, 1) / least / close
    largest = problem.magnitudes.max(axis=1, keepdims=True) / STEEPEST
    return np.nan_to_num(np.maximum(np.maximum(roundness, slack), largest), nan=np.inf)


def _curvatures(
    problem: WeightedProblem, hessians: np.ndarray, ridges: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the least and greatest curvature of the mean loss, as the estimator sees it."""
    count, outputs = len(hessians), problem.loss.outputs
    scales, shifts = problem.scales[:count], problem.shifts[:count]
    change = np.eye(scales.shape[1]) / scales[:, None]
    change[:, -1] -= shifts / scales
    change = (change if outputs == 1 else np.kron(np.eye(outputs), change))[:, None]
    seen = np.nan_to_num(change.mT @ hessians @ change, posinf=0, neginf=0)
    values = np.maximum(np.linalg.eigvalsh(seen), 0)
    penalised = np.tile(problem.units[0] > 0, outputs)
    of_rows = np.linalg.eigvalsh(seen[0, 0] - np.diag(ridges[0] * problem.masses[0] * penalised))
    redundant = min(int((of_rows < FLAT * values[0, 0, -1]).sum()), len(of_rows) - 1)
    # Without a penalty, an optimum was found only if it moves along even the faintest direction.
    least = np.where(ridges > 0, values[..., redundant], values[..., 0])
    return least / problem.masses[:count], values[..., -1] / problem.masses[:count]
