"""How each column of a problem was read and used."""

from dataclasses import dataclass

import pandas as pd

from foldwise.common.display import number
from foldwise.tables.findings import counted
from foldwise.tables.problem.problem import Problem


@dataclass(frozen=True)
class ColumnAccount:
    """One column. Counts are over the rows that are used."""

    name: str
    role: str  # target, predictor, group, weight, time, fold_column, site or "left out"
    kind: str  # number, category, date or text
    missing: int
    levels: int | None  # of a category that is used
    details: tuple[str, ...]  # how its cells were understood, or why it was left out


def account_of(problem: Problem) -> list[ColumnAccount]:
    """Describe the table's columns, in their order."""
    roles = {name: role for role, name in reversed(problem.roles.descriptors.items())}
    return [_account(problem, name, roles.get(name, "predictor")) for name in problem.table.frame]


def _account(problem: Problem, name: str, role: str) -> ColumnAccount:
    column = problem.column(name)
    kind: str = problem.table.kind(name)
    missing = len(column) - int(column.count())
    if name in problem.left_out:
        return ColumnAccount(name, "left out", kind, missing, None, (problem.left_out[name],))
    read = problem.table.interpreted.get(name)
    details, levels = read.details if read else (), None
    if role == "target":
        kind = problem.outcome.column_kind
    if role == "target" and kind == "category":
        levels, details = len(problem.outcome.classes), details + _event(problem)
    elif name in problem.levels or role in ("group", "site", "fold_column"):
        kind, levels = "category", int(column.nunique())
    elif kind == "date":
        details += (f"{column.min():%Y-%m-%d} to {column.max():%Y-%m-%d}",)
    elif role != "predictor":
        details += (f"{number(column.min())} to {number(column.max())}",)
    return ColumnAccount(name, role, kind, missing, levels, details)


def _event(problem: Problem) -> tuple[str, ...]:
    if problem.event is None:
        return ()
    events = int((pd.Series(problem.y) == problem.event).sum())
    return (f"event {problem.target.rule or problem.event} in {counted(events, 'row')}",)
