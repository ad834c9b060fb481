"""Elastic-net paths: on a whole Gram matrix, or on a working set that grows until it is optimal."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from foldwise.linalg.elastic_net.active_set import TIE, Kept, room_for, trace, widened
from foldwise.linalg.elastic_net.descent import descend
from foldwise.linalg.elastic_net.long_path import ColumnProblem

STRIDE = 10  # penalties solved between checks, which then share one pass over X
FEWEST_ADDED = 32
LIKELY = 0.8  # a column whose gradient is this share of the penalty may soon be needed
ALWAYS_WORKING = 1000  # lasso slopes that are solved exactly, however sparse X is
MOST_WORKING = 4096


class Solved(NamedTuple):
    """Slopes for some `columns`, (c, m): NaN where unsure. See `trace` for `slack`."""

    slopes: np.ndarray
    slack: np.ndarray
    columns: np.ndarray

    @classmethod
    def join(cls, parts: Sequence["Solved"]) -> "Solved":
        """Stack solutions, over every column that any of them has."""
        if len(parts) == 1:
            return parts[0]
        columns = np.unique(np.concatenate([part.columns for part in parts]))
        edges = np.cumsum([0, *(len(part.slopes) for part in parts)])
        slopes, slack = np.zeros((2, edges[-1], len(columns)))
        for part, first, stop in zip(parts, edges, edges[1:], strict=False):
            where = np.s_[first:stop], np.searchsorted(columns, part.columns)
            slopes[where], slack[where] = part.slopes, part.slack
        return cls(slopes, slack, columns)


class GramProblem:
    """Minimises `|y - Xb|² / 2 + l1 |b| + l2 |b|² / 2`, given the cross-products of [X, y]."""

    def __init__(self, products: np.ndarray) -> None:
        self.gram = np.ascontiguousarray(products[:-1, :-1])
        self.cross, self.total = products[-1, :-1].copy(), float(products[-1, -1])
        self.columns = np.arange(len(self.cross))

    def solve(self, l1: np.ndarray, l2: np.ndarray, tol: float) -> Solved:
        """Solve for falling penalties, each from the solution before it."""
        return self._trace(room_for(len(self.cross)), l1, l2, tol)

    def solve_chains(
        self, l1: np.ndarray, l2: np.ndarray, chains: Sequence[np.ndarray], tol: float
    ) -> Solved:
        """Solve for all penalties, whose positions `chains` arranges in falling runs."""
        slopes, slack, columns = Solved.join(
            [self.solve(l1[each], l2[each], tol) for each in chains]
        )
        order = np.argsort(np.concatenate(chains))
        return Solved(slopes[order], slack[order], columns)

    def excess_after_descent(
        self, optimum: np.ndarray, l1: float, l2: float, tol: float, sweeps: int
    ) -> float:
        """Descend from zero, and return the squared distance from `optimum` over its error."""
        slopes = np.zeros(len(self.cross))
        descend(self.gram, self.cross, self.total, slopes, l1, l2, tol, sweeps)
        gap, error = slopes - optimum, self.total + optimum @ (self.gram @ optimum - 2 * self.cross)
        return float(gap @ self.gram @ gap / error) if error > 0 else np.inf

    def _trace(self, kept: Kept, l1: np.ndarray, l2: np.ndarray, tol: float) -> Solved:
        slopes, slack = np.zeros((2, len(l1), len(self.cross)))
        trace(self.gram, self.cross, self.total, kept, l1, l2, tol, slopes, slack)
        return Solved(slopes, slack, self.columns)


class WideProblem(GramProblem):
    """The same for X = `rows - outer(roots, centre)`, which stays sparse if `rows` is."""

    def __init__(self, rows: Any, roots: np.ndarray, centre: np.ndarray, y: np.ndarray) -> None:
        self.rows, self.roots, self.centre, self.y = rows, roots, centre, y
        self.columns, self.held = np.zeros(0, np.intp), rows[:, :0]
        self.gram, self.cross, self.total = np.zeros((0, 0)), np.zeros(0), float(y @ y)
        self.first_gradient = self._gradients(np.zeros((1, 0)))[0]

    def solve(self, l1: np.ndarray, l2: np.ndarray, tol: float) -> Solved:
        parts: list[Solved] = []
        done, kept = 0, room_for(0)
        self._extend(np.abs(self.first_gradient), l1[0])
        while (
            done < len(l1)
            and np.count_nonzero(kept.slopes) <= self._most_active(l2[done])
            and len(self.columns) <= MOST_WORKING
            and l1[done] > 0
        ):
            run, kept = slice(done, done + STRIDE), widened(kept, len(self.cross))
            solved = self._trace(kept, l1[run], l2[run], tol)
            slopes = np.nan_to_num(solved.slopes)
            gradients = np.abs(self._gradients(slopes)) / l1[run, None]
            gradients[:, self.columns] = gradients[np.isnan(solved.slopes).any(axis=1)] = 0
            is_optimal = gradients.max(axis=1) < 1 - TIE
            count = len(slopes) if is_optimal.all() else int(is_optimal.argmin())
            parts.append(Solved(solved.slopes[:count], solved.slack[:count], self.columns))
            done += count
            if count < len(slopes) - 1:  # going back costs more than a new factor
                kept = room_for(len(self.cross))
                kept.slopes[:] = slopes[count]
            if done < len(l1):
                self._extend(gradients.max(axis=0), LIKELY)
        if done < len(l1):
            parts.append(self._descend(kept.slopes, l1[done:], l2[done:], tol))
        return Solved.join(parts)

    def _most_active(self, l2: float) -> float:
        """Return the number of slopes beyond which descent on X is the quicker."""
        length = self.rows.size / len(self.centre)  # of a column, without its zeros if sparse
        return 1.2 * length if l2 > 0 else max(ALWAYS_WORKING, 4 * length)

    def _descend(self, start: np.ndarray, l1: np.ndarray, l2: np.ndarray, tol: float) -> Solved:
        whole = np.zeros(len(self.centre))
        whole[self.columns[: len(start)]] = start
        by_columns = ColumnProblem(self.rows, self.roots, self.centre, self.y)
        slopes, slack = by_columns.solve(whole, l1, l2, tol)
        used = np.flatnonzero(slopes.any(axis=0) | slack.any(axis=0))
        return Solved(slopes[:, used], slack[:, used], used)

    def _gradients(self, slopes: np.ndarray) -> np.ndarray:
        """Return every column's product with the residuals of each row of `slopes`: (c, p)."""
        residuals = self.y - slopes @ self.held.T
        if not self.centre.any():
            return residuals @ self.rows
        residuals += np.outer(slopes @ self.centre[self.columns], self.roots)
        return residuals @ self.rows - np.outer(residuals @ self.roots, self.centre)

    def _extend(self, gradient: np.ndarray, least: float) -> None:
        """Take in the strongest of the columns outside whose gradient is at least `least`."""
        wanted = np.setdiff1d(np.flatnonzero(gradient >= least), self.columns, assume_unique=True)
        most = max(FEWEST_ADDED, len(self.columns) // 2)
        new = wanted[np.argsort(-gradient[wanted], kind="stable")[:most]]
        if not len(new):
            return
        old, added = len(self.columns), self.rows[:, new]
        self.columns = np.r_[self.columns, new]
        if sparse.issparse(added):
            self.held = sparse.hstack([self.held, added], format="csc")
            sums, centre = self.roots @ self.held, self.centre[self.columns]
            centring = np.array([centre, sums - centre * (self.roots @ self.roots)])
            products = (added.T @ self.held).toarray(order="C")
            products -= np.column_stack([sums[old:], centre[old:]]) @ centring
        else:
            self.held = np.hstack([self.held, added])
            products = added.T @ self.held
        gram = np.empty((len(self.columns),) * 2)
        gram[:old, :old], gram[old:], gram[:old, old:] = self.gram, products, products[:, :old].T
        self.gram, self.cross = gram, self.first_gradient[self.columns]
