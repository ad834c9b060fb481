"""Rows that are a sequence in time."""

from collections.abc import Iterator

import numpy as np

from foldwise.common.spelling import option
from foldwise.tables.findings import Finding, quoted
from foldwise.tables.parse.column import is_numeric
from foldwise.tables.problem.problem import Problem
from foldwise.tables.problem.words import calendar_part, names_a_time

_LAST = {"hour": 24, "day": 31, "week": 53, "month": 12, "quarter": 4}


def time_order(problem: Problem) -> Iterator[Finding]:
    """Find a column of dates or years by which the rows are sorted, where no time is given."""
    if problem.descriptors.keys() & {"time", "fold_column", "site"}:  # these decide the splits
        return
    for name in problem.table.frame:
        is_date = problem.table.kind(name) == "date"
        if name in problem.roles.of_outcome or not (is_date or names_a_time(name)):
            continue
        column = problem.column(name).dropna()
        if is_numeric(column) and _comes_round(problem, name, column.to_numpy()):
            continue
        if problem.table.fault(name) and is_date:
            opening = f"{quoted(name)} holds dates"
        elif (is_date or is_numeric(column)) and _is_sorted(column.to_numpy()):
            opening = f"The rows are in the order of {quoted(name)}"
        else:
            continue
        remedy = option("time", name)
        sentence = (
            f"{opening}, and shuffled folds train on later rows than they test; "
            f"to predict the future, add {remedy}."
        )
        yield Finding("time order", sentence, (name,), remedy, is_open=True)
        return


def _is_sorted(times: np.ndarray) -> bool:
    """Allow either direction, and a few restarts, as in one series for each site."""
    rises, falls = (times[1:] > times[:-1]).sum(), (times[1:] < times[:-1]).sum()
    return bool(max(rises, falls) >= max(2, 5 * min(rises, falls)))


def _comes_round(problem: Problem, name: str, times: np.ndarray) -> bool:
    """Recognise a part of a date, such as the day of the month, which doesn't order the rows."""
    part = calendar_part(name)
    if part is None or times.max(initial=0) > _LAST[part]:
        return False
    restarts = (times[1:] > times[:-1]).any() and (times[1:] < times[:-1]).any()
    parts = map(calendar_part, problem.table.frame)
    return bool(restarts) or (part == "day" and ("month" in parts or "month" in name.casefold()))
