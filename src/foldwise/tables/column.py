"""Reads one column as numbers, dates or labels."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from foldwise.tables.dates import as_times, depends_on_order, is_date, iso_date, orders_in
from foldwise.tables.findings import Finding, counted, named, option, quoted
from foldwise.tables.numbers import Number, number_in
from foldwise.tables.spelling import key, means_no_label, means_no_number, tidy

Kind = Literal["number", "date", "category", "text"]
FEW = 10  # distinct values, up to which a column may well hold codes
SAMPLE = 2_000  # cells or distinct values that show a column's kind


@dataclass(frozen=True)
class Conventions:
    """How to read cells that their own column leaves ambiguous."""

    decimal: str | None = None
    dates: str | None = None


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
    if (number := number_in(typed)) is None:
        return None
    return number.with_comma if number.with_point is None else number.with_point


def equals(column: pd.Series, typed: str) -> pd.Series:
    """Find the cells that a value typed on the command line means."""
    if is_numeric(column):
        return column == (np.nan if (number := typed_number(typed)) is None else number)
    if column.dtype.kind == "M":
        return column == as_times([iso_date(typed, "dmy")])[0]
    word, number = key(typed), typed_number(typed)

    def is_meant(cell: Any) -> bool:
        written = None if number is None else number_in(cell)
        return key(cell) == word or (
            written is not None
            and written.under(written.mark or ".") == number
            and not written.unit
        )

    return column.isin([cell for cell in column.dropna().unique().tolist() if is_meant(cell)])


def positions_among(column: pd.Series, levels: Sequence[Any]) -> np.ndarray:
    """Match cells to levels regardless of case and padding; -1 where missing or unknown."""
    codes, distinct = pd.factorize(column)
    places = {_code_key(level): place for place, level in enumerate(levels)}
    places |= {key(level): place for place, level in enumerate(levels)}
    found = [places.get(key(each), places.get(_code_key(each), -1)) for each in distinct.tolist()]
    return np.array([*found, -1])[codes]


def _code_key(label: Any) -> str:
    """Make 007, 7 and 7.0 alike, since other cells decide which of them a file's reader sees."""
    text = key(label)
    return key(float(text)) if re.fullmatch(r"-?\d{1,15}(\.\d+)?", text) else text


def read_column(
    cells: pd.Series,
    conventions: Conventions,
    na: Collection[str] = (),
    kind: Kind | None = None,
) -> Column:
    """Interpret cells, without the values in `na`. A `kind` overrules what they look like."""
    if isinstance(cells.dtype, pd.PeriodDtype):
        cells = cells.dt.to_timestamp()
    if cells.dtype.kind == "M":
        values = cells.dt.tz_convert(None) if cells.dt.tz else cells
        column = Column(values.astype("datetime64[us]"), "date")
    elif cells.dtype.kind == "m":
        column = Column(cells / pd.Timedelta(days=1), "number", ("days",))
    elif is_numeric(cells):
        column = Column(
            cells if isinstance(cells.dtype, np.dtype) else cells.astype(float), "number"
        )
    elif cells.dtype == bool:
        column = Column(cells, "category")
    elif not (na or kind) and (found := _without_visiting_each(cells)):
        column = found
    else:
        column = _Spellings(cells, na).read(conventions, kind)
    values = column.values
    for typed in na:
        values = values.mask(equals(values, typed))
    return Column(values, column.kind, column.details, column.finding, column.fault)


def _without_visiting_each(cells: pd.Series) -> Column | None:
    """Read a long column of timestamps or of free text, which has too many spellings to visit."""
    if len(cells) < 25 * SAMPLE or not isinstance(cells.dtype, pd.StringDtype):
        return None
    sample = cells.take(np.linspace(0, len(cells) - 1, SAMPLE, dtype=int)).dropna().tolist()
    if len(set(sample)) < 0.98 * SAMPLE:
        return None
    if all(re.match(r"\d{4}-\d\d-\d\d", each) for each in sample):
        times = pd.Series(as_times(cells, "ISO8601"), cells.index, name=cells.name)
        return Column(times, "date") if times.count() == cells.count() else None
    is_text = not any(number_in(each) or is_date(each) for each in sample[::10])
    return Column(cells, "text") if is_text else None


