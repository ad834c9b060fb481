"""How each column of a problem was read and used."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from foldwise.common.display import number
from foldwise.common.errors import listing
from foldwise.tables.findings import TIME_IS_A_FOLLOW_UP, counted
from foldwise.tables.problem.problem import Problem
from foldwise.tables.problem.status import Status


@dataclass(frozen=True)
class ColumnAccount:
    """One column. Counts are over the rows that are used."""

    name: str
    role: str  # one of `Roles.descriptors`, "predictor" or "left out"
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
    if role == "target" and isinstance(problem.target, Status):
        details += _endings(problem.target, problem.y)
    elif role == "target" and kind == "category":
        levels, details = len(problem.outcome.classes), details + _event(problem)
    elif name in problem.levels or role in ("group", "site", "fold_column"):
        kind, levels = "category", int(column.nunique())
    elif kind == "date":
        details += (f"{column.min():%Y-%m-%d} to {column.max():%Y-%m-%d}",)
    elif role != "predictor":
        details += (f"{number(column.min())} to {number(column.max())}",)
    if role == "time" and any(each.check == TIME_IS_A_FOLLOW_UP for each in problem.findings):
        # Such splits often fail, and the notes then never come.
        details += ("looks like a length of follow-up, which is for --followup",)
    if role == "followup" and (horizon := problem.outcome.horizon) is not None:
        details += _at_horizon(horizon, problem.y)
    return ColumnAccount(name, role, kind, missing, levels, details)


def _endings(status: Status, y: np.ndarray) -> tuple[str, ...]:
    events, rivals = y["event"].sum(), y["competing"].sum() if status.competing else 0
    ways = (
        ("event", status.events, events),
        ("competing", status.competing, rivals),
        ("censored", status.censored, len(y) - events - rivals),
    )
    return tuple(
        f"{way} {listing(labels, last='or')} in {counted(count, 'row')}"
        for way, labels, count in ways
        if labels
    )


def _at_horizon(horizon: float, y: np.ndarray) -> tuple[str, ...]:
    events = counted((y["event"] & (y["followup"] <= horizon)).sum(), "event")
    followed = counted((y["followup"] >= horizon).sum(), "row")
    return f"{events} by the horizon, {horizon:g}", f"{followed} followed that long"


def _event(problem: Problem) -> tuple[str, ...]:
    if problem.event is None:
        return ()
    events = int((pd.Series(problem.y) == problem.event).sum())
    return (f"event {problem.target.rule or problem.event} in {counted(events, 'row')}",)
