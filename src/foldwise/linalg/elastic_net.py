"""Elastic-net paths: on a whole Gram matrix, or on a working set that grows until it is optimal."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from foldwise.linalg.active_set import TIE, trace
from foldwise.linalg.descent import descend

STRIDE = 10  # penalties solved between checks, which then share one pass over X
FEWEST_ADDED = 32
MOST_WORKING = 4096  # columns whose Gram matrix may be held


class Solved(NamedTuple):
    """Slopes for the columns in use, (c, m): NaN where unsure. See `trace` for `slack`."""

    slopes: np.ndarray
    slack: np.ndarray


class GramProblem:
    """Minimises `|y - Xb|² / 2 + l1 |b| + l2 |b|² / 2`, given the cross-products of [X, y]."""

    columns: np.ndarray | None = None  # those that the slopes are for, if not all

    def __init__(self, products: np.ndarray) -> None:
        self.gram = np.ascontiguousarray(products[:-1, :-1])
        self.cross, self.total = products[-1, :-1].copy(), float(products[-1, -1])

    def solve(self, l1: np.ndarray, l2: np.ndarray, tol: float) -> Solved:
        """Solve for falling penalties, each from the solution before it."""
        return self._trace(np.zeros(len(self.cross)), l1, l2, tol)

    def descent_converges(self, l1: float, l2: float, tol: float, sweeps: int) -> bool:
        """Say whether plain coordinate descent from zero would stop within so many sweeps."""
        slopes = np.zeros(len(self.cross))
        return bool(descend(self.gram, self.cross, self.total, slopes, l1, l2, tol, sweeps))

    def _trace(self, start: np.ndarray, l1: np.ndarray, l2: np.ndarray, tol: float) -> Solved:
        solved = Solved(*np.zeros((2, len(l1), len(start))))
        trace(self.gram, self.cross, self.total, start, l1, l2, tol, *solved)
        return solved


class WideProblem(GramProblem):
    """The same for X = `rows - outer(roots, centre)`, which stays sparse if `rows` is."""

    columns: np.ndarray

    def __init__(self, rows: Any, roots: np.ndarray, centre: np.ndarray, y: np.ndarray) -> None:
        self.rows, self.roots, self.centre, self.y = rows, roots, centre, y
        self.columns, self.held = np.zeros(0, np.intp), rows[:, :0]
        self.gram, self.cross, self.total = np.zeros((0, 0)), np.zeros(0), float(y @ y)
        self.first_pull = self._pulls(np.zeros((1, 0)))[0]

    def solve(self, l1: np.ndarray, l2: np.ndarray, tol: float) -> Solved:
        parts: list[Solved] = []
        done, start, pull = 0, np.zeros(0), np.abs(self.first_pull)
        self._extend(pull, l1[0])
        while done < len(l1) and len(self.columns) <= MOST_WORKING:
            run = slice(done, done + STRIDE)
            solved = self._trace(_widened(start, len(self.columns)), l1[run], l2[run], tol)
            slopes = np.nan_to_num(solved.slopes)
            pulls = np.abs(self._pulls(slopes))
            pulls[:, self.columns] = 0
            pulls[np.isnan(solved.slopes).any(axis=1)] = 0
            pulls /= np.maximum(l1[run, None], np.finfo(float).tiny ** 0.5)
            is_optimal = pulls.max(axis=1) < 1 - TIE
            count = len(is_optimal) if is_optimal.all() else int(is_optimal.argmin())
            parts.append(Solved(solved.slopes[:count], solved.slack[:count]))
            done, start = done + count, slopes[min(count, len(slopes) - 1)]
            if done < len(l1):
                reach = l1[min(done + STRIDE, len(l1)) - 1] / max(l1[run][-1], 1e-300)
                self._extend(
                    pulls[-1] if is_optimal.all() else pulls.max(axis=0),
                    0.9 * max(reach, 0.9) ** 1.0,
                )
        unsolved = np.full((len(l1) - done, len(self.columns)), np.nan)
        parts.append(Solved(unsolved, np.zeros_like(unsolved)))
        return Solved(
            *(
                np.vstack([_widened(each, len(self.columns)) for each in field])
                for field in zip(*parts, strict=True)
            )
        )

    def _pulls(self, slopes: np.ndarray) -> np.ndarray:
        """Return every column's product with the residuals of each row of `slopes`: (c, p)."""
        residuals = self.y - slopes @ self.held.T
        if not self.centre.any():
            return residuals @ self.rows
        residuals += np.outer(slopes @ self.centre[self.columns], self.roots)
        return residuals @ self.rows - np.outer(residuals @ self.roots, self.centre)

    def _extend(self, pull: np.ndarray, least: float) -> None:
        """Take in the strongest of the columns outside whose pull is at least `least`."""
        wanted = np.setdiff1d(np.flatnonzero(pull >= least), self.columns, assume_unique=True)
        most = max(FEWEST_ADDED, len(self.columns) // 2)
        new = wanted[np.argsort(-pull[wanted], kind="stable")[:most]]
        if not len(new):
            return
        old, added = len(self.columns), self.rows[:, new]
        self.columns = np.r_[self.columns, new]
        if sparse.issparse(added):
            self.held = sparse.hstack([self.held, added], format="csc")
            sums, centre = self.roots @ self.held, self.centre[self.columns]
            products = (added.T @ self.held).toarray() - np.outer(sums[old:], centre)
            products -= np.outer(centre[old:], sums - centre * (self.roots @ self.roots))
        else:
            self.held = np.hstack([self.held, added])
            products = added.T @ self.held
        gram = np.empty((len(self.columns),) * 2)
        gram[:old, :old], gram[old:], gram[:old, old:] = self.gram, products, products[:, :old].T
        self.gram, self.cross = gram, self.first_pull[self.columns]


def _widened(values: np.ndarray, width: int) -> np.ndarray:
    wide = np.zeros((*values.shape[:-1], width))
    wide[..., : values.shape[-1]] = values
    return wide
