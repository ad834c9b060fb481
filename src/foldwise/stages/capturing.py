"""What a model file and a report both keep of a model that was fitted to a table."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from sklearn.pipeline import make_pipeline

from foldwise.engine.steps import candidates_of
from foldwise.stages.freezing import frozen
from foldwise.stages.kinds import Stage
from foldwise.tables.problem.problem import Problem
from foldwise.tables.problem.schema import Schema

CHECKED_ROWS = 2_000


class Captured(NamedTuple):
    """A model of the predictors alone, and its stages if they predict the same on the rows `X`."""

    fitted: Any
    schema: Schema
    stages: list[Stage] | None
    X: np.ndarray


def captured(fitted: Any, problem: Problem, takes_frame: bool) -> Captured:
    """Describe an estimator that was fitted to `problem`."""
    if problem.roles.exposure is not None:  # the same steps, on the predictors alone
        leading = [step.named_transformers_["rest"] for _, step in fitted.steps[:-1]]
        fitted = make_pipeline(*leading, fitted[-1].rates_)
    first = candidates_of(fitted, [{}])[0].steps[0]
    schema = replace(Schema.of(problem), gaps="median" if takes_frame else first.family.gaps)
    X = problem.X[:: len(problem.X) // CHECKED_ROWS + 1].copy()
    schema.fill(X)
    stages = None if takes_frame else frozen(fitted, X, problem.outcome.horizon)
    return Captured(fitted, schema, stages, X)
