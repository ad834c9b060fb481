"""Chooses the predictors: leaves out identifiers, free text, dates and columns that never vary."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from foldwise.common.errors import FoldwiseError
from foldwise.common.spelling import option
from foldwise.tables.findings import Finding, named, quoted
from foldwise.tables.parse.column import SAMPLE, is_numeric
from foldwise.tables.parse.spelling import key
from foldwise.tables.parse.table import Table
from foldwise.tables.problem.roles import Roles
from foldwise.tables.problem.words import (
    names_a_counter,
    names_a_measure,
    names_a_postcode,
    names_an_identifier,
)

MANY_LEVELS = 20  # text with more levels than this, and than half the rows, names the rows
MOST_LEVELS = 500
FEWEST_IDENTIFIERS = 8  # fewer values under a name such as arm_id are codes
_REASONS = {  # in words, and the option that uses such a column all the same
    "identifier": ("it identifies rows or people", "features"),
    "text": ("it has too many different labels to learn from", "categorical"),
    "date": ("it holds dates", "features"),
    "unnamed": ("it has no name", "features"),
    "constant": ("it has the same value in every row", None),
    "ticks": ("it has one value and otherwise blanks; if a blank means no, fill them in", None),
    "empty": ("it has no values", None),
    "unused rows": (
        "it is filled only in rows that are left out, such as those with no target; "
        "to use it, put its values in the rows that have one",
        None,
    ),
}


class Selection(NamedTuple):
    """The predictors, and why each other column is not one."""

    predictors: list[str]
    left_out: dict[str, str]
    identifiers: list[str]  # among all the columns without a role
    findings: list[Finding]


def choose_predictors(table: Table, frame: pd.DataFrame, roles: Roles) -> Selection:
    """Apply --features and --exclude, and without --features leave out what can't predict."""
    described = set(roles.descriptors.values())
    others = [name for name in frame if name not in described]
    reasons = {name: _reason(table, frame[name], len(others)) for name in others}
    wanted, excluded = set(roles.features or others), set(roles.exclude)
    insisted = {*roles.features, *roles.categorical, *roles.add}
    left_out: dict[str, str] = {}
    unfit: dict[str, list[str]] = {}
    for name, reason in reasons.items():
        if name in excluded or name not in wanted:
            left_out[name] = "excluded" if name in excluded else "not in --features"
        elif reason and (name not in insisted or reason in ("empty", "unused rows")):
            left_out[name] = reason
            unfit.setdefault(reason, []).append(name)
    findings = [_left_out(reason, names) for reason, names in unfit.items()]
    predictors = [name for name in roles.features or others if name not in left_out]
    if not predictors:
        causes = ". ".join(each.sentence.partition("; to use")[0].rstrip(".") for each in findings)
        cause = f" ({causes})" if causes else ""
        raise FoldwiseError(
            f"No column is left to predict from{cause}; give the table some, or name them in "
            "--features."
        )
    identifiers = [name for name, reason in reasons.items() if reason == "identifier"]
    return Selection(predictors, left_out, identifiers, findings)


def _left_out(reason: str, names: list[str]) -> Finding:
    words, flag = _REASONS[reason]
    words = words if len(names) == 1 else words.replace("it ", "each ", 1)
    flags = "--time or --features" if reason == "date" else f"--{flag}"
    remedy = f"; to use it, name it in {flags}" if flag else ""
    sentence = f"Left out {named(names)}: {words}{remedy}."
    return Finding(
        reason,
        sentence,
        tuple(names),
        flag and option(flag, *names),
        reason in ("unnamed", "ticks", "unused rows"),
    )


def _reason(table: Table, column: pd.Series, among: int) -> str | None:
    name, kind = str(column.name), table.kind(str(column.name))
    if not column.count():
        return "unused rows" if table.frame[name].count() else "empty"
    if is_numeric(column):
        return _reason_for_numbers(table, name, column.to_numpy(), among)
    if kind == "date":
        return "date"
    filled, levels = column.count(), column.dropna().unique()
    if len(levels) <= 1:
        return _unvarying(filled, len(column))
    if name in table.cells.unnamed:
        return "unnamed"
    labels = [str(level) for level in levels[:SAMPLE]]
    is_named = names_an_identifier(name) or (names_a_counter(name) and key(name) != "index")
    if is_named and len(levels) >= min(FEWEST_IDENTIFIERS, filled):
        return "identifier"
    if kind == "number":  # one that could not be read, which the user must hear of
        return None
    if len(levels) > MANY_LEVELS and _are_serial(labels) and not names_a_postcode(name):
        return "identifier"
    is_long = np.mean([len(label) for label in labels]) > 50
    is_many = len(levels) > MANY_LEVELS and (is_long or 2 * len(levels) > filled)
    return "text" if is_many or len(levels) > MOST_LEVELS or len(levels) == filled > 4 else None


def _unvarying(filled: int, rows: int) -> str:
    return "constant" if filled == rows else "ticks"


def _are_serial(labels: list[str]) -> bool:
    """Recognise labels such as P001, P002."""
    stems = {re.sub(r"\d+", "#", label.casefold()) for label in labels}
    return len(stems) == 1 and re.fullmatch(r"[^#]+#.*", stems.pop()) is not None


def _reason_for_numbers(table: Table, name: str, values: np.ndarray, among: int) -> str | None:
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    if not low < high:
        return _unvarying(int((values == low).sum()), len(values))
    if name in table.cells.unnamed:
        return "unnamed"
    is_first = name == table.frame.columns[0] and among > 1 and len(values) >= 30
    if not (is_first or names_an_identifier(name) or names_a_counter(name)):
        return None
    every = table.frame[name].dropna().to_numpy()
    distinct, counts = np.unique_counts(every)
    if len(distinct) < min(FEWEST_IDENTIFIERS, len(values)) or (distinct != distinct.round()).any():
        return None
    span = float(every.max()) - float(every.min()) + 1
    if names_a_counter(name):
        # Measurements come in no order, and some of their values are commoner than others.
        is_in_runs = counts.max() > 1 and np.count_nonzero(np.diff(every)) < len(distinct)
        is_even = counts.min() == counts.max() and len(every) ** 2 > 10 * span
        is_identifier = is_in_runs or is_even or (every[1:] > every[:-1]).all()
    else:
        counts_rows = len(distinct) == len(every) == span and not names_a_measure(name)
        is_identifier = names_an_identifier(name) or counts_rows
    return "identifier" if is_identifier else None


def check_finite(column: pd.Series) -> None:
    """Refuse a column of numbers that has an infinite one."""
    if column.dtype.kind == "f" and (endless := np.isinf(column.to_numpy())).any():
        remedy = option("na", f"{column.name}={column[endless].iloc[0]}")
        raise FoldwiseError(
            f"Row {column.index[endless.argmax()]} of {quoted(column.name)} is infinite; "
            f"correct it, or add {remedy} to count it as missing."
        )
