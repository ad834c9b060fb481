"""Exact elastic-net solutions from a Gram matrix, by Newton steps on the non-zero slopes.

`factor[:size, :size]` is the upper Cholesky factor for the columns `active[:size]`. It is updated
as columns come and go, so correlation among them costs no extra steps.
"""

from typing import Any, NamedTuple

import numpy as np

from foldwise.linalg.compiled import kernel
from foldwise.linalg.elastic_net.descent import REORDER, descend, dot, set_gradient, subtract

ROUNDING = 1e-14  # in a product of two columns, beside their norms
DEPENDENT = 1e-11  # a column with less of its squared norm outside the active ones lies among them
FEW = 40  # up to this many active columns, a new factor costs next to nothing
QUICK_SWEEPS = 25  # descent that needs no more than these beats Newton steps
TIE = 1e-7  # a gradient this close to the penalty may belong to another optimum


@kernel
def _forward(factor: np.ndarray, values: np.ndarray) -> None:
    for i in range(len(values)):
        values[i] /= factor[i, i]
        subtract(values[i + 1 :], values[i], factor[i][i + 1 :])


@kernel
def _backward(factor: np.ndarray, values: np.ndarray) -> None:
    for i in range(len(values) - 1, -1, -1):
        values[i] = (values[i] - dot(values[i + 1 :], factor[i][i + 1 :])) / factor[i, i]


@kernel
def _project(
    factor: np.ndarray, active: np.ndarray, products: np.ndarray, along: np.ndarray
) -> float:
    """Put a column's coordinates among the active ones in `along`; return their squared norm."""
    for i in range(len(along)):
        along[i] = products[active[i]]
    _forward(factor, along)
    return dot(along, along)


@kernel(fastmath=REORDER)
def _rotate(upper: np.ndarray, lower: np.ndarray) -> None:
    """Rotate two rows so that `lower` starts with zero."""
    radius = np.sqrt(upper[0] * upper[0] + lower[0] * lower[0])
    cosine, sine = upper[0] / radius, lower[0] / radius
    for i in range(len(upper)):
        upper[i], lower[i] = (
            cosine * upper[i] + sine * lower[i],
            cosine * lower[i] - sine * upper[i],
        )


@kernel
def _remove(factor: np.ndarray, active: np.ndarray, size: int, position: int) -> None:
    for i in range(size):
        row = factor[i][max(position, i - 1) : size]
        for j in range(len(row) - 1):
            row[j] = row[j + 1]
    for i in range(position, size - 1):
        active[i] = active[i + 1]
        _rotate(factor[i][i : size - 1], factor[i + 1][i : size - 1])


@kernel
def _settle(
    gram: np.ndarray,
    cross: np.ndarray,
    noise: np.ndarray,
    l1: float,
    l2: float,
    slopes: np.ndarray,
    signs: np.ndarray,
    gradient: np.ndarray,
    factor: np.ndarray,
    active: np.ndarray,
    size: int,
    ridge: float,
    rounds: int,
    room: np.ndarray,
) -> int:
    """Move `slopes`, with their `gradient`, to the optimum. Count the active columns, or give -1.

    Columns with a sign of zero are not in the factor yet, which has `ridge` on its diagonal.
    """
    step, net = room[0], room[1]
    for _ in range(rounds):
        is_settled, worst = True, 0.0
        for j in range(len(cross)):
            if signs[j] != 0:
                is_settled &= abs(gradient[j] - l2 * slopes[j] - l1 * signs[j]) <= noise[j]
            elif slopes[j] != 0:
                is_settled = False
            elif abs(gradient[j]) - l1 > 10 * noise[j]:
                worst = max(worst, abs(gradient[j]) - l1)
        if is_settled and worst == 0:
            return size
        before = size
        for j in range(len(cross)):
            excess = abs(gradient[j]) - l1
            is_next = ridge != l2 or (is_settled and 6 * excess >= worst)
            enters = is_next and slopes[j] == 0 and excess > 10 * noise[j]
            if signs[j] != 0 or not (enters or slopes[j] != 0):
                continue
            norm = gram[j, j] + ridge
            outside = norm - _project(factor, active, gram[j], step[:size])
            is_dependent = outside < DEPENDENT * norm
            if is_dependent and enters and size > before:
                continue
            # With a tiny pivot, the next step trades this column for one that it depends on.
            step[size] = np.sqrt(max(outside, ROUNDING * norm))
            for i in range(size + 1):
                factor[i, size] = step[i]
            signs[j] = 1.0 if (gradient[j] if enters else slopes[j]) > 0 else -1.0
            active[size], size = j, size + 1
            if is_dependent and enters:
                break
        for i in range(size):
            net[i] = gradient[active[i]] - l2 * slopes[active[i]] - l1 * signs[active[i]]
        while size:
            for i in range(size):
                step[i] = net[i]
            _forward(factor, step[:size])
            _backward(factor, step[:size])
            length, leaving = 1.0, -1
            for i in range(size):
                j = active[i]
                if step[i] * signs[j] < 0 and abs(slopes[j]) <= length * abs(step[i]):
                    length, leaving = abs(slopes[j] / step[i]), i
            for i in range(size):
                slopes[active[i]] += length * step[i]
            if leaving < 0:
                break
            slopes[active[leaving]] = signs[active[leaving]] = 0.0
            _remove(factor, active, size, leaving)
            size -= 1
            for i in range(size):
                net[i] = (1 - length) * net[i + (i >= leaving)]
        set_gradient(gradient, gram, cross, slopes)
    return -1


