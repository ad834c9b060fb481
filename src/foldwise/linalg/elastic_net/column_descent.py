"""Coordinate descent on the columns themselves, for more slopes than a Gram matrix suits.

X is the compressed columns `(values, rows, starts)` less `centre`, their weighted means or zeros.
`errors` leaves that centring out, so that an update touches only one column's rows.
"""

import numpy as np

from foldwise.linalg.compiled import kernel
from foldwise.linalg.elastic_net.descent import REORDER, dot, duality_gap, shrunk, subtract

DEPTH = 5  # sweeps from which one extrapolation is made


@kernel(fastmath=REORDER)
def _sweep(
    values: np.ndarray,
    rows: np.ndarray,
    starts: np.ndarray,
    centre: np.ndarray,
    norms: np.ndarray,
    mass: float,
    chosen: np.ndarray,
    l1: float,
    l2: float,
    slopes: np.ndarray,
    errors: np.ndarray,
    gradient: np.ndarray,
    moves: bool,
) -> float:
    """Set the chosen gradients, and if it `moves`, their slopes. Return the relative change."""
    shift, change, largest = mass * dot(centre, slopes), 0.0, 0.0
    for j in chosen:
        column, where = values[starts[j] : starts[j + 1]], rows[starts[j] : starts[j + 1]]
        is_full, product = len(column) == len(errors), centre[j] * shift
        if is_full:
            product += dot(column, errors)
        else:
            for i in range(len(column)):
                product += column[i] * errors[where[i]]
        gradient[j] = product
        if not (moves and norms[j] > 0):
            continue
        new = shrunk(product + norms[j] * slopes[j], l1) / (norms[j] + l2)
        step, slopes[j] = new - slopes[j], new
        change, largest = max(change, abs(step)), max(largest, abs(new))
        shift += mass * centre[j] * step
        if step != 0 and is_full:
            subtract(errors, step, column)
        elif step != 0:
            for i in range(len(column)):
                errors[where[i]] -= step * column[i]
    return change / largest if largest > 0 else 0.0


@kernel
def _residual(state: np.ndarray, centre: np.ndarray, mass: float) -> float:
    """Return the sum of squared errors of a `state`, which is the slopes and then `errors`."""
    errors = state[len(centre) :]
    return dot(errors, errors) - mass * dot(centre, state) ** 2


@kernel(fastmath=REORDER)
def _objective(state: np.ndarray, centre: np.ndarray, mass: float, l1: float, l2: float) -> float:
    total = _residual(state, centre, mass) / 2
    for j in range(len(centre)):
        total += l1 * abs(state[j]) + l2 * state[j] * state[j] / 2
    return total


@kernel(allocates=True)
def _extrapolate(history: np.ndarray, steps: np.ndarray, blend: np.ndarray) -> None:
    """Blend the last states so that their `steps` cancel most: Anderson's acceleration."""
    system = np.empty((DEPTH, DEPTH + 1))
    for a in range(DEPTH):
        system[a, DEPTH] = 1.0
        for b in range(a + 1):
            system[a, b] = system[b, a] = dot(steps[a], steps[b])
    for a in range(DEPTH):
        for b in range(DEPTH):
            if b != a:
                subtract(system[b], system[b, a] / system[a, a], system[a])
    total = 0.0
    for a in range(DEPTH):
        total += system[a, DEPTH] / system[a, a]
    for i in range(len(blend)):
        blend[i] = 0.0
    for a in range(DEPTH):
        subtract(blend, -system[a, DEPTH] / system[a, a] / total, history[a])


@kernel(allocates=True)
def descend_columns(
    values: np.ndarray,
    rows: np.ndarray,
    starts: np.ndarray,
    centre: np.ndarray,
    norms: np.ndarray,
    mass: float,
    total: float,
    l1: float,
    l2: float,
    tol: float,
    most_sweeps: int,
    state: np.ndarray,
    gradient: np.ndarray,
) -> bool:
    """Improve `state`, the slopes and then `errors`, and say whether it met `descend`'s rule."""
    p = len(norms)
    slopes, errors, chosen = state[:p], state[p:], np.empty(p, np.uint32)
    history, steps = np.empty((DEPTH, len(state))), np.empty((DEPTH, p))
    blend, every = np.empty(len(state)), np.empty(p, np.uint32)
    for j in range(p):
        every[j] = j
    X = values, rows, starts, centre, norms, mass
    while most_sweeps > 0:
        change = _sweep(*X, every, l1, l2, slopes, errors, gradient, np.bool_(True))
        if change <= tol:
            _sweep(*X, every, l1, l2, slopes, errors, gradient, np.bool_(False))
            if duality_gap(gradient, slopes, _residual(state, centre, mass), l1, l2) <= tol * total:
                return True
        count, most_sweeps = 0, most_sweeps - 1
        for j in range(p):
            chosen[count] = j
            count += slopes[j] != 0
        for turn in range(min(4 * DEPTH, most_sweeps)):
            a, most_sweeps = turn % DEPTH, most_sweeps - 1
            for j in range(p):
                steps[a, j] = slopes[j]
            if _sweep(*X, chosen[:count], l1, l2, slopes, errors, gradient, np.bool_(True)) <= tol:
                break
            subtract(steps[a], 1.0, slopes)
            for i in range(len(state)):
                history[a, i] = state[i]
            if a == DEPTH - 1:
                _extrapolate(history, steps, blend)
                if _objective(blend, centre, mass, l1, l2) < _objective(
                    state, centre, mass, l1, l2
                ):
                    for i in range(len(state)):
                        state[i] = blend[i]
    return False
