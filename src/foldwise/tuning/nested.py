"""Tuning inside each split of a study, so that the planner's shortcuts serve both loops."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from foldwise.calls.failures import failure_notes
from foldwise.calls.options import Options
from foldwise.calls.study import Study
from foldwise.common.errors import FoldwiseError
from foldwise.common.notes import count_fits, note
from foldwise.data import Data, Predictions
from foldwise.designs import LeaveOneOut, Round, Scheme, resolve_design
from foldwise.designs.design import units_of
from foldwise.engine.execution.running import Execution
from foldwise.engine.path import Failed, Fit, Path
from foldwise.engine.planner import Outer, models_of, plan
from foldwise.engine.predicting import predict
from foldwise.engine.sample import Blocks, Sample
from foldwise.engine.scores import Scores
from foldwise.engine.tally import ALL_ROWS, Observations
from foldwise.engine.tasks import all_rows_of
from foldwise.metrics import resolve_metrics
from foldwise.tuning.remaining_folds import can_serve, inner_scores
from foldwise.tuning.search import Search


class Choice(NamedTuple):
    """What tuning chose on one training set, and the inner score that made it choose so."""

    params: dict[str, Any]
    metric: str
    score: float
    position: int
    tuned: Any = None  # the `Tuned` that made it, less its model, where estimators are wanted
    detail: Any = None  # the chosen model's own


class Nested(Path):
    """Tunes on each training set, with its groups, times and weights.

    Without a `cv` of its own it does so by the study's other folds, if that has folds.
    """

    def __init__(
        self,
        tuned: Any,
        grid: list[dict[str, Any]],
        options: Options,
        position: int,
        prefix: str,
        data: Data,
        outer: Outer,
    ) -> None:
        self.candidates, self.prefix = np.array([position]), prefix
        self.weight_fit = data.weight_fit and tuned.weight_fit
        if tuned.horizon not in (None, data.outcome.horizon):
            raise FoldwiseError(
                f"Tuned has horizon={tuned.horizon!r}; give the study the same horizon, "
                "which Tuned then needs no more."
            )
        self.outcome = data.outcome.with_event(tuned.event, tuned.threshold)
        self.has_threshold, inner = tuned.threshold is not None, self.as_seen(data)
        inherited = outer.design and outer.design.inner()
        design = resolve_design(inherited if options.cv is None else options.cv, inner)
        metric = outer.metric if options.metric is None else options.metric
        metric = resolve_metrics(metric, inner, models_of(tuned.estimator, grid))[0]
        self.search, self.tuned = Search.of(tuned, grid, metric), tuned if outer.is_whole else None
        shortcuts = outer.shortcuts and options.shortcuts
        self.options = replace(
            options, cv=design, metric=metric, shortcuts=shortcuts, checkpoint=None
        )
        self.outer = Outer(design, metric, shortcuts, outer.sees_data, metric.asks_estimator)
        self.paths = plan(tuned.estimator, grid, inner, self.outer)
        self._finals: dict[int, Path] = {}
        self.final(0, inner)
        self.inner_splits = _count_splits(design, inner)
        self.shares_folds = options.cv is None and outer.scheme is not None
        rounds = outer.scheme.rounds if outer.scheme else ()
        self.shared_folds = [each.n_blocks for each in rounds if self._shares(each, inner)]
        self.choices: dict[int, Any] = {}  # by split, where made beforehand

    def __getstate__(self) -> dict[str, Any]:
        # Plans made along the way must not change a checkpoint's key.
        return {**vars(self), "_finals": {0: self._finals[0]}}

    def as_seen(self, data: Data) -> Data:
        """Give rows the tuned model's own fit parameters, event and threshold."""
        params: Mapping[str, Any] = {
            name.removeprefix(self.prefix): value
            for name, value in data.params.items()
            if name.startswith(self.prefix)
        }
        return replace(data, params=params, weight_fit=self.weight_fit, outcome=self.outcome)

    def _shares(self, made: Round, data: Data) -> bool:
        return self.shares_folds and can_serve(made, data, self.inner_splits)

    def prepared(self, data: Data, rounds: Sequence[Round], execution: Execution) -> Path:
        if not self.shares_folds:
            return self
        ready, data, first = copy(self), self.as_seen(data), 0
        ready.choices, options = {**self.choices}, replace(self.options, **_running(execution))
        for made in rounds:
            if self._shares(made, data):
                scheme = Scheme(self.options.cv, [made])
                study = Study(self.search.estimator, data, scheme, [options.metric], options)
                ready.choices |= enumerate(self._choose_all(study, made), first)
            first += len(made.splits)
        return ready

    def _choose_all(self, study: Study, made: Round) -> Sequence[Choice | Exception]:
        try:
            each, observed = inner_scores(
                self.search, study, self.outer, made, self.tuned is not None
            )
            self._report(observed)
            return [self.choice(replace(study, scheme=own.scheme), own) for own in each]
        except Exception as error:
            return [error] * made.n_blocks

    def fit(self, train: Sample) -> Iterator[Fit]:
        choice = self.choices.get(ALL_ROWS if train.split is None else train.split)
        try:
            if choice is None:
                data = self.as_seen(train.as_data())
                choice, rows = self._choose(data), all_rows_of(data, self.options.execution)
            else:  # the folds' summaries then serve all the final fits
                seen, old = self.as_seen, train.blocks
                blocks = old.shared(self, lambda: Blocks(seen(old.data), old.labels, old.count))
                rows = Sample(blocks, train.counts, seed=self.options.execution.seed_for(ALL_ROWS))
        except Exception as error:
            choice = error
        if isinstance(choice, Exception):
            yield Failed(self.candidates, choice)
            return
        yield from self.fits_of(choice, rows)

    def fits_of(self, choice: Any, rows: Sample) -> Iterator[Fit]:
        """Fit what was chosen."""
        for fit in self.final(choice.position, rows.data).fit(rows):
            yield ChosenFit(self, fit, choice, rows)

    def final(self, position: int, data: Data) -> Path:
        """Return the path of one candidate."""
        if position not in self._finals:
            outer = self.outer._replace(is_whole=self.tuned is not None)
            setting = self.search.grid[position]
            self._finals[position] = plan(self.search.estimator, [setting], data, outer)[0]
        return self._finals[position]

    def _choose(self, data: Data) -> Choice:
        study = Study.on(self.search.estimator, data, self.options, [self.options.metric])
        scores = self.search.scores(study, self.paths, self.outer)
        self._report(replace(scores.observed, errors=scores.errors))
        return self.choice(study, scores)

    def failures(self, errors: Mapping[int, BaseException]) -> list[str]:
        """Word which candidates failed."""
        return failure_notes(errors, self.search.grid)

    def _report(self, observed: Observations[Any]) -> None:
        for sentence in (*self.failures(observed.errors), *observed.notes):
            note(sentence)
        count_fits(**observed.fits)

    def choice(self, study: Study, scores: Scores) -> Any:
        """Read one training set's inner scores as what `fits_of` takes."""
        index, metric = self.search.choose(scores), self.options.metric
        tuned = None if self.tuned is None else copy(self.tuned)
        if tuned is not None:
            tuned.record(self.search, study, self.paths, scores)
        score = float(scores.pooled(metric)[index])
        return Choice(self.search.grid[index], metric.name, score, index, tuned)

    def shortcuts(self) -> list[str]:
        return [name for path in self.paths for name in path.shortcuts()]

    def reasons(self) -> list[str]:
        compared = "raced" if self.search.races else "compared"
        tuning = f"{len(self.search.grid):,} candidates are {compared} inside each split"
        if self.shared_folds:
            tuning += ", on the other folds, so that a fit without two folds serves both"
        return [f"{tuning}.", *(reason for path in self.paths for reason in path.reasons())]

    def fits(self, n_splits: int) -> int:
        shared = self.shared_folds if n_splits >= sum(self.shared_folds) else []
        inner = sum(k * (k - 1) // 2 for k in shared) + (n_splits - sum(shared)) * self.inner_splits
        return sum(path.fits(inner) for path in self.paths) + n_splits * self._finals[0].fits(1)


def _running(execution: Execution) -> dict[str, Any]:
    return {name: value for name, value in vars(execution).items() if name != "seed"}


def _count_splits(design: Any, data: Data) -> int:
    """Estimate the inner splits from all rows, for the plan."""
    if isinstance(design, LeaveOneOut):
        return int(units_of(data).max())
    try:
        return int(design.apply(data, 0).n_splits)
    except FoldwiseError:
        return 1  # the run will say what is wrong, with a training set's numbers


class ChosenFit(Fit):
    """The chosen candidate's fit, with the choice as its detail."""

    def __init__(self, path: Nested, inner: Fit, choice: Choice, train: Sample) -> None:
        self.path, self.inner = path, inner
        self.detail = choice._replace(tuned=None, detail=inner.detail)
        self.candidates, self.tiled = path.candidates, inner.tiled
        if choice.tuned is not None and inner.parts:
            choice.tuned.best_estimator_ = inner.with_estimator(lambda model, _: model, train)
            self.parts = {path.prefix: choice.tuned}

    def predict(self, sample: Sample, wanted: Collection[str]) -> Predictions:
        path = self.path
        if sample.data.params or path.has_threshold:  # as the tuned model knows them
            sample = Sample(Blocks(path.as_seen(sample.data)), rows=sample.rows)
        if path.has_threshold:
            return predict(self.inner, sample, [path.outcome.point], wanted)
        return self.inner.predict(sample, wanted)
