"""The audit of a table that has been read, with a named model."""

from typing import Any

from foldwise.families.recipe import Recipe
from foldwise.studies.audit.result import Audit
from foldwise.studies.audit.study import MATERIAL, audit_of
from foldwise.studies.table.named_models import tuned
from foldwise.tables.problem.problem import Problem


def audit_of_table(
    problem: Problem,
    recipe: Recipe,
    X: Any,
    material: float = MATERIAL,
    shared_groups: str | None = None,
    **keywords: Any,
) -> Audit:
    """Audit `recipe` on `X`, the problem's predictors in the form that the model takes."""
    described = problem.frame.astype(dict.fromkeys(problem.levels, "category"))
    sites = problem.descriptors["site"]
    return audit_of(
        tuned(recipe), X, problem.y, sites, material, shared_groups, keywords, described
    )
