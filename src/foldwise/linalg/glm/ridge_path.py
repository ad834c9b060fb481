"""Any loss with an L2 penalty, for s training sets and c penalties from the strongest down."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from foldwise.common.threads import spread
from foldwise.linalg.glm.loss import Loss, RowLoss
from foldwise.linalg.glm.newton import Objective, add_to_diagonals, is_flat, newton
from foldwise.linalg.glm.quasi_newton import Inverse, diagonal_inverse, inverse_of, quasi_newton

SMALL_WORK = 6e6  # operations in one penalty's Hessians, below which the interpreter is the cost
MOST_BATCH_CELLS = 2**19
PILOT_ACCURACY = 3e-3  # the fit to all rows only has to say where the Hessians are taken
FEW_COEFFICIENTS = 128  # up to here, Hessians are formed for every penalty
MOST_COEFFICIENTS = 2000  # beyond this, no Hessian is formed
MOST_KERNEL = 1000  # coefficients of a wide problem that is solved among its rows
KERNEL_ROUNDING = 1e-11
MOST_HESSIAN_CELLS = 2**24
STALE = 0.05  # the move of a linear predictor from which Hessians are formed again
MOST_STEPS = 1500
PATIENCE = 25  # steps on a borrowed Hessian


class Solutions(NamedTuple):
    """The optima, NaN where there is no clear one."""

    coefficients: np.ndarray  # (s, c, d)
    hessians: np.ndarray | None = None  # (s or 1, c, d, d), close to the optima


class TrainingSets:
    """Weightings (s, n) of the same rows, which differ mostly in the rows that they leave out."""

    def __init__(self, loss: Loss, weights: np.ndarray) -> None:
        self.loss, self.weights = loss, weights
        self.union = _union(weights)

    def hessians(self, linear: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the loss's Hessian at `linear` (a, n) for all the rows, and for each set.

        These only guide steps, so digits lost in the subtraction never reach an answer.
        """
        if len(self.weights) == 1:
            whole = self.loss.hessian(linear, self.union)
            return whole, whole.copy()
        if not isinstance(self.loss, RowLoss):  # then a set's is not the whole less some rows'
            each = self.loss.hessian(np.tile(linear, (len(self.weights), 1)), self.weights)
            return self.loss.hessian(linear, self.union), each
        parts = np.empty((len(self.weights), self.loss.size, self.loss.size))
        for index, (loss, rows) in enumerate(self._left_out):
            parts[index] = loss.hessian(linear[:, rows], self.union[:, rows])[0]
        whole = (
            parts.sum(axis=0)[None] if self._is_partition else self.loss.hessian(linear, self.union)
        )
        return whole, np.subtract(whole, parts, out=parts)

    def typical(self, coefficients: np.ndarray) -> np.ndarray:
        """Average each row's linear predictors over the sets that have it: (a, n)."""
        linear = self.loss.linear(coefficients).reshape(len(coefficients), -1, self.loss.n)
        total = self.weights.sum(axis=0)
        return np.einsum("san,sn->an", linear, self.weights) / np.where(total > 0, total, 1)

    @cached_property
    def _is_partition(self) -> bool:
        return bool((((self.weights == 0).sum(axis=0) == 1) | (self.union == 0)).all())

    @cached_property
    def _left_out(self) -> list[tuple[Loss, np.ndarray]]:
        left_out = [np.flatnonzero(each == 0) for each in self.weights]
        return [(self.loss.on_rows(rows), rows) for rows in left_out]


def _union(weights: np.ndarray) -> np.ndarray:
    """Give each row its mean weight in the sets that have it: (1, n)."""
    return weights.sum(axis=0, keepdims=True) / np.maximum((weights > 0).sum(axis=0), 1)


def ridge_path(
    loss: Loss,
    weights: np.ndarray,
    units: np.ndarray,
    strengths: np.ndarray,
    accuracy: float,
    start: np.ndarray | None = None,
) -> Solutions:
    """Fit with `weights` (s, n), penalising each coefficient times its column's `units` (s, q).

    `start` (c, d) may give the fits to all the rows.
    """
    if loss.width > 1.5 * loss.n and loss.n * loss.outputs <= MOST_KERNEL:
        return _in_row_space(loss, weights, units, strengths, accuracy)
    shape = units**2 if loss.outputs == 1 else np.tile(units**2, loss.outputs)
    if loss.size > (FEW_COEFFICIENTS if strengths[-1] > 0 else MOST_COEFFICIENTS):
        return _side_by_side(loss, weights, shape, strengths, accuracy)
    work = loss.n * (loss.size**2 + 200) + 4 * loss.size**3
    if min(len(weights), 10) * work < SMALL_WORK:
        return _all_at_once(loss, weights, shape, strengths, accuracy, start)
    sets = TrainingSets(loss, weights)
    runs = np.array_split(strengths, 2 if len(strengths) > 5 else 1)
    parts = spread(lambda run: _in_turn(sets, shape, run, accuracy), runs, len(strengths) * work)
    optima, hessians = (np.concatenate(each, axis=1) for each in zip(*parts, strict=True))
    return Solutions(optima, hessians if hessians.size else None)


