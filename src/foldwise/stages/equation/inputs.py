"""What an equation must know to read a table's own cells as `predict` does."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from foldwise.tables.parse.column import typed_number
from foldwise.tables.parse.spelling import key, tidy
from foldwise.tables.problem.measure import Predictor, spellings_of_unit
from foldwise.tables.problem.schema import Schema

CODE = r"-?[0-9]{1,15}([.,][0-9]+)?"
# Digits under each decimal mark, with any thousands.
DIGITS = {
    mark: rf"([0-9]*|[1-9][0-9]{{0,2}}([{between}' ][0-9]{{3}})+)([{mark}][0-9]*)?"
    for mark, between in (".,", ",.")
}
# A sign, a currency, another sign, the digits, a power of ten and a unit.
AMOUNT = r"([-+]?) ?([^-+0-9., ]*) ?([-+]?)([.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?)(e[-+]?[0-9]+)? ?(.*)"


@dataclass(frozen=True)
class Input:
    """A column. A number is read as itself, a date as days since 1970, a label as its position.

    An unknown label comes after the last. A gap is read as `fill`, which may be NaN.
    """

    symbol: str
    name: str
    is_date: bool
    fill: float
    typical: float  # the median, or the reference label's position
    levels: tuple[Any, ...] | None
    codes: tuple[str, ...]  # that mean a gap
    unit: str | None  # None if the model's file doesn't say
    is_verbatim: bool
    decimal: str
    dates: str | None  # the order of day and month

    @classmethod
    def of(cls, symbol: str, predictor: Predictor, schema: Schema) -> "Input":
        """Describe a predictor, or an exposure."""
        name, levels, fill = predictor.name, predictor.levels, predictor.fill
        measure = (schema.measures or {}).get(name)
        return cls(
            symbol,
            name,
            predictor.kind == "date",
            np.nan if levels is None and schema.gaps != "median" else fill,
            fill if levels is None else predictor.commonest or max(fill, 0),
            levels,
            tuple(schema.na.get(name, ())),
            measure.unit if measure else None,
            name in schema.reading.verbatim and isinstance((levels or [0])[0], str),
            schema.reading.decimal or ".",
            schema.reading.dates,
        )

    @property
    def units(self) -> list[str] | None:
        """The spellings of its unit in lower case, the longest first."""
        if self.unit is None:
            return None
        return sorted(spellings_of_unit(self.unit), key=lambda each: (-len(each), each))

    @property
    def gaps(self) -> list[Any]:
        """Its own codes for a gap: numbers, or days for dates, and text in lower case."""
        found: list[Any] = [tidy(each).lower() for each in self.codes]
        if self.is_date:
            times = pd.to_datetime(found, errors="coerce", format="mixed", dayfirst=True).dropna()
            return found + [each.timestamp() / 86_400 for each in times]
        return found + [each for each in map(typed_number, self.codes) if each is not None]

    @property
    def labels(self) -> list[str]:
        """The labels as text. Dates that serve as labels are their seconds since 1970."""
        if self.is_date:
            return [str(round(pd.Timestamp(each).timestamp())) for each in self.levels or ()]
        return [each if isinstance(each, str) else tidy(each) for each in self.levels or ()]

    @property
    def loose(self) -> dict[str, int]:
        """Positions by `loosely` spelled label, where that leaves no doubt."""
        found: dict[str, set[int]] = {}
        for position, label in enumerate([] if self.is_verbatim else self.labels):
            # R and spreadsheets can't fold ß or compose an accent, so each form is listed.
            lower = re.sub(r"(?<=[^\W\d_])\.$", "", tidy(label).lower())
            forms = [loosely(label), lower, unicodedata.normalize("NFD", lower)]
            for form in forms[:1] if label.isascii() else forms:
                found.setdefault(form, set()).add(position)
        sure = {form: min(each) for form, each in found.items() if len(each) == 1}
        return sure | {loosely(code): int(self.fill) for code in self.codes}


def loosely(label: str) -> str:
    """Return a label's key, with one spelling for a numeric code."""
    if not re.fullmatch(CODE, text := key(label)):
        return text
    number = float(text.replace(",", "."))
    return f"{number:.0f}" if number.is_integer() else f"{number:.7g}"
