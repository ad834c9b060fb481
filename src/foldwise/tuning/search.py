"""What `Tuned` does with some rows: scores the candidates, racing them or not, and chooses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from foldwise.calls.study import Study
from foldwise.common.errors import FoldwiseError, listing, unknown
from foldwise.common.notes import note
from foldwise.data import Data
from foldwise.designs import Round
from foldwise.engine.path import Path
from foldwise.engine.planner import Outer, plan
from foldwise.engine.run import run
from foldwise.engine.scores import Scores
from foldwise.engine.scoring import Scoring
from foldwise.engine.tally import Tally
from foldwise.metrics import Metric
from foldwise.tuning.grid import Flexibility, best_of
from foldwise.tuning.racing import Contest, Race, check_can_race, stages_of

RULES = ("best", "one_se")


@dataclass(frozen=True, eq=False)
class Search:
    """The candidates, and how one of them is chosen."""

    estimator: Any
    grid: list[dict[str, Any]]
    flexibility: Flexibility
    rule: str
    races: bool
    pick: Callable[[Scores], int] | None = None  # the user's own rule

    @classmethod
    def of(cls, tuned: Any, grid: list[dict[str, Any]], metric: Metric) -> "Search":
        """Check the settings of a `Tuned`."""
        metric.require_direction()
        flexibility = Flexibility.of(tuned.estimator, grid, tuned.simpler)
        if tuned.rule not in RULES:
            raise unknown("rule", tuned.rule, RULES)
        if tuned.rule == "one_se" and flexibility.ranks is None:
            raise FoldwiseError(
                f"The one_se rule needs to know which values of {listing(flexibility.simpler)} are "
                "simpler; give numbers and simpler={name: 'low' or 'high'}, or use rule='best'."
            )
        if tuned.race:
            check_can_race(metric)
        return cls(
            tuned.estimator, grid, flexibility, tuned.rule, bool(tuned.race), tuned.own_rule(grid)
        )

    def scores(
        self, study: Study, paths: Sequence[Path], outer: Outer, all_rows: bool = False
    ) -> Scores:
        """Score the candidates on the study's splits. `paths` are those of them all."""
        scheme, execution = study.scheme, study.options.execution
        if self.races and scheme.leaves_one_out:
            note("Leave-one-out is not raced; use folds to have candidates dropped early.")
        if not self.races or scheme.leaves_one_out or scheme.n_splits == 1:
            return study.score(paths, study.scoring(keep=self.races), all_rows)
        scoring = study.scoring(keep=True)
        contest = Contest(scheme, {number: number for number in range(scheme.n_splits)})
        race = self.race(study, outer, scheme.rounds, scoring, scoring)
        (scores,), observed = race.scores([contest], stages_of(scheme), execution)
        observed = replace(observed, entries=scores.observed.entries)
        if all_rows:
            last = race.paths_for(np.flatnonzero(scores.is_sound).tolist())
            none = [()] * len(last)
            observed.extend(run(last, study.data, scheme.rounds, scoring, execution, True, none))
            observed.fits["spared"] += sum(p.fits(1) for p in paths) - sum(p.fits(1) for p in last)
        return Scores(observed, scoring, study.data, scheme, len(self.grid), scores.dropped)

    def race(
        self,
        study: Study,
        outer: Outer,
        rounds: Sequence[Round],
        scoring: Scoring,
        tally: Tally[Any],
    ) -> Race:
        """Set up a race over any rounds of the study's rows."""
        paths_for = partial(plan, self.estimator, self.grid, study.data, outer)
        ranks = self.flexibility.ranks if self.rule == "one_se" else None
        return Race(paths_for, len(self.grid), study.data, rounds, scoring, tally, ranks)

    def folds_needed(self, made: Round, data: Data) -> int:
        """Say on how many of a round's other folds to compare the candidates."""
        return made.n_blocks - 1

    def choose(self, scores: Scores) -> int:
        """Apply the rule to the first metric."""
        if self.pick is not None:
            return self.pick(scores)
        if scores.is_sound.sum() == 1 and scores.dropped.any():
            return int(scores.is_sound.argmax())
        metric = scores.scoring.metrics[0]
        badness = metric.badness(scores.pooled(metric))
        if self.rule == "one_se":
            simplest = self.flexibility.one_se(badness, scores.standard_errors(metric))
            return best_of(badness) if simplest is None else simplest
        return best_of(badness)
