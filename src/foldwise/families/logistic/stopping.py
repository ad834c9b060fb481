"""Decides whether the estimator's own solver would get to the optimum within `max_iter`.

A fit that stops early is another model. A generous estimate of the iterations, from the curvature
at the optimum, clears most fits, and the estimator itself is asked about the rest.
"""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from foldwise.engine.paths.refit import EstimatorFit, fit_model
from foldwise.engine.steps import Candidate
from foldwise.families.logistic.problem import Problem
from foldwise.linalg.logistic_path import Solutions
from foldwise.linalg.newton import Objective
from foldwise.notes import count_refits

HEADROOM = 0.75  # a probe may use this share of `max_iter`, since other folds may need more
FURTHEST = 0.02  # the root mean square gap in probabilities past which a solver has stalled
SCALED = 30  # the largest mean square of a column that counts as scaled
MOST_ACTIVE = 400  # beyond this many coefficients, a probe costs less than the eigenvalues


def reached(
    problem: Problem,
    members: Sequence[Candidate],
    strengths: np.ndarray,
    solved: Solutions,
    stands_for: int = 1,
) -> np.ndarray:
    """Say which optima (s, c) the estimator would reach. `members` has one for each strength.

    `stands_for` is the number of training sets that each of the problem's speaks for.
    """
    found = np.isfinite(solved.coefficients.sum(axis=2)) & ~problem.is_offset[:, None]
    needed = iterations_needed(problem, strengths, solved)
    doubtful = found & ~(needed <= problem.settings.max_iter)
    if doubtful.sum() * stands_for > 1:  # otherwise the probe would be the refit
        ranks = np.flatnonzero(doubtful.any(axis=0))
        hardest = np.where(doubtful, np.nan_to_num(needed, nan=np.inf), -1).argmax(axis=0)

        def fails(rank: int) -> bool:
            index = hardest[rank]
            return not _probe(problem, index, members[rank], solved.coefficients[index, rank])

        # Weaker penalties take more iterations, so the last answers for all if it passes.
        cleared = bisect_left(ranks[:-1], True, key=fails) if fails(ranks[-1]) else len(ranks)
        doubtful[:, ranks[:cleared]] = False
    return found & ~doubtful


def _probe(problem: Problem, index: int, member: Candidate, optimum: np.ndarray) -> bool:
    """Fit the estimator itself, and say whether it came to `optimum` in good time."""
    count_refits(1)
    train = problem.train(index)
    ours = problem.fit(np.zeros(1, np.intp), optimum[None]).predict(train, ["probability"])
    try:
        if len(member.steps) > 1:
            train = train.with_X(member.steps[0].build(0).fit_transform(train.X()))
        model = fit_model(member.steps[-1], train)
        theirs = EstimatorFit(np.zeros(1, int), model).predict(train, ["probability"])
    except Exception:
        return False  # the refit will report it
    gaps = np.abs(ours["probability"] - theirs["probability"]).max(axis=2)[0]
    is_close = np.average(gaps**2, weights=train.fit_weights) <= FURTHEST**2
    return bool(is_close and model.n_iter_.max() <= HEADROOM * problem.settings.max_iter)


def iterations_needed(problem: Problem, strengths: np.ndarray, solved: Solutions) -> np.ndarray:
    """Return a generous estimate of the solver's iterations for each set and penalty: (s, c)."""
    settings = problem.settings
    ridge = strengths * (1 - settings.l1_ratio) / problem.masses
    mass_ratio = problem.weights.max(axis=1, keepdims=True) * problem.sizes / problem.masses
    steepest = problem.magnitudes.sum(axis=1, keepdims=True) / 2 * mass_ratio + ridge
    # The intercept has no penalty, and less curvature where the columns are far from zero.
    flattest = np.minimum(ridge, 0.01)
    needed = _iterations(problem, flattest, flattest, steepest, ridge)
    ranks = np.flatnonzero(~(needed <= settings.max_iter).all(axis=0))
    if not len(ranks):
        return needed
    values: np.ndarray | None
    if solved.hessians is not None:
        values = _curvatures(problem, solved.hessians[:, ranks], slice(None))
    elif (values := _active_curvatures(problem, strengths, solved.coefficients[0])) is None:
        return needed
    # The intercepts' few eigenvalues may stand apart, which costs a solver little.
    bulk = values[..., min(problem.loss.outputs, values.shape[-1] - 1)]
    closer = _iterations(problem, values[..., 0], bulk, values[..., -1], ridge[:, ranks])
    needed[:, ranks] = np.fmin(needed[:, ranks], closer)
    return needed


