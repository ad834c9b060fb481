"""Coordinate descent on `b'Gb / 2 - cross'b + l1 |b| + l2 b'b / 2`, for a Gram matrix G."""

import numpy as np

from foldwise.linalg.compiled import kernel

REORDER = {"reassoc", "contract"}  # lets sums use vector instructions, and keeps NaN meaningful


@kernel(fastmath=REORDER)
def dot(left: np.ndarray, right: np.ndarray) -> float:
    """Return the inner product, over the length of `left`."""
    total = 0.0
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@kernel(fastmath=REORDER)
def subtract(target: np.ndarray, multiple: float, values: np.ndarray) -> None:
    """Take a multiple of `values` from `target`."""
    for i in range(len(target)):
        target[i] -= multiple * values[i]


@kernel
def shrunk(value: float, amount: float) -> float:
    """Move `value` towards zero by `amount`, but not past it."""
    return value - amount if value > amount else value + amount if value < -amount else 0.0


@kernel
def set_gradient(
    gradient: np.ndarray, gram: np.ndarray, cross: np.ndarray, slopes: np.ndarray
) -> None:
    """Set `gradient` to `cross - gram @ slopes`. In these solvers gradients point downhill."""
    for j in range(len(gradient)):
        gradient[j] = cross[j]
    for j in range(len(gradient)):
        if slopes[j] != 0:
            subtract(gradient, slopes[j], gram[j])


@kernel
def sweep(
    gram: np.ndarray, gradient: np.ndarray, slopes: np.ndarray, l1: float, l2: float
) -> float:
    """Update each slope once, and `gradient` with it. Return the relative change."""
    change = largest = 0.0
    for j in range(len(slopes)):
        if gram[j, j] > 0:
            new = shrunk(gradient[j] + gram[j, j] * slopes[j], l1) / (gram[j, j] + l2)
            if new != slopes[j]:
                subtract(gradient, new - slopes[j], gram[j])
                change, slopes[j] = max(change, abs(new - slopes[j])), new
            largest = max(largest, abs(new))
    return change / largest if largest > 0 else 0.0


@kernel
def duality_gap(
    gradient: np.ndarray, slopes: np.ndarray, residual: float, l1: float, l2: float
) -> float:
    """Bound the objective's distance from its minimum. `residual` is the sum of squared errors."""
    strongest = squares = size = along = 0.0
    for j in range(len(slopes)):
        net = gradient[j] - l2 * slopes[j]
        strongest, squares = max(strongest, abs(net)), squares + net * net
        size, along = size + abs(slopes[j]), along + net * slopes[j]
        residual += l2 * slopes[j] * slopes[j]
    if l1 == 0:
        return squares / (2 * l2)
    share = l1 / max(strongest, l1)
    return (1 - share) ** 2 * residual / 2 + l1 * size - share * along


@kernel(allocates=True)
def descend(
    gram: np.ndarray,
    cross: np.ndarray,
    total: float,
    slopes: np.ndarray,
    l1: float,
    l2: float,
    tol: float,
    most_sweeps: int,
) -> bool:
    """Improve `slopes` in place, and say whether they met scikit-learn's rule for stopping.

    `total` is the sum of squares of y.
    """
    gradient = np.empty(len(cross))
    set_gradient(gradient, gram, cross, slopes)
    for _ in range(most_sweeps):
        if sweep(gram, gradient, slopes, l1, l2) <= tol:
            residual = total - dot(slopes, cross) - dot(slopes, gradient)
            if duality_gap(gradient, slopes, residual, l1, l2) <= tol * total:
                return True
    return False
