"""Any loss with an L1 penalty, by proximal Newton steps on a working set.

The Hessian of the working set is kept from one penalty to the next, and renewed once the extra
steps that it causes have cost as much as a new one. Coefficients are numbered output by output.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from foldwise.linalg.compiled import kernel
from foldwise.linalg.elastic_net.active_set import Kept, resume, room_for
from foldwise.linalg.elastic_net.descent import REORDER, dot, subtract, sweep
from foldwise.linalg.glm.loss import Compiled

MOST_STEPS = 300  # for one penalty
LOOSE = 3e-3  # accuracy enough while the working set is still far from complete
NEARLY = 0.95  # a gradient of this share of the penalty earns a place in the working set
OVERSHOOT = 1.6  # the most that the curvature along a step may exceed the model's


class Compressed(NamedTuple):
    """A design in compressed-column form. `rows` is empty if it is dense."""

    values: np.ndarray
    rows: np.ndarray
    starts: np.ndarray


def _method(name: str) -> Any:
    """Let kernels call a loss's method. Going by its class, unlike passing it, can be cached."""

    def call(*arguments: Any) -> None:
        getattr(arguments[0], name)(*arguments[1:])

    @overload(call, strict=False, jit_options={"error_model": "numpy"})
    def compiled(*types: Any) -> Any:
        return getattr(types[0].instance_class, name)

    return call


_update, _curve = _method("update"), _method("curve")


@kernel(fastmath=REORDER)
def _product(design: Compressed, column: int, vector: np.ndarray) -> float:
    first, stop = design.starts[column], design.starts[column + 1]
    if len(design.rows) == 0:
        return dot(design.values[first:stop], vector)
    total = 0.0
    for i in range(np.uint64(first), np.uint64(stop)):
        total += design.values[i] * vector[design.rows[i]]
    return total


@kernel
def _products(
    out: np.ndarray, design: Compressed, units: np.ndarray, members: np.ndarray, by_row: np.ndarray
) -> None:
    """Set `out` to each member's column times its own output's part of `by_row` (outputs, n)."""
    for a in range(len(members)):
        k, j = divmod(members[a], len(units))
        out[a] = _product(design, j, by_row[k]) / units[j]


@kernel
def _multiply(out: np.ndarray, matrix: np.ndarray, vector: np.ndarray) -> None:
    for a in range(len(out)):
        out[a] = dot(matrix[a], vector)


@kernel
def _add(vector: np.ndarray, multiple: float, design: Compressed, column: int) -> None:
    first, stop = design.starts[column], design.starts[column + 1]
    if len(design.rows) == 0:
        subtract(vector, -multiple, design.values[first:stop])
    else:
        for i in range(first, stop):
            vector[design.rows[i]] += multiple * design.values[i]


@kernel(allocates=True)  # a loss may
def _move(
    linear: np.ndarray,
    change: np.ndarray,
    length: float,
    loss: Compiled,
    weights: np.ndarray,
    state: np.ndarray,
    residuals: np.ndarray,
) -> float:
    """Add `length * change` to `linear`, and update the loss's state and residuals.

    Returns how much the loss's slope along `change` rose.
    """
    outputs, rise = len(linear), 0.0
    for k in range(outputs):
        rise += dot(residuals[k], change[k])
        subtract(linear[k], -length, change[k])
    _update(loss, linear, weights, state, residuals)
    for k in range(outputs):
        rise -= dot(residuals[k], change[k])
    return rise


@kernel
def _set_change(
    change: np.ndarray, design: Compressed, units: np.ndarray, members: np.ndarray, step: np.ndarray
) -> None:
    """Set `change` to what a step in the members' coefficients adds to the linear predictors."""
    for k in range(len(change)):
        for i in range(change.shape[1]):
            change[k, i] = 0.0
    for a in range(len(members)):
        if step[a] != 0:
            k, j = divmod(members[a], len(units))
            _add(change[k], step[a] / units[j], design, j)


