"""Solves `(K + penalty I) a = Y` for several penalties: on all rows, or on any part of them."""

from collections.abc import Sequence
from operator import call

import numpy as np
from scipy.linalg import eigh_tridiagonal, lapack, solveh_banded

from foldwise.common.threads import spread

MOST_KERNEL_ROWS = 8_000  # such a matrix takes 512 MB, and its decomposition five times as much
TILE_ROWS = 256

# Times for n rows, in units of n³ operations of a matrix product.
CHOLESKY, TRIDIAGONAL, INVERSE_ROOT, EIGEN = 0.7, 3.0, 1.3, 7.0


def solving_cost(rows: int, penalties: int) -> float:
    """Estimate the operations of `dual_solve`."""
    return min(CHOLESKY * penalties, TRIDIAGONAL) * rows**3


def dual_solve(kernel: np.ndarray, Y: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """Return the solution for each penalty: (c, n, t)."""
    n = len(Y)
    if CHOLESKY * len(penalties) < TRIDIAGONAL or n < 3:
        return np.array([lapack.dpotrs(_root(kernel, each), Y)[0] for each in penalties])
    # A penalty shifts the tridiagonal form as it does the matrix, so eigenvectors aren't needed.
    reflectors, scales, diagonal, beside = _tridiagonal(kernel)

    def rotate(columns: np.ndarray, way: str) -> np.ndarray:
        room = 64 * (columns.shape[1] + 65)
        rest = lapack.dormqr("L", way, reflectors, scales, columns[1:], room)[0]
        return np.vstack([columns[:1], rest])

    rotated, beside = rotate(Y, "T"), np.r_[0, beside]
    solved = [solveh_banded([beside, diagonal + each], rotated) for each in penalties]
    return rotate(np.hstack(solved), "N").reshape(n, len(penalties), -1).swapaxes(0, 1)


def _tridiagonal(kernel: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return the reflectors of all rows but the first, their scales, and the two diagonals."""
    packed, diagonal, beside, scales, _ = lapack.dsytrd(kernel.T, lower=1, lwork=32 * len(kernel))
    return np.asfortranarray(packed[1:, :-1]), scales, diagonal, beside


def _eigen(kernel: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Do as `eigh`, with its later stages shared among threads."""
    if (n := len(kernel)) <= TILE_ROWS:
        return np.linalg.eigh(kernel)
    reflectors, scales, diagonal, beside = _tridiagonal(kernel)
    stages = [
        lambda: lapack.dorgqr(reflectors, scales, 64 * n, overwrite_a=1),
        lambda: eigh_tridiagonal(diagonal, beside),
    ]
    (rotation, *_), (values, inner) = spread(call, stages, n**3)
    tiles = [rotation[first : first + TILE_ROWS] for first in range(0, n - 1, TILE_ROWS)]
    return values, np.vstack([inner[:1], *spread(lambda tile: tile @ inner[1:], tiles, n**3)])


def _root(kernel: np.ndarray, penalty: float) -> np.ndarray:
    shifted = kernel.copy()
    shifted.flat[:: len(kernel) + 1] += penalty
    return np.linalg.cholesky(shifted.T).T


class Inverses:
    """Each penalty's inverse on all rows, as `vectors * values @ vectors.T`.

    `factors` pairs vectors (n, n) with the values (c, n) of the penalties that share them.
    """

    def __init__(self, kernel: np.ndarray, Y: np.ndarray, penalties: np.ndarray) -> None:
        def by_cholesky(penalty: float) -> tuple[np.ndarray, np.ndarray]:
            inverse = lapack.dtrtri(_root(kernel, penalty), overwrite_c=1)[0]
            return np.ascontiguousarray(inverse), np.ones((1, len(Y)))

        if INVERSE_ROOT * len(penalties) < EIGEN:
            self.factors = spread(by_cholesky, penalties.tolist(), len(penalties) * len(Y) ** 3)
        else:
            values, vectors = _eigen(kernel)
            self.factors = [(vectors, 1 / (values + penalties[:, None]))]
        self.solutions = [
            each_times(vectors, values[..., None] * (vectors.T @ Y))
            for vectors, values in self.factors
        ]

    @staticmethod
    def cost(rows: int, penalties: int) -> float:
        """Estimate the operations of making them."""
        return min(INVERSE_ROOT * penalties, EIGEN) * rows**3

    @staticmethod
    def cost_without(rows: int, penalties: int, left_out: Sequence[int]) -> float:
        """Estimate those of `without`, for blocks of these sizes."""
        return penalties * sum(1.3 * rows * size**2 + CHOLESKY * size**3 for size in left_out)

    def without(self, rows: np.ndarray) -> np.ndarray:
        """Solve without some rows: (c, n, t), with zeros for those.

        That is the same as moving their targets until their coefficients vanish.
        """
        found = []
        for (vectors, values), solutions in zip(self.factors, self.solutions, strict=True):
            if len(rows):
                block, errors = vectors[rows], []
                for roots, solution in zip(np.sqrt(values), solutions, strict=True):
                    half = block * roots
                    root = np.linalg.cholesky(half @ half.T).T
                    errors.append(lapack.dpotrs(root, solution[rows])[0])
                shifts = values[..., None] * each_times(block.T, np.array(errors))
                solutions = solutions - each_times(vectors, shifts)
                solutions[:, rows] = 0
            found.append(solutions)
        return np.concatenate(found)

    def diagonals(self, rows: np.ndarray) -> np.ndarray:
        """Return the inverses' diagonals at some rows: (c, m)."""
        return np.vstack([values @ vectors[rows].T ** 2 for vectors, values in self.factors])


def each_times(matrix: np.ndarray, stack: np.ndarray) -> np.ndarray:
    """Return `matrix @ stack` for a stack (c, n, t), by one product."""
    return np.tensordot(matrix, stack, (1, 1)).swapaxes(0, 1)
