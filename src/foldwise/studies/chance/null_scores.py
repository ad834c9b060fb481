"""Scores on shuffled targets: one draw at a time, or for least squares many as several targets."""

from dataclasses import dataclass, replace

import numpy as np
from sklearn.model_selection import (
    RepeatedStratifiedKFold,
    StratifiedGroupKFold,
    StratifiedKFold,
    StratifiedShuffleSplit,
)

from foldwise.calls.study import Study
from foldwise.common.notes import note
from foldwise.data import Data, take_rows
from foldwise.designs import Given, Scheme
from foldwise.designs.external import External
from foldwise.designs.shuffle import Shuffle, is_stratified, moved_with
from foldwise.engine.execution.running import Execution
from foldwise.engine.path import Path
from foldwise.engine.paths.offsets import is_offset
from foldwise.engine.run import replicate, run
from foldwise.engine.scores import Scores
from foldwise.engine.scoring import Scoring
from foldwise.outcomes import Several
from foldwise.outcomes.several.metric import OverTargets

CELLS_IN_A_PASS = 2**21  # draws × tested rows
FEWEST_IN_A_PASS = 8
_STRATIFIED = (
    StratifiedKFold | StratifiedGroupKFold | StratifiedShuffleSplit | RepeatedStratifiedKFold
)


def null_scores(
    study: Study, paths: list[Path], shuffle: Shuffle, draws: int
) -> tuple[np.ndarray, bool]:
    """Return the scores (draws, metrics), NaN for a failed draw, and whether passes were shared."""
    execution, splits = study.options.execution, _what_splits_do(study)
    work = _Draws(study, paths, shuffle, splits, draws)
    is_plain = splits == "stay" and study.data.weights is None and study.data.y.ndim == 1
    if is_plain and paths[0].for_several_targets():
        if (count := -(-draws // work.in_a_pass)) == 1:  # its small products don't repay threads
            passes = [work.in_one_pass(0, Execution(execution.seed, n_jobs=1))]
        else:
            passes = replicate(work.in_one_pass, count, execution, "passes")
        found = [each for each in passes if each is not None]
        if len(found) == len(passes):
            return np.vstack(found), True
    return np.array(replicate(work.alone, draws, execution, "shuffles")), False


def _what_splits_do(study: Study) -> str:
    """Say whether they "stay", are "redone" for each target, or "follow" the outcomes.

    Splits that balance the real target but not the shuffled ones would favour the real one.
    """
    design, data = study.scheme.design, study.data
    source = design.source if isinstance(design, External) else design
    if isinstance(design, Given) or not hasattr(source, "split"):
        return "follow" if is_stratified(study.scheme, data) else "stay"
    is_known = type(source).__module__.startswith(("sklearn.", "foldwise."))
    stratifies = isinstance(source, _STRATIFIED) or getattr(source, "stratify", None)
    return "stay" if is_known and not stratifies and data.class_codes is None else "redone"


@dataclass(frozen=True, eq=False)
class _Draws:
    study: Study
    paths: list[Path]
    shuffle: Shuffle
    splits: str
    count: int

    @property
    def in_a_pass(self) -> int:
        rows = max(self.study.data.n, int(self.study.scheme.split_sizes[1].sum()))
        return max(FEWEST_IN_A_PASS, CELLS_IN_A_PASS // rows)

    def _sources(self, draw: int) -> np.ndarray:
        return self.shuffle.sources(Execution(self.study.options.random_state).seed_for(draw))

    def _scheme(self, data: Data, sources: np.ndarray) -> Scheme:
        scheme = self.study.scheme
        if self.splits == "redone":
            return scheme.design.apply(data, self.study.options.random_state)
        return moved_with(scheme, sources) if self.splits == "follow" else scheme

    def alone(self, draw: int, execution: Execution) -> np.ndarray:
        study, sources = self.study, self._sources(draw)
        data = self.shuffle.applied(study.data, sources)
        # An offset, such as the time at risk, is part of the outcome.
        moved = {k: take_rows(v, sources) for k, v in data.params.items() if is_offset(k)}
        data = replace(data, params={**data.params, **moved})
        shuffled = replace(study, data=data, scheme=self._scheme(data, sources))
        scoring = shuffled.scoring()
        observed = run(self.paths, data, shuffled.scheme.rounds, scoring, execution)
        for sentence in observed.notes:
            note(sentence)
        if observed.errors:
            return np.full(len(study.metrics), np.nan)
        scores = Scores(observed, scoring, data, shuffled.scheme, 1)
        return np.concatenate([scores.pooled(metric) for metric in study.metrics])

    def in_one_pass(self, index: int, execution: Execution) -> np.ndarray | None:
        study, path, size = self.study, self.paths[0].for_several_targets(), self.in_a_pass
        assert path is not None
        draws = range(index * size, min((index + 1) * size, self.count))
        # A last draw that is alone goes in twice, since one column is not several.
        targets = study.data.y[
            np.transpose([self._sources(each) for each in (*draws, draws[0])[: max(2, len(draws))]])
        ]
        outcome = Several(study.data.outcome, range(targets.shape[1]))
        data = replace(study.data, y=np.ascontiguousarray(targets), outcome=outcome)
        metrics = [OverTargets.of(metric, targets.shape[1]) for metric in study.metrics]
        scoring = Scoring(metrics)
        found = run([path], data, study.scheme.rounds, scoring, execution)
        if found.errors:
            return None
        scores = Scores(found, scoring, data, study.scheme, 1)
        each = [scores.pooled(replace(metric, is_averaged=False))[0] for metric in metrics]
        return np.column_stack(each)[: len(draws)]
