"""Runs candidates split by split, and drops each once its paired row losses show that it lost."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

from foldwise.calls.study import some_sound
from foldwise.common.errors import FoldwiseError
from foldwise.data import Data
from foldwise.designs import Round, Scheme
from foldwise.engine.execution.running import Execution
from foldwise.engine.path import Path
from foldwise.engine.predicting import not_a_number
from foldwise.engine.run import run
from foldwise.engine.scores import Scores, held_out_by
from foldwise.engine.scoring import Scored, Scoring
from foldwise.engine.tally import Entry, Observations, Tally
from foldwise.inference.comparison.paired import paired
from foldwise.inference.tested import NoInterval, Tested
from foldwise.metrics import Metric

RISK = 0.05  # of each one-sided test
FEWEST_FITS = 12  # at a time once some are dropped, since fewer would leave cores waiting
SINGLE_STAGES = 10  # after which each stage has as many splits as all before it


def check_can_race(metric: Metric) -> None:
    """Refuse a metric that has no losses to pair."""
    if metric.asks_estimator:
        raise FoldwiseError(
            f"Racing compares candidates row by row, and the scorer {metric.name!r} gives only "
            "a total; give a scorer from make_scorer, or drop race=True."
        )


def stages_of(scheme: Scheme) -> np.ndarray:
    """Say at which stage each split is run."""
    number = np.arange(scheme.n_splits)
    later = SINGLE_STAGES + np.log2(np.maximum(number / SINGLE_STAGES, 1)).astype(int)
    stages = np.where(number < SINGLE_STAGES, number, later)
    if scheme.runs_forward:  # what wins on a short past may lose on a long one, so see both first
        stages[-1] = 0
    return stages


@dataclass
class Contest:
    """One choice among the candidates, by the splits of `scheme`."""

    scheme: Scheme
    places: Mapping[int, int]  # by the run's number for a split, its number in `scheme`
    outer: int | None = None  # the fold that it must not see, where splits test two folds
    entries: list[Entry[Scored]] = field(default_factory=list)


@dataclass
class Race:
    """Runs contests that share splits, so that a fit which several of them need is made once."""

    paths_for: Callable[[Sequence[int]], list[Path]]  # plans some of the candidates
    count: int
    data: Data
    rounds: Sequence[Round]
    scoring: Scoring
    tally: Tally[Any]
    ranks: np.ndarray | None = None  # of flexibility, if the simplest near the best is to win
    finishes: bool = True  # the last one standing is run to the end, for its score

    def scores(
        self, contests: Sequence[Contest], stages: np.ndarray, execution: Execution
    ) -> tuple[list[Scores], Observations[Any]]:
        """Return each contest's scores, and all that was observed. `stages` is by split."""
        observed: Observations[Any] = Observations()
        plan = cache(self.paths_for)
        observed.fits["spared"] = _fits(plan(tuple(range(self.count))), len(stages))
        while (dropped := self._attempt(plan, contests, stages, execution, observed)) is None:
            pass
        results = []
        for contest, after in zip(contests, dropped, strict=True):
            own = Observations(
                sorted(contest.entries, key=lambda each: each.split), observed.errors
            )
            scores = Scores(own, self.scoring, self.data, contest.scheme, self.count, after)
            results.append(some_sound(scores))
        return results, observed

    def _attempt(
        self,
        plan: Callable[[tuple[int, ...]], list[Path]],
        contests: Sequence[Contest],
        stages: np.ndarray,
        execution: Execution,
        observed: Observations[Any],
    ) -> np.ndarray | None:
        """Say after how many splits each contest dropped each candidate; None to start again."""
        dropped, left = np.zeros((len(contests), self.count), int), np.ones(len(stages), bool)
        for contest in contests:
            contest.entries = []
        while left.any() and len(observed.errors) < self.count:
            alive, failures = dropped == 0, len(observed.errors)
            alive[:, list(observed.errors)] = False
            is_settled, coming = alive.sum(axis=1).max() == 1, np.unique(stages[left])
            together = FEWEST_FITS // alive.sum() if dropped.any() else 1
            now = left if is_settled else left & np.isin(stages, coming[: max(together, 1)])
            needed = np.zeros((len(stages), self.count), bool)
            is_open = (alive.sum(axis=1) > 1) | self.finishes | ~dropped.any(axis=1)
            alive &= is_open[:, None]
            for contest, own in zip(contests, alive, strict=True):
                needed[list(contest.places)] |= own
            found = self._run(plan, needed & now[:, None], execution)
            observed.extend(found)
            left = left & ~now
            if len(observed.errors) > failures and dropped.any():
                return None  # some may have been dropped for a leader that has now failed
            for contest, own, after in zip(contests, alive, dropped, strict=True):
                new = [
                    Entry(contest.places[split], candidates, _part(value, contest.outer))
                    for split, candidates, value in found.entries
                    if split in contest.places
                ]
                contest.entries += new
                own[list(observed.errors)] = False
                if new and own.sum() > 1 and left[list(contest.places)].any():
                    beaten = self.beaten(contest, np.flatnonzero(own))
                    after[beaten] = len({entry.split for entry in contest.entries})
        return dropped

    def _run(
        self, plan: Callable[[tuple[int, ...]], list[Path]], needed: np.ndarray, how: Execution
    ) -> Observations[Any]:
        """Fit the candidates that each split `needed`."""
        splits = defaultdict[tuple[int, ...], set[int]](set)
        for split in np.flatnonzero(needed.any(axis=1)).tolist():
            splits[tuple(np.flatnonzero(needed[split]).tolist())].add(split)
        paths = [path for candidates in splits for path in plan(candidates)]
        only = [numbers for candidates, numbers in splits.items() for _ in plan(candidates)]
        if not paths:
            return Observations()
        found = run(paths, self.data, self.rounds, self.tally, how, only=only)
        found.fits["spared"] -= sum(_fits(plan(each), len(splits[each])) for each in splits)
        for _, candidates, value in found.entries:
            broken = np.any([part.test.broken for part in _parts(value)], axis=0)
            found.errors |= {c: not_a_number() for c in candidates[broken].tolist()}
        return found

    def beaten(self, contest: Contest, alive: np.ndarray) -> list[int]:
        """List the candidates that are clearly worse than the leader on the rows so far."""
        metric, in_order = self.scoring.metrics[0], contest.scheme.runs_forward
        held_out = held_out_by(self.data, contest.entries, alive)
        tested = {
            c: Tested(metric, held_out.by([i]), 1, in_order) for i, c in enumerate(alive.tolist())
        }
        badness = {c: float(metric.badness(np.array(tested[c].score))) for c in sorted(tested)}
        leader = min(badness, key=lambda c: np.nan_to_num(badness[c], nan=np.inf))
        beaten = []
        for candidate in badness.keys() - {leader}:
            with suppress(NoInterval):
                difference, p_value = paired(tested[candidate], tested[leader], inflation=1)
                if self.ranks is not None and self.ranks[candidate] < self.ranks[leader]:
                    gap = badness[candidate] - badness[leader] - _margin(tested[leader], contest)
                    p_value = max(p_value, difference._replace(estimate=max(gap, 0)).p_value)
                if p_value < 2 * RISK:
                    beaten.append(candidate)
        return beaten


def _parts(value: Scored | Mapping[int, Scored]) -> list[Scored]:
    return [value] if isinstance(value, Scored) else [*value.values()]


def _part(value: Any, outer: int | None) -> Scored:
    return value if outer is None else value[outer]


def _margin(leader: Tested, contest: Contest) -> float:
    """Foresee the leader's standard error, within which a simpler candidate would still win."""
    held_out, metric = leader.held_out, leader.metric
    splits = [held_out.take(held_out.splits == each) for each in np.unique(held_out.splits)]
    if len(splits) < 3:
        return np.inf
    scores = [metric.defined(each.truth, each.predictions, each.splits)[0] for each in splits]
    # Twice that, since a few splits say little of their spread.
    return float(np.nan_to_num(2 * np.std(scores, ddof=1) / np.sqrt(contest.scheme.k), nan=np.inf))


def _fits(paths: Sequence[Path], n_splits: int) -> int:
    return sum(path.fits(n_splits) for path in paths)
