"""Proportional hazards for many weightings of the same rows."""

from functools import cached_property

import numpy as np
from scipy.linalg import qr

from foldwise.linalg.glm.cox import PartialLikelihood, latest_first
from foldwise.linalg.glm.lasso_path import lasso_path
from foldwise.linalg.glm.newton import FAINT_RIDGE, Objective, newton
from foldwise.linalg.glm.ridge_path import ridge_path
from foldwise.linalg.risks import Baseline

ACCURACY = 1e-9
# With many rows the optimum is well marked, and looser L1 fits keep four digits of a score.
L1_ACCURACY, L1_ACCURACY_OF_MANY, MANY_ROWS = 1e-6, 1e-4, 1000
MOST_BATCH_CELLS = 2**21
REDUNDANT = 1e-13  # a direction's share of the largest variance


class Hazards:
    """One cause's model of rows that are sorted and scaled once, for every fit."""

    def __init__(
        self, X: np.ndarray, times: np.ndarray, is_event: np.ndarray, weights: np.ndarray | None
    ) -> None:
        self.order = order = latest_first(times, is_event)
        own = np.ones(len(order)) if weights is None else weights[order]
        self.y = np.empty(len(order), [("time", float), ("weight", float), ("event", bool)])
        self.y["time"], self.y["weight"], self.y["event"] = times[order], own, is_event[order]
        self.centre, spans = X.mean(axis=0, dtype=np.float64), np.ptp(X, axis=0) > 0
        design = np.asfortranarray(X[order], np.float64)
        design -= self.centre
        self.scales = np.where(spans, np.sqrt(np.vecdot(design.T, design.T) / len(order)), 1)
        design *= spans / self.scales
        self.design = design

    @cached_property
    def loss(self) -> PartialLikelihood:
        """The partial likelihood of the scaled columns."""
        return PartialLikelihood(self.design, self.y)

    def weights(self, copies: np.ndarray) -> np.ndarray:
        """Return the sorted weights (s, n) of sets that have so many copies of each row."""
        return copies.take(self.order, axis=1) * self.y["weight"]

    @np.errstate(all="ignore")
    def slopes(
        self, weights: np.ndarray, alphas: np.ndarray, l1_ratio: float, units: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return slopes (s, c, p) for falling `alphas`, and which of them run off to infinity.

        Each slope is penalised times its `units` (s, p). One that can't be solved is NaN.
        """
        found = np.zeros((len(weights), len(alphas), self.design.shape[1]))
        runs_off, units = np.zeros(found.shape, bool), units / self.scales
        sets, penalised = np.flatnonzero(weights @ self.y["event"]), int(np.count_nonzero(alphas))
        masses = weights.sum(axis=1)
        with_l1 = penalised if l1_ratio else 0  # the first so many alphas
        if len(sets) and with_l1:
            has_many = len(self.order) >= MANY_ROWS and len(weights) > 1
            accuracy = L1_ACCURACY_OF_MANY if has_many else L1_ACCURACY
            strengths = np.outer(masses[sets], alphas[:with_l1])
            path = lasso_path(self.loss, weights[sets], units[sets], strengths, l1_ratio, accuracy)
            found[sets, :with_l1] = path.coefficients
        sizes = units * np.sqrt(masses)[:, None]
        for some in np.array_split(sets, len(sets) * len(self.order) // MOST_BATCH_CELLS + 1):
            if len(some) and len(alphas[part := slice(with_l1, penalised)]):
                path = ridge_path(self.loss, weights[some], sizes[some], alphas[part], ACCURACY)
                found[some, part] = path.coefficients
            if penalised < len(alphas):
                found[some, penalised:] = np.nan
                if len(clear := some[~self.lacks_events(weights[some])]):
                    found[clear, penalised:] = self._unpenalised(weights[clear])[:, None]
        for fit, k in np.argwhere(np.isnan(found[:, :, 0]) & (alphas * l1_ratio == 0)):
            found[fit, k], runs_off[fit, k] = self._held(weights[fit], alphas[k] * sizes[fit] ** 2)
        return found / self.scales, runs_off

    def lacks_events(self, weights: np.ndarray) -> np.ndarray:
        """Find the sets with a label, or the like, that has no event and so no finite slope."""
        is_above = 1.0 * (self.design > self.design.min(axis=0))
        return ((weights @ is_above > 0) & (weights * self.y["event"] @ is_above == 0)).any(axis=1)

    def _unpenalised(self, weights: np.ndarray) -> np.ndarray:
        """Return the shortest optima. A category's 0/1 columns add up to one, so there are many."""
        sizes, axes = np.linalg.eigh(self.design.T @ self.design)
        flat, kept = axes[:, sizes <= REDUNDANT * sizes[-1]], np.arange(len(axes))
        if flat.size:
            kept = np.sort(qr(flat.T, mode="r", pivoting=True)[1][flat.shape[1] :])
        found = np.zeros((len(weights), len(axes)))
        if len(kept):
            loss = self.loss.on_columns(kept) if flat.size else self.loss
            path = ridge_path(loss, weights, np.ones(found[:, kept].shape), np.zeros(1), ACCURACY)
            found[:, kept] = path.coefficients[:, 0]
        return found - found @ flat @ flat.T

    def _held(self, weights: np.ndarray, ridge: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Solve under a faint ridge. A slope that moves much with that ridge has no optimum."""
        at, found = np.zeros((1, len(ridge))), []
        squares = np.maximum(self.loss.sums_of_squares(weights[None]), weights.sum())
        for share in (1e4, 10, 1):
            objective = Objective(self.loss, weights[None], ridge + share * FAINT_RIDGE * squares)
            found.append(at := newton(objective, at, ACCURACY)[0])
        return at[0], np.abs(at[0] - found[1][0]) * self.loss.extents > 0.25

    def baseline(self, slopes: np.ndarray, weights: np.ndarray) -> Baseline:
        """Return the baseline hazard of one fit."""
        if not weights @ self.y["event"]:
            return Baseline(np.zeros(0), np.zeros(0), 0.0)
        jumps, top = self.loss.baseline(self.design @ (slopes * self.scales), weights)
        times, is_seen = self.loss.times, jumps > 0
        return Baseline(times[is_seen], np.cumsum(jumps[is_seen]), top + self.centre @ slopes)
