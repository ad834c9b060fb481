"""Tuning by the outer folds that remain: the model without folds i and j serves both."""

from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from foldwise.calls.study import Study
from foldwise.data import Data
from foldwise.designs import Folds, Round, Scheme
from foldwise.designs.rounds import Split
from foldwise.engine.path import Fit
from foldwise.engine.planner import Outer
from foldwise.engine.sample import Sample
from foldwise.engine.scores import Scores
from foldwise.engine.scoring import Scored, Scoring
from foldwise.engine.tally import Observations
from foldwise.tuning.racing import Contest
from foldwise.tuning.search import Search

MOST_FOLDS = 50


def can_serve(made: Round, data: Data, inner_splits: int) -> bool:
    """Say whether a round's folds can tune too, and with fewer fits than `inner_splits` each."""
    k = made.n_blocks
    if not made.is_partition or made.leaves_one_out or not 3 <= k <= MOST_FOLDS:
        return False
    if (codes := data.class_codes) is not None:
        cells = np.unique(codes.astype(np.intp) * k + made.labels)
        if (np.unique_counts(cells // k).counts < 3).any():
            return False  # some pair of folds would take a whole class with it
    return k - 1 <= 2 * inner_splits


def inner_scores(
    search: Search, study: Study, outer: Outer, made: Round, finishes: bool
) -> tuple[list[Scores], Observations[Any]]:
    """Score the candidates inside each split of a round, and return all that was observed.

    Unless a race `finishes`, its winner's score is not known.
    """
    k, folds = made.n_blocks, np.eye(made.n_blocks, dtype=np.int8)
    needed = search.folds_needed(made, study.data) + k % 2  # with odd k, each sits out one stage
    pairs = [pair for pair in combinations(range(k), 2) if _stage(*pair, k) < needed]
    splits = [Split(1 - folds[i] - folds[j], folds[i] + folds[j]) for i, j in pairs]
    contests = []
    for fold in range(k):
        numbers = [number for number, pair in enumerate(pairs) if fold in pair]
        own = [Split(splits[each].train, splits[each].test - folds[fold]) for each in numbers]
        scheme = Scheme(Folds(max(len(own), 2)), [Round(made.labels, k, own)])
        contests.append(Contest(scheme, {each: at for at, each in enumerate(numbers)}, fold))
    stages = np.array([_stage(*pair, k) for pair in pairs]) * search.races
    scoring = Scoring(study.metrics, keep=search.races)
    race = search.race(study, outer, [Round(made.labels, k, splits)], scoring, _EachFold(scoring))
    return replace(race, finishes=finishes).scores(contests, stages, study.options.execution)


def _stage(first: int, second: int, k: int) -> int:
    """Schedule the pairs as in a round-robin, so that a stage gives each fold one more split."""
    turning = k - 1 + k % 2  # with even k, the last fold stays and meets whichever has no partner
    return (first + (first if second == turning else second)) % turning


@dataclass(frozen=True)
class _EachFold:
    """Scores a split's two test folds apart, each under the other, whose tuning it serves."""

    scoring: Scoring

    def observe(self, fit: Fit, split: int, train: Sample, test: Sample) -> dict[int, Scored]:
        assert test.counts is not None
        found = {}
        for outer in np.flatnonzero(test.counts).tolist():
            counts = test.counts.copy()
            counts[outer] = 0
            found[outer] = self.scoring.observe(fit, split, train, Sample(test.blocks, counts))
        return found
