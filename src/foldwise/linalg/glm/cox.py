"""Cox's partial likelihood, with Efron's ties, for rows that are sorted latest first.

A row's risk set is then the rows before it and its ties, so every sum over one is a running sum.
"""

from typing import Any, NamedTuple

import numpy as np

from foldwise.linalg.compiled import kernel
from foldwise.linalg.glm.loss import Compiled, Loss


class RiskSets(NamedTuple):
    """The loss as the proximal solver takes it. Its state is the weighted relative hazards."""

    stops: np.ndarray  # where the risk set of each distinct time of an event ends
    firsts: np.ndarray  # and where its events begin, which come last in it
    per_copy: np.ndarray  # one over a row's own weight, so that a bootstrap's copies count as ties

    def update(
        self, linear: np.ndarray, weights: np.ndarray, state: np.ndarray, residuals: np.ndarray
    ) -> None:
        _update(self, linear[0], weights, state[0], residuals[0])

    def curve(
        self, state: np.ndarray, weights: np.ndarray, k: int, move: np.ndarray, out: np.ndarray
    ) -> None:
        _curve(self, state[0], weights, move, out[0])


@kernel
def _relative(linear: np.ndarray, weights: np.ndarray, hazards: np.ndarray) -> float:
    """Set `hazards` relative to the greatest, and return its linear predictor."""
    top = -np.inf
    for i in range(len(linear)):
        top = max(top, linear[i]) if weights[i] > 0 else top
    for i in range(len(linear)):
        hazards[i] = weights[i] * np.exp(max(linear[i] - top, -300.0)) if weights[i] > 0 else 0.0
    return top


@kernel(allocates=True)
def _jumps(
    sets: RiskSets, hazards: np.ndarray, weights: np.ndarray, move: np.ndarray
) -> np.ndarray:
    """Return (times, 4): the baseline hazard's jump for survivors and for the tied events.

    Then come the same two, each weighted by the mean of `move` in the risk set.
    """
    jumps, start, at_risk, moved = np.zeros((len(sets.stops), 4)), 0, 0.0, 0.0
    for t in range(len(sets.stops)):
        for i in range(start, sets.firsts[t]):
            at_risk, moved = at_risk + hazards[i], moved + hazards[i] * move[i]
        tied = tied_moved = mass = copies = 0.0
        start = sets.stops[t]
        for i in range(sets.firsts[t], start):
            tied, tied_moved = tied + hazards[i], tied_moved + hazards[i] * move[i]
            mass, copies = mass + weights[i], copies + weights[i] * sets.per_copy[i]
        count = int(copies + 0.5)
        for k in range(count):
            left, each = (1.0, mass) if count == 1 else (1 - k / count, mass / count)
            inverse = 1 / (at_risk + left * tied)
            jump, mean = each * inverse, (moved + left * tied_moved) * inverse
            jumps[t, 0], jumps[t, 1] = jumps[t, 0] + jump, jumps[t, 1] + left * jump
            jumps[t, 2], jumps[t, 3] = jumps[t, 2] + jump * mean, jumps[t, 3] + left * jump * mean
        at_risk, moved = at_risk + tied, moved + tied_moved
    return jumps


@kernel
def _spread(
    sets: RiskSets, jumps: np.ndarray, hazards: np.ndarray, move: np.ndarray, out: np.ndarray
) -> None:
    """Set `out` to each row's hazard times what the jumps up to its time make of its `move`."""
    plain = weighted = 0.0
    out[sets.stops[-1] :] = 0.0
    for t in range(len(jumps) - 1, -1, -1):
        for i in range(sets.firsts[t], sets.stops[t]):
            out[i] = hazards[i] * (move[i] * (plain + jumps[t, 1]) - weighted - jumps[t, 3])
        plain, weighted = plain + jumps[t, 0], weighted + jumps[t, 2]
        for i in range(sets.stops[t - 1] if t else 0, sets.firsts[t]):
            out[i] = hazards[i] * (move[i] * plain - weighted)


@kernel(allocates=True)
def _update(
    sets: RiskSets, linear: np.ndarray, weights: np.ndarray, hazards: np.ndarray, out: np.ndarray
) -> None:
    _relative(linear, weights, hazards)
    jumps = _jumps(sets, hazards, weights, np.zeros(len(linear)))
    _spread(sets, jumps, hazards, np.full(len(linear), -1.0), out)
    for t in range(len(jumps)):
        for i in range(sets.firsts[t], sets.stops[t]):
            out[i] += weights[i]


@kernel(allocates=True)
def _curve(
    sets: RiskSets, hazards: np.ndarray, weights: np.ndarray, move: np.ndarray, out: np.ndarray
) -> None:
    _spread(sets, _jumps(sets, hazards, weights, move), hazards, move, out)