def _in_row_space(
    loss: Loss, weights: np.ndarray, units: np.ndarray, strengths: np.ndarray, accuracy: float
) -> Solutions:
    """Solve a wide problem among the combinations of its rows, where the optimum lies."""
    optima = np.full((len(weights), len(strengths), loss.outputs, loss.width), np.nan)
    p = loss.width - (units[0, -1] == 0)  # a free intercept keeps its own column

    def solve(fits: np.ndarray) -> None:
        rows, scales = np.flatnonzero(weights[fits].any(axis=0)), units[fits[0], :p]
        if loss.is_sparse:
            scaled = loss.design[rows][:, :p].multiply(1 / scales).tocsr()
            kernel = (scaled @ scaled.T).toarray()
        else:
            scaled = loss.design[rows, :p] / scales
            kernel = scaled @ scaled.T
        # Products of rows lose the digits of weak directions, which only a penalty can hide.
        count = (strengths > KERNEL_ROUNDING * kernel.trace() * weights.max()).sum()
        factor, order, rank, _ = lapack.dpstrf(kernel, lower=True)
        if not (count and rank):
            return
        factor, order = np.tril(factor[:, :rank]), order - 1
        design = np.ones((loss.width - p + rank, len(rows)))
        design[:rank] = factor.T
        costs = np.tile(np.arange(len(design)) < rank, (len(fits), 1)) * 1.0
        narrow, theirs = loss.like(design.T, rows[order]), weights[np.ix_(fits, rows[order])]
        found = ridge_path(narrow, theirs, costs, strengths[:count], accuracy).coefficients
        found = found.reshape(-1, len(design))
        blend = np.zeros((len(found), len(rows)))
        blend[:, order[:rank]] = lapack.dtrtrs(
            factor[:rank], found[:, :rank].T, lower=True, trans=1
        )[0].T
        wide = np.hstack([blend @ scaled / scales, found[:, rank:]])
        optima[fits, :count] = wide.reshape(len(fits), count, loss.outputs, loss.width)

    everyone = np.arange(len(weights))
    groups = [everyone] if (units == units[0]).all() else list(everyone[:, None])
    spread(solve, groups, 1.0 * len(groups) * loss.n**2 * loss.width)
    return Solutions(optima.reshape(len(weights), len(strengths), loss.size))


