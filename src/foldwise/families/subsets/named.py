"""Selection by name."""

from typing import Any

from sklearn.pipeline import Pipeline

from foldwise.common.errors import FoldwiseError
from foldwise.common.limits import check_limit
from foldwise.families.recipe import Facts, Recipe, counts, encoding, imputing
from foldwise.linalg.selection import MOST_COLUMNS
from foldwise.models.stepwise import StepwiseCox, StepwiseLogistic
from foldwise.models.subsets import BestSubset, Stepwise

# Selection by likelihood fits a model for every term at every step.
MOST_TERMS = {"forward": 500, "backward": 100}
MOST_COEFFICIENTS = 1000
MOST_STEPS = 50


def best(facts: Facts) -> Recipe:
    remedy = "use the forward model, or fewer columns"
    check_limit(facts.width, MOST_COLUMNS, "columns to search exactly", remedy)
    return facts.recipe([("model", BestSubset())], "model__size", facts.sizes())


def forward(facts: Facts) -> Recipe:
    return _stepwise(facts, "forward")


def backward(facts: Facts) -> Recipe:
    return _stepwise(facts, "backward")


def _stepwise(facts: Facts, direction: str) -> Recipe:
    kind = facts.problem.outcome.pick(
        "Stepwise selection", numbers=Stepwise, classes=StepwiseLogistic, survival=StepwiseCox
    )
    if kind is Stepwise:
        model = Stepwise(direction=direction)
        return facts.recipe([("model", model)], "model__size", facts.sizes())
    return _by_likelihood(facts, kind, direction)


def _by_likelihood(facts: Facts, kind: Any, direction: str) -> Recipe:
    problem, remedy = facts.problem, "use the lasso, or fewer predictors"
    count = problem.X.shape[1] + len(facts.terms.interactions)
    check_limit(count, MOST_TERMS[direction], f"predictors for {direction} selection", remedy)
    coefficients = facts.width * (len(problem.outcome.classes) - 1)
    check_limit(coefficients, MOST_COEFFICIENTS, "coefficients to select among", remedy)
    if direction == "backward" and problem.terms >= problem.rarest:
        raise FoldwiseError(
            f"Backward selection starts from all {problem.terms:,} terms, which the "
            f"{problem.rarest:,} rows with the rarest outcome can't fit; use forward or the lasso."
        )
    terms = dict(encoding(problem, facts.terms)).get("terms")
    model = kind(direction=direction, categorical=problem.categorical, terms=terms)
    most = min(count, facts.rows, problem.rarest)
    if direction == "forward":  # among many, the later steps are slow and only fit noise
        most = min(most, max(problem.rarest // 5, 10), MOST_STEPS)
    sizes = counts(most, 40)
    return Recipe(Pipeline([*imputing(problem), ("model", model)]), "model__size", sizes)
