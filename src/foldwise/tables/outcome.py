"""The target column as numbers or as classes."""

import operator
import re
from typing import Any

import numpy as np
import pandas as pd

from foldwise.errors import FoldwiseError, unknown

_COMPARISONS = {
    ">=": operator.ge,
    "<=": operator.le,
    "!=": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
    "=": operator.eq,
}


def is_numeric(column: pd.Series) -> bool:
    """Say whether a column holds numbers, and not labels or booleans."""
    return column.dtype.kind in "fiu"


def equals(column: pd.Series, typed: str) -> pd.Series:
    """Find the cells that a value typed on the command line means."""
    if is_numeric(column):
        return column == pd.to_numeric(typed, errors="coerce")
    return column.astype(str).str.casefold() == typed.strip().casefold()


def class_labels(column: pd.Series, event: str | None) -> tuple[np.ndarray, Any]:
    """Return each row's class, and the positive one. An event sets its rows against the rest."""
    if is_numeric(column):
        column = column.astype(str if (column % 1).any() and event is None else column.dtype)
        column = column.astype(int) if is_numeric(column) and not (column % 1).any() else column
    if event is None:
        return column.to_numpy(), None
    comparison = re.fullmatch(r"\s*(>=|<=|!=|>|<|=)\s*(.+)", event)
    if comparison and is_numeric(column):
        found = _COMPARISONS[comparison[1]](column, pd.to_numeric(comparison[2], errors="coerce"))
    elif not (found := equals(column, event)).any():
        raise unknown(f"class of {column.name!r}", event, sorted(column.unique()))
    if found.all() or not found.any():
        raise FoldwiseError(
            f"--event {event!r} holds for {'every' if found.all() else 'no'} row of "
            f"{column.name!r}, which leaves one class; choose another value or cut-off."
        )
    if column.nunique() == 2 and column.dtype.kind != "f":
        return column.to_numpy(), column[found].tolist()[0]
    return found.to_numpy(int), 1
