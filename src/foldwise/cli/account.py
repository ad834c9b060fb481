"""Tells the user, in a few lines, how each column was read."""

import textwrap

from foldwise.common.display import WIDTH, printable
from foldwise.tables.findings import counted
from foldwise.tables.problem.account import ColumnAccount, account_of
from foldwise.tables.problem.problem import Problem

MOST_SHOWN = 40  # columns under one heading
_HEADINGS = {"number": "numbers", "date": "days", "category": "categories", "text": "categories"}
_LAST = ("numbers", "days", "categories", "left out")


def account_text(problem: Problem) -> str:
    """Word the table's size, then its columns by role and by kind."""
    table, used = problem.table, len(problem.y)
    rows = counted(len(table.frame), "row") + (f" ({used:,} used)" * (used < len(table.frame)))
    columns = counted(table.frame.shape[1], "column")
    lines = [printable(f"Read {table.name} ({table.cells.format}): {rows}, {columns}.")]
    headed: dict[str, list[ColumnAccount]] = {"target": []}
    for each in account_of(problem):
        heading = _HEADINGS[each.kind] if each.role == "predictor" else each.role
        headed.setdefault(heading.removesuffix("_column"), []).append(each)
    for heading in sorted(headed, key=lambda each: _LAST.index(each) if each in _LAST else -1):
        lines += textwrap.wrap(
            printable(_listed(headed[heading])),
            WIDTH,
            initial_indent=f"  {heading:<12}",
            subsequent_indent=" " * 14,
            break_on_hyphens=False,
        )
    if problem.copies:
        lines.append(f"  {'copies':<12}{counted(problem.copies, 'row')}, kept with the originals")
    return "\n".join(lines)


def _listed(columns: list[ColumnAccount]) -> str:
    unasked = [each for each in columns if each.details == ("not in --features",)]
    asked = [each for each in columns if each.details != ("not in --features",)]
    words = [_worded(each) for each in asked[:MOST_SHOWN]]
    words += [f"and {len(asked) - MOST_SHOWN:,} more"] * (len(asked) > MOST_SHOWN)
    words += [f"{counted(len(unasked), 'column')} not in --features"] * bool(unasked)
    return ", ".join(words)


def _worded(column: ColumnAccount) -> str:
    facts = list(column.details)
    if column.levels is not None:
        is_target = column.role == "target"
        facts.insert(
            0, f"{column.levels} classes" if is_target else counted(column.levels, "label")
        )
    if column.missing and column.role != "left out":
        is_level = column.role == "predictor" and column.levels is not None
        facts.append(f"{column.missing:,} missing" + ", as a label of its own" * is_level)
    return f"{column.name} ({'; '.join(facts)})" if facts else column.name
