"""Tunes each contender and chooses among them, inside each split, with no fit made twice."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from math import ceil
from typing import Any, NamedTuple

import numpy as np

from foldwise.calls.options import Options
from foldwise.calls.study import Study
from foldwise.common.errors import FoldwiseError, listing
from foldwise.data import Data
from foldwise.designs import Round, Scheme
from foldwise.engine.path import Failed, Fit
from foldwise.engine.sample import Sample
from foldwise.engine.scores import Scores, held_out_by
from foldwise.engine.scoring import Scored
from foldwise.engine.tally import ALL_ROWS, Entry
from foldwise.inference.comparison.paired import paired
from foldwise.inference.tested import NoInterval, Tested
from foldwise.metrics import Metric
from foldwise.studies.report.contenders import Contenders
from foldwise.tuning.grid import best_of
from foldwise.tuning.nested import Choice, ChosenFit, Nested
from foldwise.tuning.racing import Contest, Race
from foldwise.tuning.search import Search

# Shares of the best loss. A simpler model gives way to a gain that is shown to pass the first, or
# that is estimated to pass the second, since a few rows may be unable to prove a far larger one.
MATERIAL_GAIN, MOST_FORGONE = 0.025, 0.05
ENOUGH_ROWS, ENOUGH_EVENTS = 1500, 150  # to test on inside a split
LEVEL = 0.95


def suffices(metric: Metric, score: float, best: float, least_gap: float) -> bool:
    """Say whether a simpler model may stand in for the best, which is `least_gap` ahead or more."""
    gap = metric.badness(np.array(score)) - metric.badness(np.array(best))
    loss = _loss(metric, best)
    return bool(gap <= MOST_FORGONE * loss and least_gap <= MATERIAL_GAIN * loss)


def least_gap(bounds: tuple[float, float]) -> float:
    """Return how far from zero a difference's interval stays."""
    return max(bounds[0], -bounds[1], 0.0)


def _loss(metric: Metric, score: float) -> float:
    return abs(score - (metric.perfect or 0))


class _Best(NamedTuple):
    """One model's best candidate on the rows so far."""

    position: int
    tested: Tested

    @property
    def badness(self) -> float:
        return float(self.tested.metric.badness(np.array(self.tested.score)))

    def least_gap_to(self, other: "_Best") -> float:
        with suppress(NoInterval):
            return least_gap(paired(self.tested, other.tested).difference.bounds(LEVEL))
        return 0.0


@dataclass(frozen=True, eq=False)
class _AmongModels(Search):
    """Each candidate is a setting of one of `models`, which may run from simple to flexible."""

    models: Any = None
    prefers_simple: bool = False

    def folds_needed(self, made: Round, data: Data) -> int:
        codes = data.scored.class_codes
        rarest = data.n if codes is None else np.unique_counts(codes).counts.min()
        share = max(ENOUGH_ROWS / data.n, ENOUGH_EVENTS / rarest)
        return min(ceil(share * made.n_blocks), made.n_blocks - 1)

    def race(self, *arguments: Any) -> Race:
        return _RaceOfModels(**vars(super().race(*arguments)), search=self)

    def bests(
        self,
        entries: Sequence[Entry[Scored]],
        among: np.ndarray,
        metric: Metric,
        data: Data,
        scheme: Scheme,
    ) -> dict[int, _Best]:
        """Find each model's best `among` some candidates, on the splits that the model ran."""
        found = {}
        for model in np.unique(self.models[among]).tolist():
            own = among[self.models[among] == model]
            held_out = held_out_by(data, entries, own)
            with suppress(FoldwiseError):  # none has a score
                best = best_of(metric.badness(metric.score(held_out)))
                tested = Tested(metric, held_out.by([best]), in_order=scheme.runs_forward)
                found[model] = _Best(int(own[best]), tested)
        return found

    def winner(self, bests: Mapping[int, _Best]) -> int:
        """Pick the best model, or the simplest that suffices in its place."""
        top = [*bests][best_of(np.array([each.badness for each in bests.values()]))]
        for model, each in bests.items() if self.prefers_simple else ():
            scores = each.tested.score, bests[top].tested.score
            if model < top and suffices(each.tested.metric, *scores, each.least_gap_to(bests[top])):
                return model
        return top


@dataclass
class _RaceOfModels(Race):
    """Drops whole models, since one model's settings share nearly all their work."""

    search: Any = None

    def beaten(self, contest: Contest, alive: np.ndarray) -> list[int]:
        search, metric = self.search, self.scoring.metrics[0]
        bests = search.bests(contest.entries, alive, metric, self.data, contest.scheme)
        if len(bests) < 2:
            return []
        top = min(bests, key=lambda model: bests[model].badness)
        margin = MATERIAL_GAIN * _loss(metric, bests[top].tested.score) * search.prefers_simple
        lost = [
            model
            for model, each in bests.items()
            if model != top and each.least_gap_to(bests[top]) > margin * (model < top)
        ]
        return alive[np.isin(search.models[alive], lost)].tolist()


class Picks(NamedTuple):
    """On one training set: the `winner` among the models, and each one's best candidate."""

    winner: int
    positions: Mapping[int, int]


class Choosing(Nested):
    """Its first candidate is the whole procedure, and the others are the models, each tuned."""

    def __init__(self, study: Study, contenders: Contenders, on_all_rows: Picks) -> None:
        chooser = study.estimator
        options, grid = Options.of(chooser._keywords()), contenders.grid
        super().__init__(chooser, grid, options, 0, "", study.data, study.outer)
        self.names, self.settings = list(contenders.recipes), contenders.settings
        models = np.array([self.names.index(name) for name, _ in self.settings])
        own: Any = {"races": True, "models": models, "prefers_simple": contenders.are_defaults}
        self.search: _AmongModels = _AmongModels(**vars(self.search) | own)
        self.candidates, self.shares_folds = np.arange(1 + len(self.names)), True
        self.choices = {ALL_ROWS: on_all_rows}

    def failures(self, errors: Mapping[int, BaseException]) -> list[str]:
        names = listing(dict.fromkeys(repr(self.settings[each][0]) for each in sorted(errors)))
        sentence = f"Some settings of {names} could not be fitted in a split, and were passed over."
        return [sentence] if errors else []

    def choice(self, study: Study, scores: Scores) -> Picks:
        among, metric = np.flatnonzero(~scores.failed), self.options.metric
        bests = self.search.bests(
            scores.observed.entries, among, metric, scores.data, scores.scheme
        )
        standing = {model: each for model, each in bests.items() if scores.is_sound[each.position]}
        return Picks(self.search.winner(standing), {m: each.position for m, each in bests.items()})

    def fits_of(self, choice: Picks, rows: Sample) -> Iterator[Fit]:
        for model in range(len(self.names)):
            if (position := choice.positions.get(model)) is None:
                yield Failed(np.array([1 + model]), FoldwiseError("no setting could be fitted"))
                continue
            chosen = Choice(self.settings[position][1], self.options.metric.name, np.nan, position)
            for fit in self.final(position, rows.data).fit(rows):
                own = ChosenFit(self, fit, chosen, rows)
                for candidate in (0, 1 + model) if model == choice.winner else (1 + model,):
                    (each := copy(own)).candidates = np.array([candidate])
                    yield each
