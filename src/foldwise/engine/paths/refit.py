"""Plain refitting, which works for any estimator and defines the right answer."""

from collections.abc import Collection, Iterator
from contextlib import nullcontext
from functools import partial
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.pipeline import Pipeline

from foldwise.data import Predictions
from foldwise.engine.family import kind_of
from foldwise.engine.path import CandidateFailed, Failed, Fit, Path
from foldwise.engine.paths.offsets import call
from foldwise.engine.paths.stopping import fit_with_validation, rounds_of
from foldwise.engine.sample import Sample
from foldwise.engine.steps import Candidate, Step, transforms_input


class Refit(Path):
    """Clones and fits one candidate's model."""

    def __init__(self, candidate: Candidate, reason: str = "") -> None:
        (self.step,), self.reason = candidate.steps, reason
        self.candidates = np.array([candidate.position])

    def fit(self, train: Sample) -> Iterator[Fit]:
        try:
            model = fit_model(self.step, train)
        except Exception as error:
            yield Failed(self.candidates, error)
        else:
            yield EstimatorFit(self.candidates, model, self.step.prefix)

    def reasons(self) -> list[str]:
        return [self.reason]

    def fits(self, n_splits: int) -> int:
        return n_splits


def fit_model(step: Step, train: Sample) -> Any:
    """Fit a fresh copy of a final step, with its weights, fit parameters and validation set."""
    model, data = step.build(train.seed), train.data
    if fit_with_validation(model, step.prefix, train):
        return model
    keywords = data.params_for(train.rows, step.prefix)
    if data.fit_weights is not None:
        keywords[weight_keyword(model)] = train.fit_weights
    # Keywords name their step, which a pipeline refuses while it routes them by request.
    is_named = isinstance(model, Pipeline) and any("__" in name for name in keywords)
    with config_context(enable_metadata_routing=False) if is_named else nullcontext():
        model.fit(train.X(), train.target, **keywords)
    return model


def weight_keyword(model: Any) -> str:
    """Name the keyword that takes weights to the final step inside a wrapper."""
    if isinstance(model, Pipeline) and not transforms_input(model):
        return f"{model.steps[-1][0]}__{weight_keyword(model.steps[-1][1])}"
    if kind_of(type(model)) == "TransformedTargetRegressor":
        return weight_keyword(model.regressor)
    return "sample_weight"


class EstimatorFit(Fit):
    """A fitted estimator, whose fit parameters were those that start with `prefix`."""

    tiled = False

    def __init__(self, candidates: np.ndarray, model: Any, prefix: str = "") -> None:
        self.candidates, self.model, self.prefix = candidates, model, prefix
        self.parts = {prefix: model}
        self.detail = rounds_of(model)

    def predict(self, sample: Sample, wanted: Collection[str]) -> Predictions:
        outcome, predicted = sample.data.outcome, Predictions()
        of_rows = sample.data.params_for(sample.rows, self.prefix, only_of_rows=True)
        with_offsets = partial(call, of_rows=of_rows)
        try:
            for response in wanted:
                given = outcome.response_of(self.model, response, sample.X(), with_offsets)
                if given is not None:
                    predicted[response] = given[None]
        except Exception as error:
            raise CandidateFailed from error
        return predicted