@kernel(allocates=True)
def _extended(
    known: np.ndarray,
    design: Compressed,
    units: np.ndarray,
    members: np.ndarray,
    loss: Compiled,
    weights: np.ndarray,
    state: np.ndarray,
) -> np.ndarray:
    """Return the members' Hessian at the loss's `state`, given its leading block."""
    outputs, n = state.shape
    hessian, column, weighted = (
        np.empty((len(members), len(members))),
        np.empty(n),
        np.empty((outputs, n)),
    )
    for a in range(len(known)):
        for b in range(len(known)):
            hessian[a, b] = known[a, b]
    for a in range(len(known), len(members)):
        k, j = divmod(members[a], len(units))
        for i in range(n):
            column[i] = 0.0
        _add(column, 1 / units[j], design, j)
        _curve(loss, state, weights, k, column, weighted)
        _products(hessian[a], design, units, members[: a + 1], weighted)
        for b in range(a):
            hessian[b, a] = hessian[a, b]
    return hessian


@kernel(allocates=True)
def _model_step(
    hessian: np.ndarray,
    gradient: np.ndarray,
    at: np.ndarray,
    l1: float,
    l2: float,
    small: float,
    is_hard: bool,
    solved: Kept,
) -> tuple[np.ndarray, float, bool]:
    """Minimise the quadratic model. Return the step, its squared norm, and the next `is_hard`.

    A model `is_hard` if coordinate descent is slower on it than factoring. A factor that is
    kept from the last step is quicker than either.
    """
    m = len(at)
    new, left, before, cross = at.copy(), gradient.copy(), np.empty(m), np.empty(m)
    size = last = 0.0
    is_done = False
    # Without a ridge, a factor serves the next penalties too, and so is worth making sooner.
    patience = 3 if is_hard else 12 + m // 3 if l2 > 0 else 3 + m // 20
    for sweeps in range(0 if solved.size[0] >= 0 else patience):
        for a in range(m):
            before[a] = new[a]
        sweep(hessian, left, new, l1, l2)
        size = moved = 0.0
        for a in range(m):
            size += (new[a] - at[a]) * (gradient[a] - left[a] + l2 * (new[a] - at[a]))
            moved += (new[a] - before[a]) ** 2 * (hessian[a, a] + l2)
        # The sweeps to come add up as a geometric series.
        closing = 1 - np.sqrt(moved / last) if sweeps > 1 else 0.0
        is_done = moved <= 1e-9 * small + max(closing, 0.0) ** 2 * max(1e-3 * size, 1e-3 * small)
        if is_done:
            break
        last = moved
    if not is_done:
        _multiply(cross, hessian, at)
        subtract(cross, -1.0, gradient)
        was_kept = solved.size[0] >= 0
        resume(hessian, cross, new, l1, l2, solved)
        if was_kept and solved.size[0] < 0:  # nothing has moved yet, so start again with sweeps
            for _ in range(12):
                sweep(hessian, left, new, l1, l2)
            resume(hessian, cross, new, l1, l2, solved)
    for a in range(m):
        new[a] -= at[a]
    _multiply(cross, hessian, new)
    return new, l2 * dot(new, new) + dot(new, cross), not is_done


@kernel
def _admit(
    members: np.ndarray, count: int, is_member: np.ndarray, gradients: np.ndarray, least: float
) -> tuple[int, bool]:
    """Add coefficients whose gradients exceed `least`. Return the count, and if all had room."""
    room, bar = 10 + count // 4, least
    while True:
        wanting, total = 0, 0.0
        for c in range(len(gradients)):
            if not is_member[c] and gradients[c] > bar:
                wanting, total = wanting + 1, total + gradients[c]
        higher = (bar + total / max(wanting, 1)) / 2
        if wanting <= room or higher <= bar * (1 + 1e-6):
            break
        bar = higher
    for c in range(len(gradients)):
        if not is_member[c] and gradients[c] > bar:
            members[count], is_member[c], count = c, True, count + 1
    return count, bar == least