@kernel(allocates=True)
def _residuals(sets: RiskSets, linear: np.ndarray, weights: np.ndarray) -> np.ndarray:
    residuals, hazards = np.empty(linear.shape), np.empty(linear.shape[1])
    for fit in range(len(linear)):
        _update(sets, linear[fit], weights[fit], hazards, residuals[fit])
    return residuals


@kernel(allocates=True)
def _curved(
    sets: RiskSets, linear: np.ndarray, weights: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    curved, hazards = np.empty(columns.shape), np.empty(len(linear))
    _relative(linear, weights, hazards)
    for j in range(len(columns)):
        _curve(sets, hazards, weights, columns[j], curved[j])
    return curved


class PartialLikelihood(Loss):
    """`y` has each row's `time`, whether it ended in the `event`, and its own `weight`.

    It needs an event, and the order of `latest_first`.
    """

    def __init__(self, design: Any, y: np.ndarray) -> None:
        super().__init__(design, y)
        events = np.flatnonzero(y["event"])
        is_new = np.r_[True, np.diff(y["time"][events]) != 0, True]
        per_copy = 1 / np.where(y["weight"] > 0, y["weight"], 1)
        self.sets = RiskSets(events[is_new[1:]] + 1, events[is_new[:-1]], per_copy)

    def like(self, design: Any, rows: Any) -> Loss:
        order = np.argsort(np.arange(self.n)[rows])
        return _Shuffled(design, PartialLikelihood(design[order], self.y[rows][order]), order)

    def on_columns(self, columns: np.ndarray) -> Loss:
        return PartialLikelihood(self.design[:, columns], self.y)

    def values(self, linear: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """It takes the rows' own weights, times any one number, and none of them zero."""
        stops, firsts, _ = self.sets
        events, counts = np.flatnonzero(self.y["event"]), stops - firsts
        starts, times = counts.cumsum() - counts, np.repeat(np.arange(len(counts)), counts)
        linear = np.maximum(linear - linear.max(axis=1, keepdims=True), -300.0)
        hazards = weights * np.exp(linear)
        tied, mass = (np.add.reduceat(each[:, events], starts, 1) for each in (hazards, weights))
        gone = (events - firsts[times]) / counts[times]
        at_risk = hazards.cumsum(axis=1)[:, stops[times] - 1] - gone * tied[:, times]
        expected = np.vecdot(np.log(at_risk), (mass / counts)[:, times])
        return expected - np.vecdot(linear[:, events], weights[:, events])

    def compiled(self) -> Compiled:
        return self.sets

    def residuals(self, linear: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return the weighted martingale residuals (b, n): minus the gradient by `linear`."""
        return _residuals(self.sets, linear, np.ascontiguousarray(weights))

    def gradient(self, coefficients: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return -self.residuals(self.linear(coefficients), weights) @ self.design

    def hessian(self, linear: np.ndarray, weights: np.ndarray) -> np.ndarray:
        pairs = zip(linear, np.ascontiguousarray(weights), strict=True)
        return np.array([_curved(self.sets, *each, self.design.T) @ self.design for each in pairs])

    def diagonal(self, linear: np.ndarray, weights: np.ndarray) -> np.ndarray:
        expected = weights * self.y["event"] - self.residuals(linear, weights)
        return self.sums_of_squares(np.abs(expected))

    def scores(self, linear: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return each row's weighted part in minus the gradient: (n, q)."""
        hazards, events = np.empty(self.n), np.flatnonzero(self.y["event"] * weights)
        _relative(linear, weights, hazards)
        parts = -_curved(self.sets, linear, weights, self.design.T)
        times = np.searchsorted(self.sets.stops, events, side="right")
        for part, column in zip(parts, self.design.T, strict=True):
            jumps = _jumps(self.sets, hazards, weights, column)[times]
            part[events] += weights[events] * (column[events] - jumps[:, 2] / jumps[:, 0])
        return parts.T

    def baseline(self, linear: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, float]:
        """Return the hazard's jumps at the `times`, and the linear predictor that they are for."""
        hazards = np.empty(self.n)
        top = _relative(linear, weights, hazards)
        return _jumps(self.sets, hazards, weights, hazards)[::-1, 0], top

    @property
    def times(self) -> np.ndarray:
        """The distinct times of events, rising."""
        return self.y["time"][self.sets.firsts[::-1]]


class _Shuffled(Loss):
    """The loss of rows in another order than `inner`'s."""

    def __init__(self, design: Any, inner: PartialLikelihood, order: np.ndarray) -> None:
        super().__init__(design, inner.y)
        self.inner, self.order = inner, order

    def gradient(self, coefficients: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return self.inner.gradient(coefficients, weights[:, self.order])

    def hessian(self, linear: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return self.inner.hessian(linear.take(self.order, 1), weights[:, self.order])

    def diagonal(self, linear: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return self.inner.diagonal(linear.take(self.order, 1), weights[:, self.order])


def latest_first(times: np.ndarray, is_event: np.ndarray) -> np.ndarray:
    """Order rows by falling time, with the events last among ties."""
    return np.lexsort((is_event, -times))