@kernel
def _if_independent(gram: np.ndarray, factor: np.ndarray, active: np.ndarray, size: int) -> int:
    """Return `size`, or -1 if an active column lies among the others."""
    for i in range(size):
        if factor[i, i] ** 2 < DEPENDENT * gram[active[i], active[i]]:
            return -1
    return size


class Kept(NamedTuple):
    """The last solution and its factor, with room for more columns."""

    factor: np.ndarray
    active: np.ndarray
    signs: np.ndarray
    slopes: np.ndarray
    size: np.ndarray  # (1,): the columns in the factor; below zero if there is none
    ridge: np.ndarray  # (1,): what `trace` has added to its diagonal; NaN if it is of no use


@kernel(allocates=True)
def room_for(columns: int) -> Kept:
    """Return no solution."""
    factor, active = np.empty((columns, columns)), np.empty(columns, np.int64)
    signs, slopes = np.zeros(columns), np.zeros(columns)
    return Kept(factor, active, signs, slopes, np.full(1, -1), np.full(1, np.nan))


def widened(kept: Kept, columns: int) -> Kept:
    """Return the same solution with room for so many columns."""
    wider, old, size = room_for(columns), len(kept.slopes), max(kept.size[0], 0)
    wider.factor[:size, :size] = kept.factor[:size, :size]
    wider.active[:old], wider.signs[:old], wider.slopes[:old] = kept.active, kept.signs, kept.slopes
    return wider._replace(size=kept.size, ridge=kept.ridge)


@kernel(allocates=True)
def resume(
    gram: np.ndarray, cross: np.ndarray, slopes: np.ndarray, l1: float, l2: float, kept: Kept
) -> None:
    """Move `slopes` to the optimum, if it is sure. `kept` is for this `l2` and a leading block."""
    p, reach = len(cross), 0.0
    size: Any = max(kept.size[0], 0)
    for j in range(len(kept.signs) if kept.size[0] < 0 else 0):
        kept.signs[j], kept.slopes[j] = 0.0, slopes[j] if j < p else 0.0
    gradient, noise = np.empty(p), np.empty(p)
    for j in range(p):
        reach += abs(slopes[j]) * np.sqrt(gram[j, j])
    for j in range(p):
        noise[j] = ROUNDING * (reach * np.sqrt(gram[j, j]) + l1)
    factor, active, signs, exact, _, _ = kept
    set_gradient(gradient, gram, cross, exact)
    rounds, room = 100 + 20 * p, np.empty((2, p))
    size = _settle(
        gram, cross, noise, l1, l2, exact, signs, gradient, factor, active, size, l2, rounds, room
    )
    size = _if_independent(gram, factor, active, size)
    kept.size[0] = size
    for j in range(p if size >= 0 else 0):
        slopes[j] = exact[j]


