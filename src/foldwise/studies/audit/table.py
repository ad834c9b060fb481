"""The audit of a table that has been read, with a named model."""

from typing import Any

from foldwise.metrics.resolve import canonical_name
from foldwise.studies.audit.result import Audit
from foldwise.studies.audit.study import MATERIAL, audit_of
from foldwise.studies.catalogue import Recipe
from foldwise.tables.problem import Problem


def audit_of_table(
    problem: Problem, recipe: Recipe, X: Any, material: float = MATERIAL, **keywords: Any
) -> Audit:
    """Audit `recipe` on `X`, the problem's predictors in the form that the model takes."""
    named = keywords.get("metric") or ["auc"]
    deciding = named if isinstance(named, str) else named[0]
    by_ranking = problem.classify and canonical_name(deciding) in ("auc", "average_precision")
    # Tuning for ranking alone could pick a penalty that flattens every probability.
    has_probabilities = hasattr(recipe.estimator, "predict_proba")
    model = recipe.tuned(metric="log_loss" if by_ranking and has_probabilities else None)
    described = problem.frame.astype(dict.fromkeys(problem.levels, "category"))
    return audit_of(model, X, problem.y, problem.descriptors["site"], material, keywords, described)
