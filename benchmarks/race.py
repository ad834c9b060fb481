"""Times foldwise and its peers on the same work, and checks that their answers agree."""

import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

BUDGET = 2.0  # seconds of repeats for each runner, beyond its first two calls
LONG = 10.0  # seconds, beside which a first call's imports don't count


class Timed(NamedTuple):
    """The answer of a peer that keeps its own time, as R does to leave out its start."""

    answer: Any
    seconds: float


class Unavailable(Exception):
    """A peer that is not installed. The message says what to install."""


@dataclass
class Race:
    """One piece of work. Every runner returns its answer, usually scores by candidate.

    Answers must agree to a relative `tolerance`. Where peers are only loosely converged,
    `converged()` gives the true answer, and foldwise must be at least as close as the fastest.
    """

    work: str
    ours: Callable[[], Any]
    peers: dict[str, Callable[[], Any]]
    target: float
    tolerance: float = 1e-8
    converged: Callable[[], Any] | None = None

    def run(self):
        """Return a row of the table, and whether the answers agreed."""
        ours, timings, missing = best_of_repeats(self.ours), {}, []
        for name, peer in self.peers.items():
            try:
                timings[name] = best_of_repeats(peer)
            except Unavailable as reason:
                missing.append(f"{name} not run: {reason}")
        if not timings:
            return [self.work, duration(ours.seconds), "; ".join(missing), "", "", ""], True
        fastest = min(timings, key=lambda name: timings[name].seconds)
        peer = timings[fastest]
        if self.converged is None:
            gap = max(distance(ours.answer, each.answer) for each in timings.values())
            agrees, agreement = gap <= self.tolerance, f"{gap:.0e}"
        else:
            truth = self.converged()
            gap, theirs = distance(ours.answer, truth), distance(peer.answer, truth)
            agrees, agreement = gap <= max(theirs, self.tolerance), f"{gap:.0e} (peer {theirs:.0e})"
        ratio = peer.seconds / ours.seconds
        return [
            self.work,
            duration(ours.seconds),
            "; ".join([f"{fastest}, {duration(peer.seconds)}", *missing]),
            f"{ratio:,.{0 if ratio >= 20 else 1 if ratio >= 2 else 2}f}×",
            f"{self.target:,g}×" + ("" if ratio >= self.target else " missed"),
            agreement + ("" if agrees else " DISAGREES"),
        ], agrees


def best_of_repeats(runner):
    """Return the best of several calls, so that imports and workers are warm on all sides."""
    time.sleep(0.2)  # the last runner's BLAS threads spin for a while
    best, calls, start = np.inf, 0, time.perf_counter()
    while calls < 1 + (best < LONG) or (time.perf_counter() - start < BUDGET and calls < 200):
        before = time.perf_counter()
        with warnings.catch_warnings(action="ignore"):
            answer = runner()
        answer = (
            answer if isinstance(answer, Timed) else Timed(answer, time.perf_counter() - before)
        )
        best, calls = min(best, answer.seconds), calls + 1
    return Timed(answer.answer, best)


def distance(answer, truth):
    """Return the largest relative difference."""
    answer, truth = np.asarray(answer, float), np.asarray(truth, float)
    return float(np.max(np.abs(answer - truth) / np.maximum(np.abs(truth), 1e-300)))


def duration(seconds):
    """Word a time."""
    return f"{seconds:.3g} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"
