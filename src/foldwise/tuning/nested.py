"""Tuning inside each split of a study, so that the planner's shortcuts serve both loops."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from foldwise.calls.failures import failure_notes
from foldwise.calls.options import Options
from foldwise.calls.study import Study
from foldwise.common.errors import FoldwiseError, listing, unknown
from foldwise.common.notes import count_fits, note
from foldwise.data import Data, Predictions
from foldwise.designs import LeaveOneOut, resolve_design
from foldwise.designs.design import units_of
from foldwise.engine.path import Failed, Fit, Path
from foldwise.engine.planner import Outer, models_of, plan
from foldwise.engine.predicting import predict
from foldwise.engine.sample import Blocks, Sample
from foldwise.engine.tasks import all_rows_of
from foldwise.metrics import resolve_metrics
from foldwise.tuning.grid import Flexibility, best_of

RULES = ("best", "one_se")


class Choice(NamedTuple):
    """What tuning chose on one training set, and the inner score that made it choose so."""

    params: dict[str, Any]
    metric: str
    score: float


def check_rule(rule: str, flexibility: Flexibility) -> None:
    """Refuse a rule of choice that can't be applied to the grid."""
    if rule not in RULES:
        raise unknown("rule", rule, RULES)
    if rule == "one_se" and flexibility.ranks is None:
        raise FoldwiseError(
            f"The one_se rule needs to know which values of {listing(flexibility.simpler)} are "
            "simpler; give numbers and simpler={name: 'low' or 'high'}, or use rule='best'."
        )


class Nested(Path):
    """Does on each training set what `Tuned.fit` does, with its groups, times and weights."""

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
        self.estimator, self.grid, self.rule = tuned.estimator, grid, tuned.rule
        self.flexibility = Flexibility.of(tuned.estimator, grid, tuned.simpler)
        check_rule(self.rule, self.flexibility)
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
        metric = resolve_metrics(metric, inner, models_of(self.estimator, grid))[0]
        metric.require_direction()
        shortcuts = outer.shortcuts and options.shortcuts
        self.options = replace(
            options, cv=design, metric=metric, shortcuts=shortcuts, checkpoint=None
        )
        self.outer = Outer(design, metric, shortcuts, outer.sees_data)
        self.paths = plan(self.estimator, grid, inner, self.outer)
        self._finals = {0: plan(self.estimator, grid[:1], inner, self.outer)[0]}
        self.inner_splits = _count_splits(design, inner)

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

    def fit(self, train: Sample) -> Iterator[Fit]:
        try:
            data = self.as_seen(train.as_data())
            index, choice = self._choose(data)
        except Exception as error:
            yield Failed(self.candidates, error)
            return
        if index not in self._finals:
            self._finals[index] = plan(self.estimator, [choice.params], data, self.outer)[0]
        for fit in self._finals[index].fit(all_rows_of(data, self.options.execution)):
            yield _ChosenFit(self, fit, choice)

    def _choose(self, data: Data) -> tuple[int, Choice]:
        study = Study.on(self.estimator, data, self.options, [self.options.metric])
        scores, metric = study.score(self.paths, study.scoring()), study.metrics[0]
        for sentence in (*failure_notes(scores.errors, self.grid), *scores.observed.notes):
            note(sentence)
        count_fits(**scores.observed.fits)
        pooled = scores.pooled(metric)
        index = best_of(metric.badness(pooled))
        if self.rule == "one_se":
            simplest = self.flexibility.one_se(
                metric.badness(pooled), scores.standard_errors(metric)
            )
            index = index if simplest is None else simplest
        return index, Choice(self.grid[index], metric.name, float(pooled[index]))

    def shortcuts(self) -> list[str]:
        return [name for path in self.paths for name in path.shortcuts()]

    def reasons(self) -> list[str]:
        tuning = f"{len(self.grid):,} candidates are compared inside each split."
        return [tuning, *(reason for path in self.paths for reason in path.reasons())]

    def fits(self, n_splits: int) -> int:
        inner = sum(path.fits(self.inner_splits) for path in self.paths)
        return n_splits * (inner + self._finals[0].fits(1))


def _count_splits(design: Any, data: Data) -> int:
    """Estimate the inner splits from all rows, for the plan."""
    if isinstance(design, LeaveOneOut):
        return int(units_of(data).max())
    try:
        return int(design.apply(data, 0).n_splits)
    except FoldwiseError:
        return 1  # the run will say what is wrong, with a training set's numbers


class _ChosenFit(Fit):
    def __init__(self, path: Nested, inner: Fit, choice: Choice) -> None:
        self.path, self.inner, self.detail = path, inner, choice
        self.candidates, self.tiled = path.candidates, inner.tiled

    def predict(self, sample: Sample, wanted: Collection[str]) -> Predictions:
        path = self.path
        if sample.data.params or path.has_threshold:  # as the tuned model knows them
            sample = Sample(Blocks(path.as_seen(sample.data)), rows=sample.rows)
        if path.has_threshold:
            return predict(self.inner, sample, [path.outcome.point], wanted)
        return self.inner.predict(sample, wanted)
