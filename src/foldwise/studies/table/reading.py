"""From a table and what the user says of it to a problem, in the command and in `report`."""

from collections.abc import Iterable, Mapping
from numbers import Number
from typing import Any

from sklearn.utils.metadata_routing import get_routing_for_object

from foldwise.common.errors import FoldwiseError
from foldwise.common.spelling import either, keyword
from foldwise.designs import Given
from foldwise.studies.table.named_models import OF_RATES, kind_wanted, usual_metric, without_terms
from foldwise.tables.problem.prepare import problem_of
from foldwise.tables.problem.problem import Problem
from foldwise.tables.problem.roles import Roles
from foldwise.tables.read.cells import Reading


def read_for(
    table: Any, roles: Roles, reading: Reading, models: Iterable[Any], method: Mapping[str, Any]
) -> tuple[Problem, dict[str, Any]]:
    """Return the problem, and a study's keywords: those of its rows, and those of the `method`."""
    cv = method.get("cv")
    if roles.fold_column is not None and cv is not None:
        drop = either("cv", "--cv and --repeats")
        raise FoldwiseError(f"{keyword('fold_column')} fixes the folds; drop {drop}.")
    models = list(models) if roles.exposure is None else [OF_RATES]
    kind = kind_wanted(models, method.get("metric") or ())
    if not method.get("metric") and (usual := usual_metric(models)):
        method = {**method, "metric": [usual]}
    problem = problem_of(table, roles, kind, reading, _is_fixed(cv))
    problem = problem.with_findings(without_terms(models, problem))
    folds = problem.descriptors.get("fold_column")
    return problem, {**problem.keywords, **method, "cv": cv if folds is None else Given(folds)}


def _is_fixed(cv: Any) -> bool:
    """Say whether `cv` brings splits of its own, which groups can't change."""
    if cv is None or isinstance(cv, str | Number):
        return False
    return isinstance(cv, Given) or not get_routing_for_object(cv).consumes("split", ["groups"])
