"""A column that has been read, and how typed values and saved labels are found in it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from foldwise.tables.findings import Finding
from foldwise.tables.parse.dates import (
    as_times,
    iso_date,
)
from foldwise.tables.parse.numbers import number_in
from foldwise.tables.parse.spelling import key, tidy

Kind = Literal["number", "date", "category", "text"]
FEW = 10  # distinct values, up to which a column may well hold codes
SAMPLE = 2_000  # cells or distinct values that show a column's kind


@dataclass(frozen=True)
class Conventions:
    """How to read cells that their own column leaves ambiguous."""

    decimal: str | None = None
    dates: str | None = None
    has_points: bool = False  # the table is seen to use decimal points
    is_verbatim: bool = False
    is_target: bool = False
    levels: Sequence[Any] | None = None  # the labels that a saved model knows


@dataclass(frozen=True, eq=False)
class Column:
    """A column's values. With a `fault` they are the cells as written, and must not be used."""

    values: pd.Series
    kind: Kind
    details: tuple[str, ...] = ()
    finding: Finding | None = None
    fault: str | None = None


def is_numeric(column: pd.Series) -> bool:
    """Say whether a column holds numbers, and not labels or booleans."""
    return column.dtype.kind in "fiu"


def typed_number(typed: str) -> float | None:
    """Read a number from the command line, where a point is a decimal mark if it can be."""
    return None if (number := number_in(typed)) is None else number.value


def equals(column: pd.Series, typed: str) -> pd.Series:
    """Find the cells that a value typed on the command line means."""
    if is_numeric(column):
        return column == (np.nan if (number := typed_number(typed)) is None else number)
    if column.dtype.kind == "M":
        return column == as_times([iso_date(typed, "dmy")])[0]
    word, number, distinct = key(typed), typed_number(typed), column.dropna().unique().tolist()
    if typed in distinct:  # the column may tell aa from AA
        return column.isin([typed])

    def is_meant(cell: Any) -> bool:
        written = None if number is None else number_in(cell)
        return key(cell) == word or (
            written is not None and written.value == number and not written.unit
        )

    return column.isin([cell for cell in distinct if is_meant(cell)])


def positions_among(column: pd.Series, levels: Sequence[Any]) -> np.ndarray:
    """Match cells to the one level that is spelled most like them; -1 where missing or unknown."""
    codes, distinct = pd.factorize(column)
    cells, found = distinct.tolist(), np.full(len(distinct) + 1, -1)
    for spelled in (str, tidy, key, _code_key):
        if not len(unmatched := np.flatnonzero(found[:-1] < 0)):
            break
        places: dict[str, int] = {}
        for place, level in enumerate(map(spelled, levels)):
            places[level] = -1 if level in places else place
        found[unmatched] = [places.get(spelled(cells[index]), -1) for index in unmatched]
    return found[codes]


def _code_key(label: Any) -> str:
    """Make 007, 7 and 7.0 alike, and 5.7 in four bytes or eight, as other programs respell them."""
    if not re.fullmatch(r"-?\d{1,15}([.,]\d+)?", text := key(label)):
        return text
    number = float(text.replace(",", "."))
    return key(number) if number.is_integer() else str(np.float32(number))


def whole_if_possible(values: np.ndarray) -> np.ndarray:
    """Return integers where every number is one."""
    for some in (values[:100], values):  # the first few usually settle it
        if not (len(some) and np.abs(some).max() < 2**53 and (some == some.round()).all()):
            return values
    return values.astype(np.int64)