@kernel(allocates=True)
def follow(
    design: Compressed,
    loss: Compiled,
    weights: np.ndarray,
    units: np.ndarray,
    free: np.ndarray,
    l1: np.ndarray,
    l2: np.ndarray,
    accuracy: float,
    most_members: int,
    optima: np.ndarray,
) -> None:
    """Fill the rows of `optima` (c, outputs q) in turn, until a penalty can't be solved.

    The coefficients are those of the columns over their `units`,
    and the ones numbered in `free` stay in the working set.
    """
    n, width, size = len(weights), len(units), optima.shape[1]
    outputs = size // width
    linear, change = np.zeros((outputs, n)), np.zeros((outputs, n))
    state, residuals = np.zeros((outputs, n)), np.zeros((outputs, n))
    anchor = state  # the state at which the Hessian was taken
    members, is_member, gradients = (
        np.empty(size, np.int64),
        np.zeros(size, np.bool_),
        np.zeros(size),
    )
    at, hessian, count, mass = np.zeros(size), np.empty((0, 0)), len(free), 0.0
    for a in range(count):
        members[a], is_member[free[a]] = free[a], True
    for i in range(n):
        mass += weights[i]
    _move(linear, change, 0.0, loss, weights, state, residuals)
    wasted, is_stale, solved = 0.0, True, room_for(count)
    for c in range(len(l1)):
        is_complete = False
        if c > 0:
            count, is_complete = _admit(
                members, count, is_member, gradients, max(2 * l1[c] - l1[c - 1], NEARLY * l1[c])
            )
        if c > 1 and l1[c] > 0.7 * l1[c - 1]:  # on a fine grid, carry on in the same direction
            ahead = min(np.log(l1[c] / l1[c - 1]) / np.log(l1[c - 1] / l1[c - 2]), 1.5)
            step = np.zeros(count)
            for a in range(count):
                step[a] = ahead * (at[members[a]] - optima[c - 2, members[a]])
                if at[members[a]] * (at[members[a]] + step[a]) <= 0:
                    step[a] = -at[members[a]]
                at[members[a]] += step[a]
            _set_change(change, design, units, members[:count], step)
            _move(linear, change, 1.0, loss, weights, state, residuals)
        last, is_solved, is_hard = np.inf, False, False
        for steps in range(MOST_STEPS):
            if is_stale:
                kept = len(free)
                for a in range(kept, count):
                    member = members[a]
                    is_member[member] = at[member] != 0 or gradients[member] > NEARLY * l1[c]
                    members[kept], kept = member, kept + is_member[member]
                count, hessian, anchor, wasted = kept, np.empty((0, 0)), state.copy(), 0.0
            if count > most_members:
                return
            if count > len(solved.signs):
                solved = room_for(min(2 * count, size))
            if is_stale or (steps == 0 and l2[c] > 0):
                solved.size[0] = -1
            if count > len(hessian):
                hessian = _extended(hessian, design, units, members[:count], loss, weights, anchor)
            gradient, now = np.empty(count), np.empty(count)
            _products(gradient, design, units, members[:count], residuals)
            for a in range(count):
                now[a], gradients[members[a]] = at[members[a]], abs(gradient[a])
            small = mass * (accuracy if is_complete else max(accuracy, LOOSE)) ** 2
            step, moved, is_hard = _model_step(
                hessian, gradient, now, l1[c], l2[c], small, is_hard, solved
            )
            _set_change(change, design, units, members[:count], step)
            length, rise = 1.0, _move(linear, change, 1.0, loss, weights, state, residuals)
            while rise > OVERSHOOT * moved > small and length > 1e-9:
                length /= 2
                rise += _move(linear, change, -length, loss, weights, state, residuals)
            for a in range(count):
                at[members[a]] += length * step[a]
            wasted += steps > 1
            is_stale = length < 1 or moved > max(small, last / 3) or wasted > 1 + count / 12
            last = moved
            if moved <= small:  # solved on the working set, so look outside it
                stop = count  # the others are listed after the members
                for member in range(size - (len(free) > 0)):  # the last intercept never enters
                    if not is_member[member]:
                        members[stop], stop = member, stop + 1
                gradient = np.empty(stop - count)
                _products(gradient, design, units, members[count:stop], residuals)
                for a in range(count, stop):
                    gradients[members[a]] = abs(gradient[a - count])
                before, was_complete = count, is_complete
                count, is_complete = _admit(
                    members, count, is_member, gradients, l1[c] * (1 + 1e-9)
                )
                last, is_solved = np.inf, was_complete and count == before
                if is_solved:
                    break
        if not is_solved:
            return
        for member in range(size):
            optima[c, member] = at[member]
