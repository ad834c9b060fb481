"""Someone else's predictions, in a column, as a saved model that only passes them on."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from foldwise.common.errors import FoldwiseError, unknown
from foldwise.common.spelling import option
from foldwise.saved.model import SavedModel, current_versions
from foldwise.stages.kinds import Affine
from foldwise.tables.checks.target import doubtful_event
from foldwise.tables.checks.values import looks_like_codes, missing_codes
from foldwise.tables.findings import Finding, counted, named, quoted, rows_named
from foldwise.tables.problem.grouping import groups_for_testing
from foldwise.tables.problem.measure import unit_of
from foldwise.tables.problem.prepare import problem_of
from foldwise.tables.problem.problem import Problem
from foldwise.tables.problem.roles import Roles
from foldwise.tables.problem.schema import NewRows, Schema
from foldwise.tables.read.cells import Reading

SCALES = ("risks", "percent", "points", "values")
_TOPS = {"risks": 1, "percent": 100}
_NAMES_PERCENT = re.compile("%|pct|percent", re.IGNORECASE)
_REMEDY = (
    "add --scale percent for risks from 0 to 100, --scale risks for those from 0 to 1, or "
    "--scale points for a score that only ranks the rows"
)


def published(
    data: Any, roles: Roles, reading: Reading, column: str, scale: str | None
) -> tuple[SavedModel, NewRows]:
    """Read a table's outcomes, and the predictions in `column`, which are on one of `SCALES`."""
    if scale not in (None, *SCALES):
        raise unknown("scale", scale, SCALES)
    if roles.followup is not None and roles.horizon is None:
        raise FoldwiseError(
            "Predictions are tested at a given time; add --horizon, in the unit of the follow-up."
        )
    if column.casefold() in [name.casefold() for name in roles.descriptors.values()]:
        raise FoldwiseError(
            f"{quoted(column)} has another role; give --predictions its own column."
        )
    asked = replace(roles, features=[column], group=roles.group or "none")
    kind = "numbers" if scale == "values" else None
    problem = _with_predictions(problem_of(data, asked, kind, reading, is_checked=False))
    findings = [*problem.findings, *missing_codes(problem)]
    if roles.followup is not None:
        findings += doubtful_event(problem)
    if roles.group is None:
        groups, found = groups_for_testing(problem)
        if groups is not None:
            problem = replace(problem, descriptors={**problem.descriptors, "group": groups})
        findings += found
    problem.target.check_testable(problem.y, problem.descriptors.get("weight"))
    settle = problem.outcome.pick(
        "Validating", numbers=_of_values, classes=_of_an_event, survival=_of_an_event
    )
    scale, stage = settle(problem, scale)
    about = {"column": problem.frame.columns[0], "scale": scale, "assessed_threshold": None}
    model = SavedModel(
        Schema.of(problem), [stage], None, scale in _TOPS, None, current_versions(), about
    )
    frame = problem.frame.reset_index(drop=True)
    return model, NewRows(
        problem.table,
        problem.rows.index,
        frame,
        problem.X,
        problem.y,
        problem.descriptors,
        problem.keywords,
        tuple(findings),
        problem,
    )


def _with_predictions(problem: Problem) -> Problem:
    """Leave out the rows that have none, since filling one in would test another score."""
    if problem.frame.shape[1] > 1:
        raise FoldwiseError("--predictions takes one column; validate each in turn.")
    (name,) = problem.frame
    if problem.levels or problem.table.kind(name) == "date":
        example = problem.column(name).dropna().unique()[:3]
        raise FoldwiseError(
            f"{quoted(name)} holds {named(example)}; give --predictions a column of numbers."
        )
    if (kept := problem.frame[name].notna().to_numpy()).all():
        return problem
    sentence = (
        f"Left out {counted(int((~kept).sum()), 'row')} with no prediction in {quoted(name)} "
        f"({rows_named(problem.rows.index[~kept])}), so the figures are for rows that have one."
    )
    return replace(
        problem,
        rows=problem.rows[kept],
        frame=problem.frame[kept],
        y=problem.y[kept],
        descriptors={role: each[kept] for role, each in problem.descriptors.items()},
        findings=(*problem.findings, Finding("rows", sentence, (name,), None, True)),
    )


def _of_values(problem: Problem, scale: str | None) -> tuple[str, Affine]:
    values, y = problem.X[:, 0], problem.y
    may_be_risks = 0 <= values.min() <= values.max() <= 1 and looks_like_codes(y)
    if scale not in (None, "values") or (scale is None and may_be_risks):
        raise FoldwiseError(
            f"{quoted(problem.target.name)} holds amounts, and risks or points are for an event; "
            f"name it, as with {option('event', f'>{y.min():g}')}, or if the predictions are of "
            "the amount itself, add --scale values."
        )
    return "values", Affine(np.ones((1, 1)), np.zeros(1))


def _of_an_event(problem: Problem, scale: str | None) -> tuple[str, Affine]:
    (name,), outcome = problem.frame, problem.outcome
    if scale == "values":
        raise FoldwiseError(f"{quoted(problem.target.name)} holds no amounts; {_REMEDY}.")
    if outcome.event is None:
        raise FoldwiseError(
            f"It isn't known which class of {quoted(problem.target.name)} the predictions are "
            f"for, of {named(outcome.classes.tolist())}; name it with --event."
        )
    values, has_signs = problem.frame[name], unit_of(problem.table.cells.frame[name]) == "%"
    if has_signs and scale in (None, "percent"):  # 12% has been read as 0.12
        scale = "risks"
    scale = scale or _evident_scale(values)
    if scale in _TOPS and (is_outside := ~values.between(0, _TOPS[scale])).any():
        row = is_outside.idxmax()
        raise FoldwiseError(
            f"{values[row]:g} in row {row} of {quoted(name)} is no risk from 0 to {_TOPS[scale]}; "
            f"correct it, add {option('na', f'{name}={values[row]:g}')} if it means missing, or "
            "choose another --scale."
        )
    is_event = np.arange(2) == outcome.event
    slopes = np.where(is_event, 1, -1) / _TOPS.get(scale, 1)
    return scale, Affine(slopes[:, None], 1.0 * ~is_event * (scale in _TOPS))


def _evident_scale(values: pd.Series) -> str:
    """Recognise risks. Percentages and points look alike, so only the user can tell them apart."""
    name, is_risk = str(values.name), values.between(0, 1)
    if _NAMES_PERCENT.search(name):
        doubt = "is named like a percentage"
    elif is_risk.mean() > 0.9 and (values % 1).any():  # a stray value is then pointed to
        return "risks"
    else:
        doubt = "is not plainly a column of risks"
    raise FoldwiseError(
        f"{quoted(name)} runs from {values.min():g} to {values.max():g}, and {doubt}; {_REMEDY}."
    )
