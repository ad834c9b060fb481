"""Reads one column as numbers, dates or labels."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import Any, Literal

import numpy as np
import pandas as pd

from foldwise.tables.dates import (
    SERIAL_1970,
    as_times,
    depends_on_order,
    from_serials,
    is_date,
    iso_date,
    names_a_date,
    orders_in,
)
from foldwise.tables.findings import Finding, counted, named, option, quoted
from foldwise.tables.labels import (
    PADDED,
    are_identifiers,
    are_plain_codes,
    case_matters,
    na_is_a_label,
    run_together,
)
from foldwise.tables.numbers import TICKS, Number, number_in
from foldwise.tables.spelling import key, means_no_label, means_no_number, tidy

Kind = Literal["number", "date", "category", "text"]
FEW = 10  # distinct values, up to which a column may well hold codes
SAMPLE = 2_000  # cells or distinct values that show a column's kind
_DIGITS = re.compile(r"-?[0-9]+(\.[0-9]+)?")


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
        column = _from_numbers(cells, conventions, kind)
    elif cells.dtype == bool:
        column = Column(cells, "category")
    elif not (na or kind or conventions.is_verbatim) and (found := _without_visiting_each(cells)):
        column = found
    else:
        column = _Spellings(cells, conventions, na, kind).read()
    values = column.values
    for typed in na:
        values = values.mask(equals(values, typed))
    return replace(column, values=values)


def _from_numbers(cells: pd.Series, conventions: Conventions, kind: Kind | None) -> Column:
    if not isinstance(cells.dtype, np.dtype):  # a frame's type that allows gaps
        if not cells.hasnans:
            cells = cells.astype(cells.dtype.numpy_dtype)
        elif cells.dtype.kind != "f" and kind != "number" and (cells.abs() >= 2**53).any():
            return Column(cells.astype("str"), "category")
        else:
            cells = cells.astype(float)
    may_be_dates = kind is None and not (conventions.is_target or conventions.is_verbatim)
    if kind == "date" or (may_be_dates and names_a_date(str(cells.name))):
        days = from_serials(cells.to_numpy(float))
        if 0 < np.count_nonzero(~np.isnat(days)) == cells.count() and cells.median() > SERIAL_1970:
            dates = pd.Series(days, cells.index, name=cells.name)
            return Column(dates, "date", ("a spreadsheet's serial numbers",))
    return Column(cells, "number")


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
    if are_identifiers(str(cells.name), sample):
        return Column(cells, "category")
    is_text = not any(number_in(each) or is_date(each) for each in sample[::10])
    return Column(cells, "text") if is_text else None


class _Spellings:
    """A column of text or of mixed cells. Each distinct spelling is looked at once."""

    def __init__(
        self, cells: pd.Series, conventions: Conventions, na: Collection[str], kind: Kind | None
    ) -> None:
        self.cells, self.name = cells, str(cells.name)
        self.conventions, self.kind = conventions, kind
        try:
            self.codes, distinct = pd.factorize(cells)
        except TypeError:  # lists and the like
            self.codes, distinct = pd.factorize(cells.map(str, na_action="ignore"))
        self.written = distinct.tolist()
        self.values = [tidy(each) if isinstance(each, str) else each for each in self.written]
        self.known = {each for each in conventions.levels or () if isinstance(each, str)}
        self.absent = {key(each) for each in na}
        # Where a column is known to hold numbers, none can only be a gap.
        if kind == "number" or (conventions.levels and not self.known):
            self.absent |= set() if conventions.is_verbatim else {"none"}
        self.present = self._without(means_no_label, range(len(self.values)))
        self.filled = self._without(means_no_number, self.present)
        if self.absent:
            self.filled = [i for i in self.filled if key(self.values[i]) not in self.absent]

    def _without(self, is_gap: Callable[[str], bool], indices: Iterable[int]) -> list[int]:
        if self.conventions.is_verbatim:
            return [index for index in indices if self.values[index] != ""]
        values, known = self.values, self.known
        return [
            i
            for i in indices
            if not (isinstance(values[i], str) and is_gap(values[i])) or values[i] in known
        ]

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes + 1, minlength=len(self.values) + 1)[1:]

    def read(self) -> Column:
        kind, is_verbatim = self.kind, self.conventions.is_verbatim
        if kind in ("number", "date"):
            return self._numbers() if kind == "number" else self._dates()
        if self.filled and all(_DIGITS.fullmatch(str(self.values[i])) for i in self.filled):
            return self._digits([tidy(self.values[index]) for index in self.filled])
        if kind == "category":
            if self.conventions.levels and not self.known:
                self.present = self.filled
            return self._labels()
        sample = self.filled[:: len(self.filled) // SAMPLE + 1]
        numbers = [index for index in sample if number_in(self.values[index])]
        dates = [i for i in sample if is_date(self.values[i])]
        if dates and not is_verbatim:
            serials = [i for i in numbers if not np.isnat(self._serial(i))]
            if self._prevail(dates + serials, sample):
                return self._dates()
        if not self._is_declared and self._prevail(numbers, sample):
            return self._numbers()
        return self._labels()

    @property
    def _is_declared(self) -> bool:
        return isinstance(self.cells.dtype, pd.CategoricalDtype)

    def _digits(self, texts: list[str]) -> Column:
        """Read digits as numbers, unless that would lose what tells labels apart."""
        if self.kind == "category":
            is_text = self.conventions.is_verbatim or self.known
            is_codes = is_text or not are_plain_codes(pd.Series(texts).drop_duplicates())
        elif self.conventions.is_verbatim:
            is_codes = any(map(PADDED.fullmatch, texts)) or run_together(texts)
            is_codes = is_codes or are_identifiers(self.name, texts)
        elif self._is_declared:
            return self._labels()
        elif is_codes := are_identifiers(self.name, texts):
            is_full = self.counts[self.filled].sum() == len(self.cells)
            if is_full and all(str(int(t)) == t and int(t) < 2**63 for t in texts):  # nanoseconds?
                return self._column(np.array(list(map(int, texts)))[self.codes], "number", [])
        elif self.conventions.is_target and not self.conventions.levels:
            is_few = len(texts) <= 2 * FEW and not are_plain_codes(pd.Series(texts))
            if is_few and (twins := self._twins(texts)):
                return self._faulty(
                    "number",
                    f"{self._cell(twins[0])} and {quoted(self.values[twins[1]])} could be one "
                    f"number or two classes; write them alike, or add "
                    f"{option('categorical', self.name)}.",
                )
        if not is_codes:
            return self._numbers()
        self.present = self.filled
        return self._labels()

    def _twins(self, texts: list[str]) -> tuple[int, int] | None:
        """Find two frequent spellings of one fraction, such as 1.1 and 1.10."""
        for (a, first), (b, second) in combinations(zip(self.filled, texts, strict=True), 2):
            fewer, more = sorted(self.counts[[a, b]])
            if float(first) == float(second) and float(first) % 1 and fewer >= max(3, more / 10):
                return a, b
        return None

    def _prevail(self, some: list[int], among: list[int]) -> bool:
        """Say whether `some` are most of the spellings, or of the cells."""
        if len(some) in (0, len(among)):
            return bool(some)
        return 2 * len(some) > len(among) or 2 * self.counts[some].sum() > self.counts[among].sum()

    def _numbers(self) -> Column:
        is_required = self.kind is not None
        # The digits of a code have no thousands, so a point in one is a decimal point.
        usual_mark = "." if self.kind == "category" else self.conventions.decimal
        numbers = {i: number for i in self.filled if (number := number_in(self.values[i]))}
        if not is_required:
            for index in self._open_bands(numbers):
                del numbers[index]
            if not numbers:
                return self._labels()
        units = Counter(number.unit for number in numbers.values())
        unit = units.most_common(1)[0][0] if units else ""
        is_word = unit[-1:].isalpha()
        if is_word and len(self.filled) <= FEW and not is_required:
            return self._labels()
        # Typists leave a currency or a word off some cells; 0.5 beside 50% is another matter.
        allowed = {unit} if unit == "%" else {unit, ""}
        numbers = {i: number for i, number in numbers.items() if number.unit in allowed}
        marks = Counter(number.mark for number in numbers.values() if number.mark)
        if not is_required and (ticks := self._ticks(numbers, marks)):
            if self.conventions.is_verbatim:
                return self._labels()
            return self._faulty(
                "number",
                f"{self._cell(ticks[0])} could be a list, since other columns have decimal points; "
                f"add {option('categorical', self.name)} if it is, or write it with a point.",
            )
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
        column = self._column(whole_if_possible(values[self.codes]), "number", details)
        serials = _from_numbers(column.values, self.conventions, self.kind)
        return serials if serials.kind == "date" else column

    def _open_bands(self, numbers: dict[int, Number]) -> list[int]:
        """Find cells such as 50-. A ledger's negative numbers are many, or lie among the others."""
        trailing = [index for index in numbers if str(self.values[index]).endswith("-")]
        if not trailing or len(trailing) > 2 * FEW:
            return []
        values = np.array([number.value for number in numbers.values()])
        is_among = values.max() > min(-numbers[index].value for index in trailing)
        return [] if is_among and (len(values) > FEW or (values % 1).any()) else trailing

    def _ticks(self, numbers: dict[int, Number], marks: Counter[str]) -> list[int]:
        """Find cells such as 1,10, if all that have a comma may list the boxes that were ticked."""
        if not self.conventions.has_points or set(marks) != {","}:
            return []
        found = [index for index, number in numbers.items() if number.mark]
        return found if all(TICKS.fullmatch(self.values[index]) for index in found) else []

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
        words = [self.values[index] for index in strays]
        if self.conventions.is_verbatim and not is_required:
            has_gaps = len(self.filled) > FEW and any(means_no_number(str(each)) for each in words)
            return self._stray("number", strays) if has_gaps else self._labels()
        if is_required or not (are_levels or are_names):
            return self._stray("number", strays)
        remedy = option("na", f"{self.name}={words[0]}")
        sentence = (
            f"{quoted(self.name)} mixes numbers with {named(words, 3)}, so it was read as labels; "
            f"if it holds amounts, correct those cells or add {remedy}."
        )
        finding = Finding("mixed column", sentence, (self.name,), remedy, is_open=True)
        return Column(self._labels().values, "category", finding=finding)

    def _serial(self, index: int) -> np.datetime64:
        number = number_in(self.values[index])
        days = number.value if number and not number.unit else None
        return np.datetime64(from_serials(np.array([days], float))[0])

    def _dates(self) -> Column:
        cells = [self.values[index] for index in self.filled]
        orders = Counter(orders_in(cells))
        order = orders.most_common(1)[0][0] if orders else self.conventions.dates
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
        for index in np.array(self.filled, int)[np.isnat(values[self.filled])]:
            values[index] = self._serial(index)  # a cell that lost its format
        if strays := [index for index in self.filled if np.isnat(values[index])]:
            return self._stray("date", strays)
        details = ["month first" if order == "mdy" else "day first"] if differ else []
        return self._column(values[self.codes], "date", details)

    def _labels(self) -> Column:
        """Give the spellings of one label the commonest among them."""
        is_verbatim = self.conventions.is_verbatim
        texts = {index: tidy(self.values[index]) for index in self.present}
        if "NA" in self.values and self.conventions.levels is None and not is_verbatim:
            has_blanks = "" in self.values or self.counts.sum() < len(self.cells)
            if na_is_a_label(self.name, texts.values(), has_blanks):
                texts |= {index: "NA" for index, each in enumerate(self.values) if each == "NA"}
                self.present = list(texts)
        groups: dict[str, list[int]] = {}
        for index, text in texts.items():
            if is_verbatim and isinstance(self.written[index], str):
                texts[index] = self.written[index]
            elif not (is_verbatim or text in self.known):
                groups.setdefault(key(text), []).append(index)
        alike = [members for members in groups.values() if len(members) > 1]
        merged = []
        if alike and not case_matters([{texts[i] for i in each} for each in groups.values()]):
            for members in alike:
                usual = texts[max(members, key=lambda index: self.counts[index])]
                merged += [
                    f"{quoted(texts[i])} as {quoted(usual)}" for i in members if texts[i] != usual
                ]
                texts |= dict.fromkeys(members, usual)
        labels = [texts.get(index) for index in range(len(self.values))]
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
