"""The target column as numbers or as classes."""

import operator
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from foldwise.common.display import number
from foldwise.common.errors import FoldwiseError, unknown
from foldwise.common.spelling import option
from foldwise.data import Outcome
from foldwise.outcomes import Classes, Numbers, outcome_with
from foldwise.tables.findings import named, quoted
from foldwise.tables.parse.column import equals, is_numeric, positions_among, typed_number
from foldwise.tables.parse.spelling import tidy

MOST_CLASSES = 20  # past this, numbers are amounts unless the user says that they are codes
_COMPARISONS = {
    ">=": operator.ge,
    "≥": operator.ge,
    "<=": operator.le,
    "≤": operator.le,
    "!=": operator.ne,
    "<>": operator.ne,
    "==": operator.eq,
    ">": operator.gt,
    "<": operator.lt,
    "=": operator.eq,
}
_COMPARISON = re.compile(rf"\s*({'|'.join(_COMPARISONS)})\s*(.+)")


@dataclass(frozen=True)
class Target:
    """How a target column becomes `y`."""

    name: str
    classes: tuple[Any, ...] | None = None  # None for numbers
    event: Any = None  # the positive class, if the user named it
    rule: str | None = None  # the rows for which it holds are class 1, and the others class 0
    labels: tuple[Any, ...] = ()  # those that a rule on labels has met

    @classmethod
    def of(cls, column: pd.Series, event: Any, kind: str | None, is_codes: bool) -> "Target":
        """Settle the outcome. `kind` decides for numbers, unless the user calls them codes."""
        name, count = str(column.name), column.nunique()
        if column.dtype.kind == "M":
            raise FoldwiseError(f"{quoted(name)} holds dates; give --target numbers or classes.")
        if count == 1:
            raise FoldwiseError(
                f"{quoted(name)} has only one class or value, {quoted(tidy(column.iloc[0]))}; "
                "give rows with different outcomes."
            )
        if event is not None:
            return cls._with_event(column, str(event))
        if is_numeric(column) and not is_codes:
            if (kind or (Classes.kind if count == 2 else Numbers.kind)) == Numbers.kind:
                return cls(name)
            if count > MOST_CLASSES:
                cut = option("event", f">{column.median():g}")
                raise FoldwiseError(
                    f"{quoted(name)} holds {count:,} different numbers, but the model or metric "
                    f"is for classes; use one for numbers, or make two classes, as with {cut}."
                )
        if count > max(MOST_CLASSES, len(column) / 2):
            raise FoldwiseError(
                f"{quoted(name)} has {count:,} different labels in {len(column):,} rows; "
                "give --target a column of numbers or of a few classes."
            )
        return cls(name, classes_of(column))

    @classmethod
    def _with_event(cls, column: pd.Series, event: str) -> "Target":
        name, found = str(column.name), holds(column, event)
        if not found.any() and not _COMPARISON.fullmatch(event):
            raise unknown(f"class of {quoted(name)} called", event, classes_of(column))
        if found.all() or not found.any():
            raise FoldwiseError(
                f"{option('event', event)} holds for {'every' if found.all() else 'no'} row of "
                f"{quoted(name)}, which leaves one class; choose another value or cut-off."
            )
        if column.nunique() == 2 and equals(column, event).any():
            classes = classes_of(column)
            return cls(name, classes, classes[positions_among(column[found], classes)[0]])
        return cls(name, (0, 1), 1, event, () if is_numeric(column) else classes_of(column))

    @cached_property
    def outcome(self) -> Outcome:
        """What studies, reports and saved models know of it."""
        return outcome_with(self.classes, self.event)

    @property
    def is_written_as_amounts(self) -> bool:
        """Whether the column holds amounts, even if a cut-off makes classes of them."""
        return self.classes is None or bool(self.rule and not self.labels)

    @property
    def amounts(self) -> dict[str, str]:
        """The outcome's columns that have a unit, by role."""
        return {"target": self.name} if self.is_written_as_amounts else {}

    @property
    def meaning(self) -> tuple[str, ...]:
        """What a reader of predictions must be told of them, if anything."""
        return (f"Class 1 is where {self.name!r} is {self.rule}.",) if self.rule else ()

    def event_name(self, event: Any) -> str:
        """Name the target with its event, if it has one."""
        if self.rule is not None:
            return f"{self.name}{' ' if self.rule[0] in '<>=!≤≥' else ' = '}{self.rule}"
        return self.name if event is None else f"{self.name} = {number(event)}"

    def check_testable(self, y: np.ndarray, weights: np.ndarray | None) -> None:
        """Refuse new rows that can't show how well a model predicts this."""

    def y_of(self, rows: pd.DataFrame, columns: Mapping[str, str]) -> np.ndarray:
        """Return `y` for rows that have a value in each of these columns, which are by role."""
        return self.values(rows[columns["target"]])

    def values(self, column: pd.Series) -> np.ndarray:
        """Return `y` for a column that has no missing value."""
        if self.classes is None:
            return column.to_numpy(float)
        if self.rule is not None:
            if self.labels:  # a misspelt label must not count as the other class
                self._positions(column, self.labels)
            return holds(column, self.rule).to_numpy(int)
        return self.outcome.decode(self._positions(column, self.classes))

    def _positions(self, column: pd.Series, known: tuple[Any, ...]) -> np.ndarray:
        positions = positions_among(column, known)
        if (positions < 0).any():
            row = column.index[positions.argmin()]
            raise FoldwiseError(
                f"{quoted(tidy(column[row]))} in row {row} of {quoted(self.name)} is not among the "
                f"classes that the model knows, {named(known)}; correct it, or remove the row."
            )
        return positions


def classes_of(column: pd.Series) -> tuple[Any, ...]:
    """List a column's labels in order, as a model file can hold them."""
    classes = sorted(column.unique().tolist())
    if not is_numeric(column):
        return tuple(classes)
    is_whole = all(each % 1 == 0 for each in classes)
    return tuple(map(int if is_whole else str, classes))


def holds(column: pd.Series, event: str, flag: str = "event") -> pd.Series:
    """Find the rows of a value, of a comparison, or of any of several values."""
    if (found := equals(column, event)).any():
        return found
    if comparison := _COMPARISON.fullmatch(event):
        compare, value = _COMPARISONS[comparison[1]], comparison[2]
        if is_numeric(column) and (limit := typed_number(value)) is not None:
            return compare(column, limit)
        if compare in (operator.eq, operator.ne) and not is_numeric(column):
            return compare(equals(column, value), True)
        raise FoldwiseError(
            f"{option(flag, event)} can't be compared with {quoted(column.name)}; give one of "
            'its values, or for a column of numbers a cut-off such as ">0".'
        )
    each = [equals(column, part) for part in event.split(",")]
    return pd.concat(each, axis=1).any(axis=1) if all(part.any() for part in each) else found
