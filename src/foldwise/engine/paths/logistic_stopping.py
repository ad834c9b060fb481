"""Decides whether the estimator's own solver would reach the optimum before `max_iter`.

A fit that stops early is another model. A generous estimate of the iterations clears most fits,
and the estimator itself is asked about the rest.
"""

import numpy as np

from foldwise.engine.paths.logistic_problem import Problem
from foldwise.linalg.logistic_path import Solutions


def iterations_needed(problem: Problem, strengths: np.ndarray, solved: Solutions) -> np.ndarray:
    """Return a generous estimate of the solver's iterations for each set and penalty: (s, c)."""
    settings = problem.settings
    masses = problem.weights.sum(axis=1, keepdims=True)
    steepest = problem.magnitudes.sum(axis=1, keepdims=True) / 2 + strengths / masses
    conditions = steepest / np.minimum(strengths / masses, 0.01)
    needed = _iterations(problem, conditions, conditions)
    if solved.hessians is None or (needed <= settings.max_iter).all():
        return needed
    values = curvatures(problem, solved.hessians)
    # The intercepts' few eigenvalues stand apart, and cost the solver little.
    bulk = values[..., min(problem.loss.outputs, values.shape[-1] - 1)]
    return np.fmin(
        needed, _iterations(problem, values[..., -1] / bulk, values[..., -1] / values[..., 0])
    )


def curvatures(problem: Problem, hessians: np.ndarray) -> np.ndarray:
    """Return the eigenvalues of the mean loss's Hessians, as the estimator sees them."""
    count, loss = len(hessians), problem.loss
    change = np.eye(loss.width) / problem.scales[:count, None]
    change[:, -1] -= problem.shifts[:count] / problem.scales[:count]
    change = (change if loss.outputs == 1 else np.kron(np.eye(loss.outputs), change))[:, None]
    seen = change.mT @ hessians @ change
    seen[~np.isfinite(seen)] = 0
    return (
        np.maximum(np.linalg.eigvalsh(seen), 0) / problem.weights[:count].sum(axis=1)[:, None, None]
    )


def _iterations(problem: Problem, bulk: np.ndarray, whole: np.ndarray) -> np.ndarray:
    digits = np.log(1 / np.clip(problem.settings.tol, 1e-9, 0.1))
    return 10 + 0.6 * digits * np.sqrt(bulk) + 2 * np.log(whole)
