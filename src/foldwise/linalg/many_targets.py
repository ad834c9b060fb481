"""A ridge or least-squares fit as a linear map of the target, so that it serves many targets."""

from typing import NamedTuple

import numpy as np

from foldwise.linalg.left_out import MOST_RESCALING


class Solver(NamedTuple):
    """The inverse of `X.T @ X + penalty`, as `vectors @ diag(gains) @ vectors.T`."""

    vectors: np.ndarray  # (p, r)
    gains: np.ndarray  # (r,)

    @classmethod
    def of(cls, root: np.ndarray, penalty: float, cutoff: float) -> "Solver":
        """Factor a root of `X.T @ X`, dropping directions below `cutoff` times the strongest."""
        _, singular, right = np.linalg.svd(root, full_matrices=False)
        kept = np.ones(len(singular), bool) if penalty else singular > cutoff * singular[0]
        return cls(right[kept].T, 1 / (singular[kept] ** 2 + penalty))

    def __call__(self, crosses: np.ndarray) -> np.ndarray:
        """Solve for each row of `crosses` (c, p)."""
        return (crosses @ self.vectors * self.gains) @ self.vectors.T

    def relieved(self, crosses: np.ndarray, penalty: float, relief: np.ndarray) -> np.ndarray:
        """Solve with each row's penalties lowered by the shares `relief`; NaN if they are large."""
        unsafe = relief.max(axis=1) > MOST_RESCALING
        relief = np.where(unsafe[:, None], 0, relief)
        solutions = term = self(crosses)
        for _ in range(int(np.log(1e-13) / np.log(max(relief.max(), 1e-6))) + 1):
            term = self(penalty * relief * term)
            solutions = solutions + term
        return np.where(unsafe[:, None], np.nan, solutions)
