"""Puts a candidate's fitted steps together again, for those who want the estimator itself."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

from foldwise.data import Data
from foldwise.designs import Round
from foldwise.engine.execution.running import Execution
from foldwise.engine.path import Fit, Path, Value
from foldwise.engine.paths.leading import MappedFit, Wrapper
from foldwise.engine.sample import Sample
from foldwise.engine.steps import Step


class Whole(Wrapper):
    """Its one step is the user's estimator as one candidate sets it. Its one path refits that."""

    def prepared(self, data: Data, rounds: Sequence[Round], execution: Execution) -> Path:
        return Whole(self.steps, [self.rest[0].prepared(data, rounds, execution)])

    def fit(self, train: Sample) -> Iterator[Fit]:
        return (_WholeFit(fit, self.steps[0]) for fit in self.rest[0].fit(train))


class _WholeFit(MappedFit):
    def __init__(self, inner: Fit, template: Step) -> None:
        super().__init__(inner, lambda sample: sample, tiled=False)
        self.template = template

    @cached_property
    def _model(self) -> Any:
        if "" in self.parts:
            return self.parts[""]
        steps = {prefix.removesuffix("__"): part for prefix, part in self.parts.items()}
        return self.template.build(None).set_params(**steps)

    def with_estimator(self, use: Callable[[Any, Sample], Value], sample: Sample) -> Value:
        return use(self._model, sample)