def _curvatures(problem: Problem, hessians: np.ndarray, columns: np.ndarray | slice) -> np.ndarray:
    """Return the eigenvalues of the first sets' Hessians, as the estimator sees their mean loss."""
    count, outputs = len(hessians), problem.loss.outputs
    scales, shifts = problem.scales[:count, columns], problem.shifts[:count, columns]
    change = np.eye(scales.shape[1]) / scales[:, None]
    change[:, -1] -= shifts / scales
    change = (change if outputs == 1 else np.kron(np.eye(outputs), change))[:, None]
    seen = change.mT @ hessians @ change
    seen[~np.isfinite(seen)] = 0
    return np.maximum(np.linalg.eigvalsh(seen), 0) / problem.masses[:count, :, None]


def _active_curvatures(
    problem: Problem, strengths: np.ndarray, optima: np.ndarray
) -> np.ndarray | None:
    """Return the eigenvalues for the columns that the weakest L1 penalty keeps, if they are few."""
    settings, optimum = problem.settings, optima[-1].reshape(problem.loss.outputs, -1)
    is_used = optimum.any(axis=0)
    is_used[-1] |= settings.has_intercept
    columns = np.flatnonzero(is_used)
    if not (settings.l1_ratio and 0 < len(columns) * len(optimum) <= MOST_ACTIVE):
        return None
    loss, kept = problem.loss.on_columns(columns), optimum[:, columns].reshape(1, -1)
    ridge = np.tile(problem.units[:1, columns] ** 2, loss.outputs) * (1 - settings.l1_ratio)
    hessian = Objective(loss, problem.weights[:1], ridge * strengths[-1]).hessian(kept)
    values = _curvatures(problem, hessian[None], columns)
    # No solver need move along redundant columns, or add the same to every class's score.
    roots = np.sqrt(hessian[0].diagonal())
    redundant = (
        np.linalg.eigvalsh(np.nan_to_num(hessian[0] / roots / roots[:, None])) < 1e-11
    ).sum()
    return values[..., redundant:] if redundant < loss.size else None


def _iterations(
    problem: Problem, least: np.ndarray, bulk: np.ndarray, most: np.ndarray, ridge: np.ndarray
) -> np.ndarray:
    """Estimate iterations from curvatures; infinite where the solver may stall short of the end."""
    settings = problem.settings
    tol, condition = min(max(settings.tol, 1e-16), 0.1), most / least
    # An outlier has no curvature at the optimum, but a solver starting from zero meets it.
    largest = problem.magnitudes.max(axis=1, keepdims=True)
    limit = 1e13 if settings.solver == "newton-cholesky" else min(100 / tol, 1e10)
    may_stall = ~(np.maximum(condition, largest) < limit)
    if settings.solver in ("sag", "saga"):
        rate = _rate_of_an_epoch(problem, least, ridge)
        needed = np.where(may_stall | (rate < 10 * tol), np.inf, -np.log(tol) * (5 + 1.5 / rate))
        # They stop once an epoch changes the slopes by a share below `tol`, and all the changes
        # add up to about one. On unscaled columns that may be far from the optimum.
        return np.where((largest < SCALED) & ~np.isnan(rate), np.minimum(needed, 1 / tol), needed)
    if settings.solver == "lbfgs":
        needed = 10 - 0.6 * np.log(max(tol, 1e-9)) * np.sqrt(most / bulk) + 2 * np.log(condition)
    elif settings.l1_ratio:
        needed = 10 - np.log(tol) * (1 + np.log(condition))
    else:
        needed = 10 - np.log(tol) + 3 * np.log(condition)
    return np.where(may_stall, np.inf, needed)


def _rate_of_an_epoch(problem: Problem, least: np.ndarray, ridge: np.ndarray) -> np.ndarray:
    """Return how fast stochastic steps, whose length the longest row sets, shrink the error.

    NaN where they may not shrink it at all.
    """
    design, inverse = problem.loss.design, problem.scales**-2
    is_sparse = sparse.issparse(problem.sample.data.matrix)
    squares = design.power(2) if problem.loss.is_sparse else design**2
    lengths = inverse @ squares.T - 2 * (problem.shifts * inverse) @ design.T
    lengths += (problem.shifts**2 * inverse).sum(axis=1, keepdims=True)
    longest = np.where(problem.counts > 0, lengths, 0).max(axis=1, keepdims=True)
    steepest = longest / 4 + ridge * problem.masses / problem.sizes
    # The steps allow neither for heavy weights, which they then overshoot, nor for a sparse X,
    # whose intercept moves a hundred times more slowly.
    heaviest = (problem.weights / np.maximum(problem.counts, 1) * lengths).max(
        axis=1, keepdims=True
    )
    rate = problem.masses * least / (3 * steepest) / (100 if is_sparse else 1)
    return np.where(heaviest <= 3 * longest, rate, np.nan)
