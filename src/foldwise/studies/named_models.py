"""Models for a table, given by name or as the user's own estimator."""

from collections.abc import Iterable, Mapping
from typing import Any

from sklearn.base import is_classifier
from sklearn.pipeline import Pipeline

from foldwise.errors import FoldwiseError
from foldwise.metrics import BUILT_IN
from foldwise.metrics.resolve import canonical_name
from foldwise.studies.catalogue import (
    MODELS,
    Entry,
    Recipe,
    encoding,
    entry_for,
    recipe_for,
    unsuited,
)
from foldwise.tables.problem import Problem


def task_for(models: Iterable[Any], metrics: Iterable[Any]) -> bool | None:
    """Say whether models and metrics ask for classes, for numbers, or leave it to the target.

    Only a metric for numbers, or the linear model alone, makes amounts of a 0/1 target.
    """
    entries = [entry_for(each) if isinstance(each, str) else each for each in models]
    tasks = [each.classify if isinstance(each, Entry) else is_classifier(each) for each in entries]
    if next((task for task in tasks if task is not None), False):
        return True
    if len(entries) == 1 and entries[0] is MODELS["linear"]:
        return False
    for name in (canonical_name(each) for each in metrics if isinstance(each, str)):
        if name in BUILT_IN:
            return BUILT_IN[name].needs != "value"
    return None


def recipe_and_predictors(model: Any, problem: Problem) -> tuple[Recipe, Any]:
    """Return the model with its grid, and the predictors in the form that it takes.

    An estimator gets imputed and encoded columns, unless it picks columns for itself.
    """
    if model is None or isinstance(model, str):
        return recipe_for(model, problem), problem.X
    if is_classifier(model) != problem.classify:
        raise unsuited(type(model).__name__, problem)
    from sklearn.compose import ColumnTransformer

    if any(isinstance(part, ColumnTransformer) for part in model.get_params().values()):
        return Recipe(model), problem.frame
    return Recipe(Pipeline([*encoding(problem), ("model", model)])), problem.X


def by_name(models: Mapping[str, Any] | Iterable[Any]) -> dict[str, Any]:
    """Check catalogue names and estimators, and give each a name if it has none."""
    pairs = models.items() if isinstance(models, Mapping) else [(None, each) for each in models]
    named: dict[str, Any] = {}
    for name, model in pairs:
        if isinstance(model, str):
            entry = entry_for(model)
            model = next(known for known, each in MODELS.items() if each is entry)
        elif isinstance(model, type) or not (
            hasattr(model, "fit") and hasattr(model, "get_params")
        ):
            raise FoldwiseError(
                f"{model!r} is not a model; give a name such as 'ridge', or an estimator "
                "such as Ridge()."
            )
        name = str(name or (model if isinstance(model, str) else type(model).__name__))
        if named.setdefault(name, model) is not model:
            raise FoldwiseError(f"Two models are called {name!r}; give a dict that names each.")
    return named