def _all_at_once(
    loss: Loss,
    weights: np.ndarray,
    shape: np.ndarray,
    strengths: np.ndarray,
    accuracy: float,
    start: np.ndarray | None,
) -> Solutions:
    """Take Newton steps for every set and penalty together, which needs the fewest calls."""
    (count, size), length = shape.shape, len(strengths)
    ridge, is_cold = shape[:, None] * strengths[:, None], start is None
    start = np.zeros((length, size)) if start is None else start
    if is_cold and count > 2 and count * length * loss.n * size**2 > SMALL_WORK:
        pilot = Objective(loss, _union(weights).repeat(length, 0), ridge.mean(axis=0))
        start = np.nan_to_num(newton(pilot, start, PILOT_ACCURACY)[0])
    at_once = max(1, MOST_BATCH_CELLS // (length * max(loss.n, size**2)))
    optima, hessians = np.empty((count, length, size)), np.empty((count, length, size, size))
    for first in range(0, count, at_once):
        some = slice(first, first + at_once)
        objective = Objective(loss, weights[some].repeat(length, 0), ridge[some].reshape(-1, size))
        found = newton(objective, np.tile(start, (len(ridge[some]), 1)), accuracy / 100)
        optima[some] = found[0].reshape(-1, length, size)
        hessians[some] = found[1].reshape(-1, length, size, size)
    return Solutions(optima, hessians)


def _in_turn(
    sets: TrainingSets, shape: np.ndarray, strengths: np.ndarray, accuracy: float
) -> Solutions:
    """Follow the fit to all rows along the penalties, and lend its Hessian to each set."""
    loss, (count, size) = sets.loss, shape.shape
    optima = np.empty((count, len(strengths), size))
    kept = size if size <= FEW_COEFFICIENTS else 0
    hessians = np.empty((1, len(strengths), kept, kept))
    pilot, apart = np.zeros((1, size)), np.zeros((count, size))
    whole, taken_at = loss.hessian(loss.linear(pilot), sets.union), np.array(np.inf)
    for index, strength in enumerate(strengths):
        objective = Objective(loss, sets.weights, shape * strength)
        lead = Objective(loss, sets.union, objective.ridge.mean(axis=0, keepdims=True))
        for _ in range(3):
            inverse = inverse_of(add_to_diagonals(whole.copy(), lead.ridge))
            pilot, is_close, _ = quasi_newton(lead, pilot, inverse, PILOT_ACCURACY, PATIENCE)
            linear = loss.linear(pilot)
            if not np.abs(linear - taken_at).max() < STALE:
                (whole, of_sets), taken_at = sets.hessians(linear), linear
            if is_close:
                break
        hessians[:, index] = add_to_diagonals(whole[:, :kept, :kept].copy(), lead.ridge[:, :kept])
        each = add_to_diagonals(of_sets.copy(), objective.ridge)
        inverse = inverse_of(each.copy())
        found, converged, _ = quasi_newton(objective, pilot + apart, inverse, accuracy, PATIENCE)
        for fit in np.flatnonzero(~converged | is_flat(objective, each))[:, None]:
            found[fit] = newton(objective.take(fit), found[fit], accuracy / 100)[0]
        optima[:, index], apart = found, np.nan_to_num(found - pilot)
    return Solutions(optima, hessians)


def _side_by_side(
    loss: Loss, weights: np.ndarray, shape: np.ndarray, strengths: np.ndarray, accuracy: float
) -> Solutions:
    """Let each set follow its own path, where Hessians are too dear to form for every penalty.

    In a direction that only held-out rows have, the penalty is all the curvature, so gradients
    would be slow to undo a move. Neither a start nor a step may therefore draw on those rows.
    """
    count, size = shape.shape
    may_factor = size <= MOST_COEFFICIENTS and not loss.is_sparse
    at_once = MOST_HESSIAN_CELLS // size**2 if may_factor else MOST_BATCH_CELLS // size
    pieces = min(count, max(2, count // max(at_once, 1) + 1))

    def follow(fits: np.ndarray) -> np.ndarray:
        # The estimator's `tol` bounds each of many gradients, so it leaves more error in all.
        sets = TrainingSets(loss, weights[fits])
        return _follow(sets, shape[fits], strengths, 5 * accuracy, may_factor)

    work = 100.0 * count * len(strengths) * loss.design.size
    return Solutions(np.concatenate(spread(follow, np.array_split(np.arange(count), pieces), work)))


def _follow(
    sets: TrainingSets, shape: np.ndarray, strengths: np.ndarray, accuracy: float, may_factor: bool
) -> np.ndarray:
    """Steer by diagonals, and buy Hessians whenever the steps have cost as much."""
    loss, (count, size) = sets.loss, shape.shape
    step_cost = (count * loss.outputs + 8) * (6 * loss.design.size + 200 * loss.n)
    price = max(int((loss.n + count * (size / 2 + 200)) * size**2 / step_cost), 6)
    optima = np.full((count, len(strengths), size), np.nan)
    at, factored, spent = np.zeros((count, size)), None, 0
    logs = np.log(strengths[strengths > 0])
    for index, strength in enumerate(strengths[: len(logs)]):
        if index > 1:
            ahead = (logs[index] - logs[index - 1]) / (logs[index - 1] - logs[index - 2])
            at += min(ahead, 1) * np.nan_to_num(at - optima[:, index - 2])
        objective = Objective(loss, sets.weights, shape * strength)
        patience = max(price, PATIENCE) if may_factor else MOST_STEPS
        for _ in range(min(MOST_STEPS // patience, 12)):
            if may_factor and spent >= price:
                each = sets.hessians(sets.typical(at))[1]
                factored, spent = inverse_of(add_to_diagonals(each, objective.ridge)), 0
            inverse = factored or _by_diagonals(objective, at)
            at, converged, steps = quasi_newton(objective, at, inverse, accuracy, patience, True)
            spent += steps
            if converged.all():
                break
        optima[converged, index] = at[converged]
    return optima


def _by_diagonals(objective: Objective, at: np.ndarray) -> Inverse:
    loss, weights, ridge = objective
    return diagonal_inverse(loss.diagonal(loss.linear(at), weights) + ridge)