class _Spellings:
    """A column of text or of mixed cells. Each distinct spelling is looked at once."""

    def __init__(self, cells: pd.Series, na: Collection[str]) -> None:
        self.cells, self.name = cells, str(cells.name)
        try:
            self.codes, distinct = pd.factorize(cells)
        except TypeError:  # lists and the like
            self.codes, distinct = pd.factorize(cells.map(str, na_action="ignore"))
        self.written = distinct.tolist()
        self.values = [tidy(each) if isinstance(each, str) else each for each in self.written]
        absent = {key(each) for each in na}
        self.present = [
            index
            for index, each in enumerate(self.values)
            if not (isinstance(each, str) and means_no_label(each))
            and not (absent and key(each) in absent)
        ]
        self.filled = [
            index
            for index in self.present
            if not (isinstance(self.values[index], str) and means_no_number(self.values[index]))
        ]
        self.absent = absent

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes + 1, minlength=len(self.values) + 1)[1:]

    def read(self, conventions: Conventions, kind: Kind | None) -> Column:
        declared = kind is None and isinstance(self.cells.dtype, pd.CategoricalDtype)
        sample = self.filled[:: len(self.filled) // SAMPLE + 1]
        if kind == "category":
            return self._codes(conventions)
        numbers = [index for index in sample if number_in(self.values[index])]
        if kind == "number" or (not kind and not declared and self._prevail(numbers, sample)):
            return self._numbers(conventions.decimal, kind == "number")
        if kind == "date" or self._prevail([i for i in sample if is_date(self.values[i])], sample):
            return self._dates(conventions.dates)
        return self._labels()

    def _codes(self, conventions: Conventions) -> Column:
        """Read labels that look like numbers as numbers, so that 1 and 1.0 are one."""
        texts = [str(self.values[index]) for index in self.filled]
        if texts and all(re.fullmatch(r"-?\d{1,9}([.,]\d\d?)?", text) for text in texts):
            return self._numbers(conventions.decimal, is_required=True)
        return self._labels()

    def _prevail(self, some: list[int], among: list[int]) -> bool:
        """Say whether `some` are most of the spellings, or of the cells."""
        if len(some) in (0, len(among)):
            return bool(some)
        return 2 * len(some) > len(among) or 2 * self.counts[some].sum() > self.counts[among].sum()

    def _numbers(self, usual_mark: str | None, is_required: bool) -> Column:
        numbers = {i: number for i in self.filled if (number := number_in(self.values[i]))}
        units = Counter(number.unit for number in numbers.values())
        unit = units.most_common(1)[0][0] if units else ""
        is_word = unit[-1:].isalpha()
        if is_word and len(self.filled) <= FEW and not is_required:
            return self._labels()
        # Typists leave a currency or a word off some cells; 0.5 beside 50% is another matter.
        allowed = {unit} if unit == "%" else {unit, ""}
        numbers = {i: number for i, number in numbers.items() if number.unit in allowed}
        marks = Counter(number.mark for number in numbers.values() if number.mark)
        if fault := self._unclear_mark(numbers, marks, usual_mark):
            return self._faulty("number", fault)
        mark = next(iter(marks), usual_mark or ".")
        values = np.full(len(self.values) + 1, np.nan)
        for index, number in numbers.items():
            values[index] = number.under(number.mark or mark)
        if strays := [index for index in self.filled if index not in numbers]:
            return self._with_strays(strays, is_required)
        if unit and not is_word and unit != "%" and "-" in self.values and "-" not in self.absent:
            return self._stray("number", [self.values.index("-")])  # in accounts, a zero
        details = ["decimal comma"] * any(
            number.with_point != number.under(number.mark or mark) for number in numbers.values()
        )
        details += {"": [], "%": ["% as fractions"]}.get(unit, [f"in {unit}"])
        return self._column(whole_if_possible(values[self.codes]), "number", details)

    def _unclear_mark(
        self, numbers: dict[int, Number], marks: Counter[str], usual: str | None
    ) -> str | None:
        """Object to a cell such as 1,234, unless the column and the file agree on its meaning."""
        unclear = [i for i, n in numbers.items() if not n.mark and n.with_point != n.with_comma]
        # One slip, such as 12,34 among many like 1,234, must not decide for the rest.
        is_settled = len({*marks, usual} - {None}) == 1 and (usual or marks.total() >= len(unclear))
        if not unclear or is_settled:
            return None
        number, remedy = numbers[unclear[0]], "add --decimal point or --decimal comma"
        if odd := [i for i, n in numbers.items() if n.mark and n.mark != usual]:
            slip = f"correct {self._cell(odd[0])}"
            remedy = f"{slip}, or {remedy}" if len(marks) == 1 else "use one decimal mark there"
        return (
            f"{self._cell(unclear[0])} could be {number.with_point:g} or {number.with_comma:g}; "
            f"{remedy}."
        )

    def _with_strays(self, strays: list[int], is_required: bool) -> Column:
        """Tell a few slips among numbers from labels of which many are numbers."""
        counts, cells = self.counts[strays], self.counts[self.filled].sum()
        is_censored = all(str(self.values[index])[0] in "<>≤≥" for index in strays)
        are_levels = len(self.filled) <= FEW and counts.min() >= max(3, 0.02 * cells)
        are_names = len(strays) > 2 * FEW and counts.sum() > 0.2 * cells and not is_censored
        if is_required or not (are_levels or are_names):
            return self._stray("number", strays)
        words = [self.values[index] for index in strays]
        remedy = option("na", f"{self.name}={words[0]}")
        sentence = (
            f"{quoted(self.name)} mixes numbers with {named(words, 3)}, so it was read as labels; "
            f"if it holds amounts, correct those cells or add {remedy}."
        )
        finding = Finding("mixed column", sentence, (self.name,), remedy, is_open=True)
        return Column(self._labels().values, "category", finding=finding)

    def _dates(self, usual_order: str | None) -> Column:
        cells = [self.values[index] for index in self.filled]
        orders = Counter(orders_in(cells))
        order = orders.most_common(1)[0][0] if orders else usual_order
        spelled = [iso_date(cell, order or "dmy") for cell in cells]
        differ = [index for index in self.filled if depends_on_order(self.values[index])]
        if differ and order is None:
            return self._faulty(
                "date",
                f"{self._cell(differ[0])} could have its day or its month first; "
                "add --dates dmy or --dates mdy.",
            )
        values = np.full(len(self.values) + 1, np.datetime64("NaT", "us"))
        values[self.filled] = as_times(spelled)
        if strays := [index for index in self.filled if np.isnat(values[index])]:
            return self._stray("date", strays)
        details = ["month first" if order == "mdy" else "day first"] if differ else []
        return self._column(values[self.codes], "date", details)

    def _labels(self) -> Column:
        """Give the spellings of one label the commonest among them."""
        groups: dict[str, list[int]] = {}
        for index in self.present:
            groups.setdefault(key(self.values[index]), []).append(index)
        labels: list[str | None] = [None] * len(self.values)
        merged = []
        for members in groups.values():
            usual = members[0] if len(members) == 1 else max(members, key=lambda i: self.counts[i])
            for index in members:
                labels[index] = tidy(self.values[usual])
                if labels[index] != tidy(self.values[index]):
                    merged.append(f"{quoted(self.values[index])} as {quoted(labels[index])}")
        is_unchanged = self.cells.dtype == "str" and labels == self.written
        values = (
            self.cells.array
            if is_unchanged
            else pd.array(labels, dtype="str").take(self.codes, allow_fill=True)
        )
        return self._column(values, "category", merged[:2] + ["..."] * (len(merged) > 2))

    def _column(self, values: Any, kind: Kind, details: list[str]) -> Column:
        kept = set(self.present if kind == "category" else self.filled)
        words = [each for i, each in enumerate(self.values) if i not in kept and each != ""]
        details += [f"{named(dict.fromkeys(words), 3)} as missing"] if words else []
        series = pd.Series(values, self.cells.index, name=self.name, copy=False)
        return Column(series, kind, tuple(details))

    def _cell(self, index: int) -> str:
        row = self.cells.index[(self.codes == index).argmax()]
        return f"{quoted(self.values[index])} in row {row} of {quoted(self.name)}"

    def _stray(self, kind: Kind, strays: list[int]) -> Column:
        others = int(self.counts[strays].sum()) - 1
        also = f" (one of {counted(others + 1, 'such cell')})" if others else ""
        missing = option("na", f"{self.name}={str(self.values[strays[0]])[:60]}")
        return self._faulty(
            kind,
            f"{self._cell(strays[0])} is not a {kind} like the rest{also}; correct it, or add "
            f"{missing} to count it as missing, or {option('categorical', self.name)} if the "
            "column holds labels.",
        )

    def _faulty(self, kind: Kind, fault: str) -> Column:
        return Column(self.cells, kind, fault=fault)


def whole_if_possible(values: np.ndarray) -> np.ndarray:
    """Return integers where every number is one."""
    for some in (values[:100], values):  # the first few usually settle it
        if not (len(some) and np.abs(some).max() < 2**53 and (some == some.round()).all()):
            return values
    return values.astype(np.int64)