@kernel(allocates=True)
def trace(
    gram: np.ndarray,
    cross: np.ndarray,
    total: float,
    kept: Kept,
    l1: np.ndarray,
    l2: np.ndarray,
    tol: float,
    solutions: np.ndarray,
    slack: np.ndarray,
) -> None:
    """Fill `solutions` (c, p) for each pair of penalties in turn, with NaN where none is sure.

    It starts from what is `kept`, and leaves its last solution there.
    Where the optimum is not unique, the row of `slack`, zero so far, gets a direction in which
    it may move: a blend of all of them. Each `l2` would need its own factor, so with many slopes
    the relative tolerance `tol` is enough: by descent while that is quick, then with a kept factor.
    """
    p = len(cross)
    factor, active, signs, slopes, _, _ = kept
    size, ridge, descends = kept.size[0], kept.ridge[0], True
    gradient, noise, room = np.empty(p), np.empty(p), np.empty((2, p))
    set_gradient(gradient, gram, cross, slopes)
    for c in range(len(l1)):
        reach, used = np.sqrt(total), 0
        for j in range(p):
            reach += abs(slopes[j]) * np.sqrt(gram[j, j])
            used += slopes[j] != 0
        if descends and l2[c] > 0 and used > FEW:
            descends = descend(
                gram, cross, total, slopes, l1[c], l2[c], tol, np.int64(QUICK_SWEEPS)
            )
            ridge = np.nan
            if descends:
                for j in range(p):
                    solutions[c, j] = slopes[j]
                continue
        for is_fresh in (False, True):
            is_stale = not is_fresh and l2[c] != ridge
            if is_stale and not (size > FEW and ridge < 2 * l2[c] < 3 * ridge):
                continue
            if is_fresh:
                # Penalties fall, so a little less ridge will suit the next ones too.
                ridge = l2[c] * (0.8 if used > FEW else 1.0)
                size = 0
                for j in range(p):
                    signs[j] = 0.0
                set_gradient(gradient, gram, cross, slopes)
            allowed = 0.0 if ridge == l2[c] else tol * l1[c]
            for j in range(p):
                noise[j] = ROUNDING * (reach * np.sqrt(gram[j, j]) + l1[c]) + allowed
            rounds = 12 + size // 32 if is_stale else 100 + 20 * p
            found = _settle(
                gram,
                cross,
                noise,
                l1[c],
                l2[c],
                slopes,
                signs,
                gradient,
                factor,
                active,
                size,
                ridge,
                rounds,
                room,
            )
            size = found if found >= 0 or is_fresh else size
            if found >= 0:
                break
        size = _if_independent(gram, factor, active, size)
        if size > 0:
            _find_slack(gram, gradient, noise, l1[c], ridge, signs, factor, active[:size], slack[c])
        ridge = ridge if size >= 0 else np.nan
        for j in range(p):
            solutions[c, j] = slopes[j] if size >= 0 else np.nan
            slopes[j] = slopes[j] if size >= 0 else 0.0
    kept.size[0], kept.ridge[0] = size, ridge


@kernel(allocates=True)
def _find_slack(
    gram: np.ndarray,
    gradient: np.ndarray,
    noise: np.ndarray,
    l1: float,
    l2: float,
    signs: np.ndarray,
    factor: np.ndarray,
    active: np.ndarray,
    slack: np.ndarray,
) -> None:
    along = np.empty(len(active))
    for j in range(len(gradient)):
        is_tied = (
            signs[j] == 0 and gram[j, j] > 0 and abs(gradient[j]) > l1 * (1 - TIE) - 100 * noise[j]
        )
        if is_tied and _project(factor, active, gram[j], along) > (gram[j, j] + l2) * (
            1 - DEPENDENT
        ):
            _backward(factor, along)
            share = (2 + np.sin(j)) / np.sqrt(gram[j, j])  # irregular, so that none cancel
            slack[j] = share
            for i in range(len(active)):
                slack[active[i]] -= share * along[i]
