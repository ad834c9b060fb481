"""libsvm's kernels by matrix products, where libsvm takes one pair of rows at a time."""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg.blas import ddot
from scipy.spatial.distance import cdist

EPSILON = float(np.finfo(np.float64).eps)
TILE_ROWS = 64
NEAR = 100  # up to this `reach`, distances from inner products keep thirteen digits


class Kernel(NamedTuple):
    """`kind` is "linear", "poly" or "rbf"."""

    kind: str
    gamma: float
    coef0: float
    degree: int

    def reach(self, rows: np.ndarray) -> float:
        """Return how many times an RBF kernel magnifies the rounding of these rows' products."""
        return self.gamma * float(np.vecdot(rows, rows).max(initial=0)) if self.is_radial else 0.0

    @property
    def is_radial(self) -> bool:
        """Whether it depends on distances alone."""
        return self.kind == "rbf"

    def largest(self, rows: np.ndarray) -> float:
        """Bound its size between any of these rows."""
        if self.is_radial:
            return 1.0
        square = np.vecdot(rows, rows).max(keepdims=True)
        return self._replace(coef0=abs(self.coef0))._of(square).item()

    def between(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Return its values (m, n), to rounding."""
        if not self.is_radial:
            return self._of(rows @ others.T)
        squares = np.vecdot(others, others)
        if self.gamma * squares.max(initial=0) > NEAR:
            return np.exp(-self.gamma * cdist(rows, others, "sqeuclidean"))
        exponents = (2 * self.gamma * rows) @ others.T
        exponents -= self.gamma * squares
        exponents -= self.gamma * np.vecdot(rows, rows)[:, None]
        return np.exp(exponents, out=exponents)

    def matrix(self, rows: np.ndarray) -> np.ndarray:
        """Return the matrix on which libsvm takes the very steps that it would take on `rows`.

        It stops short of the optimum, so one changed digit can move its answer by `tol`. But it
        keeps only the diagonal in double precision and rounds the rest to single. So the diagonal,
        and the few entries whose rounding is in doubt, are computed in its own way.
        """
        n, squares = len(rows), np.array([ddot(row, row) for row in rows])
        matrix, lengths = np.empty((n, n)), np.sqrt(squares)
        rounding = EPSILON * (8 + 2 * math.sqrt(rows.shape[1]))
        for first in range(0, n, TILE_ROWS):
            tile, stop = slice(first, first + TILE_ROWS), first + TILE_ROWS
            products = rows[tile] @ rows[:stop].T
            if self.is_radial:
                products *= 2 * self.gamma
                products -= self.gamma * squares[:stop]
                products -= self.gamma * squares[tile, None]
                values = np.exp(products, out=products)
                error = values * (rounding * (1 + 4 * self.gamma * squares.max()))
            else:
                error = np.outer(rounding * lengths[tile], lengths[:stop]) * (products != 0)
                values = self._of(products)
                error = np.abs(self._of(products + error) - values) + rounding * np.abs(values)
            in_doubt = (values - error).astype(np.float32) != (values + error).astype(np.float32)
            if in_doubt.any():
                i, j = np.nonzero(in_doubt)
                own = [ddot(rows[first + a], rows[b]) for a, b in zip(i, j, strict=True)]
                values[i, j] = self._as_libsvm(np.array(own), squares[first + i] + squares[j])
            matrix[tile, :stop], matrix[:first, tile] = values, values[:, :first].T
        np.fill_diagonal(matrix, self._as_libsvm(squares, 2 * squares))
        return matrix

    def _as_libsvm(self, products: np.ndarray, squares: np.ndarray) -> np.ndarray:
        if not self.is_radial:
            return self._of(products)
        # NumPy's exponential may differ from the C library's in the last digit.
        return np.array([math.exp(each) for each in -self.gamma * (squares - 2 * products)])

    def _of(self, products: np.ndarray) -> np.ndarray:
        if self.kind == "linear":
            return products
        base, power = self.gamma * products + self.coef0, np.ones_like(products)
        for place in range(int(self.degree).bit_length()):  # by squaring, in libsvm's order
            base = base * base if place else base
            if self.degree >> place & 1:
                power *= base
        return power
