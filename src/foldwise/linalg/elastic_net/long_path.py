"""The part of an elastic-net path on which very many slopes are not zero."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, lsmr

from foldwise.linalg.elastic_net.column_descent import descend_columns

MOST_SWEEPS = 100_000
NEAR_TIE = 1e-3  # descent leaves the gradients of tied columns well within this of the penalty


class ColumnProblem:
    """Descent for X = `rows - outer(roots, centre)`; `centre` is its weighted means or zeros."""

    def __init__(self, rows: Any, roots: np.ndarray, centre: np.ndarray, y: np.ndarray) -> None:
        self.rows, self.roots, self.centre, self.y = rows, roots, centre, y
        mass = float(roots @ roots)
        if sparse.issparse(rows):
            values, where, starts = rows.data, rows.indices, rows.indptr
            squares = rows.power(2).sum(axis=0)
        else:
            values, where, starts = rows.T.ravel(), np.zeros(0), np.arange(len(centre) + 1) * len(y)
            squares = np.einsum("np,np->p", rows, rows)
        self.norms = squares - mass * centre**2
        self.norms[self.norms < 1e-13 * squares] = 0
        layout = values, where.astype(np.uint32), starts.astype(np.int64)
        self._arguments = *layout, centre, self.norms, mass, float(y @ y)

    def descend(
        self, start: np.ndarray, l1: float, l2: float, tol: float
    ) -> tuple[np.ndarray | None, np.ndarray]:
        """Return the slopes, or None if they did not converge, and the gradients."""
        state, gradient = np.concatenate([start, self.y - self.rows @ start]), np.empty(len(start))
        converged = descend_columns(*self._arguments, l1, l2, tol, MOST_SWEEPS, state, gradient)
        return state[: len(start)] if converged else None, gradient

    def solve(
        self, start: np.ndarray, l1: np.ndarray, l2: np.ndarray, tol: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return slopes and slack, as `trace` does, for all columns."""
        slopes, tied = np.full((len(l1), len(start)), np.nan), np.zeros((len(l1), len(start)), bool)
        for c in range(len(l1)):
            solved, gradient = self.descend(start, l1[c], l2[c], tol)
            if solved is None:
                break
            slopes[c] = start = solved
            tied[c] = (l2[c] == 0) & ((solved != 0) | (np.abs(gradient) > l1[c] * (1 - NEAR_TIE)))
            if 0 < c < len(l1) - 1 and l1[c - 1] > l1[c]:  # the path is nearly straight
                onward = min((l1[c] - l1[c + 1]) / (l1[c - 1] - l1[c]), 1)
                start = solved + onward * (solved - slopes[c - 1])
                start[start * solved <= 0] = 0
        return slopes, self._slack(tied & (self.norms > 0))

    def _slack(self, tied: np.ndarray) -> np.ndarray:
        """Find, for each row of `tied`, a blend of its columns that X maps to zero, if any."""
        slack, used = np.zeros(tied.shape), np.flatnonzero(tied.any(axis=0))
        if not len(used):
            return slack
        if len(tied) == 1 or len(used) < 0.9 * len(self.y):
            blend = self._dependence(used)
            slack[:, used] = blend
            if len(tied) == 1 or not blend.any():
                return slack
        return np.vstack([self._slack(half) for half in np.array_split(tied, 2)])

    def _dependence(self, used: np.ndarray) -> np.ndarray:
        """Take an irregular blend of the columns, and remove the part that X can tell from zero."""
        rows, centre, scale = self.rows[:, used], self.centre[used], np.sqrt(self.norms[used])
        turned = rows.T
        unit_columns = LinearOperator(
            rows.shape,
            matvec=lambda b: rows @ (b / scale) - self.roots * (centre @ (b / scale)),
            rmatvec=lambda r: (turned @ r - centre * (self.roots @ r)) / scale,
            dtype=float,
        )
        blend = 2 + np.sin(used)
        blend -= lsmr(unit_columns, unit_columns @ blend, atol=0, btol=1e-10)[0]
        return np.where(np.abs(blend) > 1e-5, blend / scale, 0)
