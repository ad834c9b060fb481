"""From a file or a frame, and what the user says of its columns, to a checked problem."""

from dataclasses import replace
from typing import Any

import pandas as pd

from foldwise.common.errors import FoldwiseError
from foldwise.common.spelling import option
from foldwise.tables.checks import check
from foldwise.tables.findings import Finding, counted, named, quoted, rows_named
from foldwise.tables.parse.column import Kind, is_numeric
from foldwise.tables.parse.missing import missing_codes, unused_codes
from foldwise.tables.parse.spelling import Names, key
from foldwise.tables.parse.table import Table
from foldwise.tables.problem.copies import duplicated, without_row_names
from foldwise.tables.problem.grouping import grouped
from foldwise.tables.problem.predictors import check_finite, choose_predictors
from foldwise.tables.problem.problem import Problem, as_predictor
from foldwise.tables.problem.roles import Roles
from foldwise.tables.problem.status import Status, check_followup
from foldwise.tables.problem.target import Target
from foldwise.tables.problem.terms import Terms
from foldwise.tables.read.cells import Reading
from foldwise.tables.read.load import load
from foldwise.tables.read.source import MOST_CELLS

_UNKNOWN = {"unknown", "unk", "not known", "missing", "pending", "not recorded", "?"}


def problem_of(
    data: Any,
    roles: Roles,
    kind: str | None = None,
    reading: Reading | None = None,
    has_own_splits: bool = False,
    is_checked: bool = True,
) -> Problem:
    """Read and check a file or a frame. `kind` settles the outcome of a numeric target.

    Rows that belong together get groups, unless the roles or the caller's own splits settle that.
    `is_checked`: look for what would spoil a model fitted to the rows.
    """
    cells = load(data, [roles.target], reading)
    names = Names(cells.frame.columns)
    is_ungrouped = roles.declines_groups(names)
    roles = (replace(roles, group=None) if is_ungrouped else roles).spelled_as(names)
    table = Table.of(cells, missing_codes(roles.na, cells), kinds_for(roles), keep=roles.named)
    roles.spelled_as(Names(table.frame.columns))  # an empty column with no name is gone by now
    findings = [*table.findings, *unused_codes(roles.na, cells)]
    findings += table.require(roles.descriptors.values())
    frame = described_rows(table, roles.descriptors, findings)
    frame = _with_known_outcomes(frame, roles, findings)
    frame = _with_added_measured(frame, roles, findings)
    is_codes = roles.target in roles.categorical
    target = (
        Target.of(frame[roles.target], roles.event, kind, is_codes)
        if roles.followup is None
        else Status.read(frame, roles)
    )
    if roles.exposure is not None and target.classes is not None:
        raise FoldwiseError(
            f"{quoted(roles.target)} holds classes, but an exposure is for counts; write each "
            "row's number of events, or for the time to one event use --followup."
        )
    if target.rule and len(target.labels) > 2:
        others = frame[roles.target][target.values(frame[roles.target]) == 0].unique()
        sentence = f"In {quoted(roles.target)}, the event is set against {named(others)}."
        findings.append(Finding("event", sentence, (roles.target,)))
    choice = choose_predictors(table, frame, roles)
    findings += [*choice.findings, *table.require(choice.predictors)]
    if roles.drop_duplicates:
        compared = without_row_names(frame, tuple(choice.identifiers))
        if (again := duplicated(compared)).any():
            sentence = f"Left out {rows_named(frame.index[again])}: the same as an earlier row."
            frame, findings = frame[~again], [*findings, Finding("duplicates", sentence)]
    predictors, levels = _predictors(frame[choice.predictors], roles)
    problem = Problem(
        roles,
        table,
        frame,
        predictors,
        levels,
        target,
        target.y_of(frame, roles.descriptors),
        {role: frame[n].to_numpy() for role, n in roles.descriptors.items() if role != "target"},
        choice.left_out,
        tuple(choice.identifiers),
        tuple(findings),
        asked=Terms.of(roles, names, predictors, levels),
    )
    problem = problem if is_ungrouped else grouped(problem, has_own_splits)
    return problem.with_findings(check(problem, kind is not None) if is_checked else [])


