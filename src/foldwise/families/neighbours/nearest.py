"""Finds each row's nearest rows, and says how far out the search can be believed."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from foldwise.common.threads import spread

PIECE_CELLS = 2**19  # distances held at a time
LEAST_FOR_A_TREE = 1500


class Nearest(NamedTuple):
    """Rows near each of m queries. Every other row's squared distance is at least `horizon`."""

    rows: np.ndarray  # (m, count), in no order
    horizon: np.ndarray  # (m,)


def rounding(columns: int, precision: type = np.float64) -> float:
    """Bound the error of |q|² - 2 q·x + |x|², as a share of |q|² + |q - x|²."""
    return 4 * (columns + 4) * float(np.finfo(precision).eps)


def squared_norms(differences: np.ndarray, power: float) -> np.ndarray:
    """Return the squares of Minkowski lengths along the last axis."""
    if power == 2:
        return np.einsum("...p,...p->...", differences, differences)
    return np.linalg.norm(differences, power, axis=-1) ** 2


class Index:
    """Searches `points`, which are centred, by a tree or by comparing with them all.

    A `rough` comparison is in single precision: twice as fast, with a nearer horizon.
    """

    def __init__(self, points: np.ndarray, power: float, queries: int, rough: bool) -> None:
        self.points, self.power = points, power
        self.tree = (
            KDTree(points, 16, balanced_tree=False) if _suits_a_tree(points, queries) else None
        )
        if self.tree is None and power == 2:
            squares = squared_norms(points, 2)
            self.precision = np.float32 if rough and 1e-20 < squares.max() < 1e30 else np.float64
            self.augmented = np.empty((points.shape[1] + 1, len(points)), self.precision)
            self.augmented[:-1], self.augmented[-1] = points.T, -squares / 2

    def nearest(self, queries: np.ndarray, count: int) -> Nearest:
        """Find at least `count` rows for each query, or all the rows."""
        n, p = self.points.shape
        if count >= n:
            return Nearest(np.tile(np.arange(n), (len(queries), 1)), np.full(len(queries), np.inf))
        find: Callable[[np.ndarray, int], Nearest] = self._compared
        size, work = max(32, min(p, 256), PIECE_CELLS // n), n * (p + 20)
        if self.tree is not None:
            find, size, work = self._from_tree, 1024, 1000 * count
        pieces = [queries[start : start + size] for start in range(0, len(queries), size)]
        found = spread(lambda piece: find(piece, count), pieces, work * len(queries))
        return Nearest(*map(np.concatenate, zip(*found, strict=True)))

    def nearest_to_each(self, count: int) -> Nearest:
        """Search for the points themselves, in the tree's order, which keeps it in the cache."""
        if self.tree is None:
            return self.nearest(self.points, count)
        found, places = (
            self.nearest(self.points[self.tree.indices], count),
            self.tree.indices.argsort(),
        )
        return Nearest(found.rows.take(places, axis=0), found.horizon[places])

    def _from_tree(self, queries: np.ndarray, count: int) -> Nearest:
        assert self.tree is not None
        distances, rows = self.tree.query(queries, count + 1, p=self.power)
        return self._believed(queries, rows[:, :-1], distances[:, -1] ** 2, np.float64)

    def _compared(self, queries: np.ndarray, count: int) -> Nearest:
        if self.power != 2:
            rows, edge = _largest(-cdist(queries, self.points, "minkowski", p=self.power), count)
            return self._believed(queries, rows, edge**2, np.float64)
        augmented = np.ones((len(queries), len(self.augmented)), self.precision)
        augmented[:, :-1] = queries
        rows, edge = _largest(augmented @ self.augmented, count)
        return self._believed(queries, rows, squared_norms(queries, 2) - 2.0 * edge, self.precision)

    def _believed(
        self, queries: np.ndarray, rows: np.ndarray, edge: np.ndarray, precision: type
    ) -> Nearest:
        error = rounding(queries.shape[1], precision) * (squared_norms(queries, self.power) + edge)
        return Nearest(rows, edge - error)


def _suits_a_tree(points: np.ndarray, queries: int) -> bool:
    """Trees win where the rows are many for the number of directions in which they spread."""
    n, p = points.shape
    if n < LEAST_FOR_A_TREE or queries < 200 or p > 30:
        return False
    some = points[:: n // 500]
    spreads = np.linalg.eigvalsh(some.T @ some)
    return n > 200 * 2 ** int((spreads > 0.02 * spreads[-1]).sum())


def _largest(values: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the columns of each row's `count` largest values, and a bound on all the others."""
    m, n = values.shape
    depth = int(np.sqrt(n / (count + 1) / 2))
    if depth < 3:
        order = np.argpartition(values, n - count - 1, axis=1)[:, n - count - 1 :]
        return order[:, 1:].copy(), values[np.arange(m), order[:, 0]]
    # The largest values lie in the groups with the largest maxima, and maxima are cheap.
    groups = n // depth
    maxima = values[:, : groups * depth].reshape(m, depth, groups).max(axis=1)
    best = np.argpartition(maxima, groups - count - 1, axis=1)[:, None, groups - count - 1 :]
    columns = np.empty((m, depth * (count + 1) + n % depth), np.intp)
    columns[:, : n % depth] = np.arange(groups * depth, n)
    columns[:, n % depth :] = (best + groups * np.arange(depth)[:, None]).reshape(m, -1)
    candidates = values.ravel().take(columns + n * np.arange(m)[:, None])
    order = np.argpartition(candidates, -count - 1, axis=1)[:, -count - 1 :]
    edge = candidates[np.arange(m), order[:, 0]]
    return np.take_along_axis(columns, order[:, 1:], axis=1), edge