def _with_known_outcomes(
    frame: pd.DataFrame, roles: Roles, findings: list[Finding]
) -> pd.DataFrame:
    """Leave out unknown outcomes, which would otherwise count as not the event."""
    column = frame[roles.target]
    if roles.event is None or column.dtype.kind != "O":
        return frame
    given = (str(each).lstrip("!=<>") for each in (roles.event, roles.competing, roles.censored))
    typed = {key(part) for each in given for part in each.split(",")}
    vague = [each for each in column.unique() if key(each) in _UNKNOWN - typed]
    if not vague or column.nunique() - len(vague) < 2:
        return frame
    is_vague = column.isin(vague)
    sentence = (
        f"Left out {counted(int(is_vague.sum()), 'row')} whose {quoted(roles.target)} is "
        f"{named(vague)}: neither the event nor its absence."
    )
    findings.append(Finding("unknown outcome", sentence, (roles.target,)))
    return frame[~is_vague]


def _with_added_measured(
    frame: pd.DataFrame, roles: Roles, findings: list[Finding]
) -> pd.DataFrame:
    """Leave out rows that lack an added predictor, whose gaps could pass for its worth."""
    is_gap = frame[list(roles.add)].isna()
    if not (lacks := is_gap.any(axis=1)).any():
        return frame
    names = tuple(is_gap.columns[is_gap.any()])
    if lacks.all():
        raise FoldwiseError(f"Every row has a gap in {named(names)}; add other columns, or fewer.")
    sentence = (
        f"Left out {counted(int(lacks.sum()), 'row')} of {len(frame):,} with a gap in "
        f"{named(names)}, from both models, since who was measured can itself predict. The answer "
        "holds for rows like those that were measured."
    )
    findings.append(Finding("rows", sentence, names))
    return frame[~lacks]


def kinds_for(roles: Roles) -> dict[str, Kind]:
    """Return the kinds that the roles impose on columns."""
    labels = (*roles.categorical, roles.group, roles.site, roles.fold_column)
    times = (None, roles.time, roles.followup, roles.exposure)
    kinds: dict[str, Kind] = {str(name): "category" for name in labels if name not in times}
    return kinds | dict.fromkeys(filter(None, (roles.weight, roles.exposure)), "number")


def described_rows(
    table: Table, described: dict[str, str], findings: list[Finding]
) -> pd.DataFrame:
    """Return the rows that have a value in each role, and add to `findings` what was left out."""
    frame = table.frame
    for role, name in described.items():
        if role == "followup":
            check_followup(frame[name])
        words, absent = role.replace("_column", ""), frame[name].isna()
        if absent.all():
            raise FoldwiseError(
                f"No row has a {words} in {quoted(name)}; fill that column, or name another."
            )
        if absent.any():
            sentence = (
                f"Left out {counted(absent.sum(), 'row')} with no {words} in {quoted(name)} "
                f"({rows_named(frame.index[absent])})."
            )
            # A label written once above its rows, as in a printed table, loses nearly all of them.
            findings.append(Finding("rows", sentence, (name,), None, role != "target"))
            frame = frame[~absent]
        check_role(role, frame[name])
    return frame


def check_role(role: str, column: pd.Series) -> None:
    """Refuse a value that a column can't have in its role."""
    check_finite(column)
    if role == "time" and column.dtype.kind not in "fiuM":
        wrong, remedy = column.notna(), "give --time numbers, or dates such as 2024-03-31"
    elif role == "weight":
        wrong = column < 0 if is_numeric(column) else column.notna()
        remedy = "give --weight numbers of zero or more"
    elif role == "exposure":
        wrong = column <= 0 if is_numeric(column) else column.notna()
        remedy = "give each row's time at risk as a number above zero"
        if wrong.any() and is_numeric(column):
            code = option("na", f"{column.name}={column[wrong].iloc[0]:g}")
            remedy += f", or add {code} to count such values as missing"
    else:
        return
    if wrong.any():
        row = wrong.idxmax()
        raise FoldwiseError(
            f"{quoted(column[row])} in row {row} of {quoted(column.name)} is no {role}; {remedy}."
        )


def _predictors(frame: pd.DataFrame, roles: Roles) -> tuple[pd.DataFrame, dict[str, list[Any]]]:
    levels, categorical = {}, set(roles.categorical)
    for name in frame.columns[[kind.kind == "M" for kind in frame.dtypes]]:
        frame[name] = as_predictor(frame[name], name in categorical)
    for name, column in frame.items():
        check_finite(column)
        if name in categorical or not is_numeric(column):
            found = column.dropna().unique().tolist()
            levels[name] = sorted(found) if is_numeric(column) else sorted(found, key=key)
    if len(frame) * sum(map(len, levels.values())) > MOST_CELLS:
        widest = max(levels, key=lambda name: len(levels[name]))
        raise FoldwiseError(
            f"With a column for each of the {len(levels[widest]):,} labels of {quoted(widest)}, "
            f"the table passes the limit of {MOST_CELLS:,} cells; leave it out with --exclude."
        )
    return frame, levels
