"""Reads one column as numbers, dates or labels."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from foldwise.common.spelling import option
from foldwise.tables.findings import quoted
from foldwise.tables.parse.amounts import read_amounts
from foldwise.tables.parse.column import (
    FEW,
    SAMPLE,
    Column,
    Conventions,
    Kind,
    equals,
    is_numeric,
)
from foldwise.tables.parse.dates import (
    SERIAL_1970,
    as_times,
    depends_on_order,
    from_serials,
    is_date,
    iso_date,
    names_a_date,
    orders_in,
)
from foldwise.tables.parse.distinct import Distinct
from foldwise.tables.parse.labels import (
    PADDED,
    are_identifiers,
    are_plain_codes,
    run_together,
)
from foldwise.tables.parse.numbers import number_in
from foldwise.tables.parse.spelling import tidy

_DIGITS = re.compile(r"-?[0-9]+(\.[0-9]+)?")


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
        column = _from_numbers(cells, kind)
    elif cells.dtype == bool:
        column = Column(cells, "category")
    elif not (na or kind or conventions.is_verbatim) and (found := _without_visiting_each(cells)):
        column = found
    else:
        column = _interpreted(Distinct(cells, conventions, na, kind))
    values = column.values
    for typed in na:
        values = values.mask(equals(values, typed))
    may_be_dates = kind is None and not (conventions.is_target or conventions.is_verbatim)
    if is_numeric(values) and (kind == "date" or (may_be_dates and names_a_date(str(cells.name)))):
        days = pd.Series(from_serials(values.to_numpy(float)), cells.index, name=cells.name)
        if 0 < days.count() == values.count() and values.median() > SERIAL_1970:
            return Column(days, "date", ("a spreadsheet's serial numbers",))
    return replace(column, values=values)


def _from_numbers(cells: pd.Series, kind: Kind | None) -> Column:
    if not isinstance(cells.dtype, np.dtype):  # a frame's type that allows gaps
        if not cells.hasnans:
            cells = cells.astype(cells.dtype.numpy_dtype)
        elif cells.dtype.kind != "f" and kind != "number" and (cells.abs() >= 2**53).any():
            return Column(cells.astype("str"), "category")
        else:
            cells = cells.astype(float)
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


def _interpreted(distinct: Distinct) -> Column:
    kind, is_verbatim = distinct.kind, distinct.conventions.is_verbatim
    if kind in ("number", "date"):
        return read_amounts(distinct) if kind == "number" else _dates(distinct)
    if distinct.filled and all(_DIGITS.fullmatch(str(distinct.values[i])) for i in distinct.filled):
        return _digits(distinct, [tidy(distinct.values[index]) for index in distinct.filled])
    if kind == "category":
        if distinct.conventions.levels and not distinct.known:
            distinct.present = distinct.filled
        return distinct.labels()
    sample = distinct.filled[:: len(distinct.filled) // SAMPLE + 1]
    numbers = [index for index in sample if number_in(distinct.values[index])]
    dates = [i for i in sample if is_date(distinct.values[i])]
    if 10 * len(dates) > len(numbers) or (dates and names_a_date(distinct.name)):
        dates += [index for index in numbers if not np.isnat(_serial(distinct, index))]
    if not is_verbatim and _prevail(distinct, dates, sample):
        return _dates(distinct)
    if not distinct.is_declared and _prevail(distinct, numbers, sample):
        return read_amounts(distinct)
    return distinct.labels()


def _digits(distinct: Distinct, texts: list[str]) -> Column:
    """Read digits as numbers, unless that would lose what tells labels apart."""
    if distinct.kind == "category":
        is_text = distinct.conventions.is_verbatim or distinct.known
        is_codes = is_text or not are_plain_codes(pd.Series(texts).drop_duplicates())
    elif distinct.conventions.is_verbatim:
        is_codes = any(map(PADDED.fullmatch, texts)) or run_together(texts)
        is_codes = is_codes or are_identifiers(distinct.name, texts)
    elif distinct.is_declared:
        return distinct.labels()
    elif is_codes := are_identifiers(distinct.name, texts):
        is_full = distinct.counts[distinct.filled].sum() == len(distinct.cells)
        if is_full and all(str(int(t)) == t and int(t) < 2**63 for t in texts):  # nanoseconds?
            return distinct.column(np.array(list(map(int, texts)))[distinct.codes], "number", [])
    elif distinct.conventions.is_target and not distinct.conventions.levels:
        is_few = len(texts) <= 2 * FEW and not are_plain_codes(pd.Series(texts))
        if is_few and (twins := _twins(distinct, texts)):
            return distinct.faulty(
                "number",
                f"{distinct.cell(twins[0])} and {quoted(distinct.values[twins[1]])} could be one "
                f"number or two classes; write them alike, or add "
                f"{option('categorical', distinct.name)}.",
            )
    if not is_codes:
        return read_amounts(distinct)
    distinct.present = distinct.filled
    return distinct.labels()


def _twins(distinct: Distinct, texts: list[str]) -> tuple[int, int] | None:
    """Find two frequent spellings of one fraction, such as 1.1 and 1.10."""
    for (a, first), (b, second) in combinations(zip(distinct.filled, texts, strict=True), 2):
        fewer, more = sorted(distinct.counts[[a, b]])
        if float(first) == float(second) and float(first) % 1 and fewer >= max(3, more / 10):
            return a, b
    return None


def _prevail(distinct: Distinct, some: list[int], among: list[int]) -> bool:
    """Say whether `some` are most of the spellings, or of the cells."""
    if len(some) in (0, len(among)):
        return bool(some)
    return (
        2 * len(some) > len(among) or 2 * distinct.counts[some].sum() > distinct.counts[among].sum()
    )


def _serial(distinct: Distinct, index: int) -> np.datetime64:
    number = number_in(distinct.values[index])
    days = number.value if number and not number.unit else None
    return np.datetime64(from_serials(np.array([days], float))[0])


def _dates(distinct: Distinct) -> Column:
    cells = [distinct.values[index] for index in distinct.filled]
    orders = Counter(orders_in(cells))
    order = orders.most_common(1)[0][0] if orders else distinct.conventions.dates
    spelled = [iso_date(cell, order or "dmy") for cell in cells]
    differ = [index for index in distinct.filled if depends_on_order(distinct.values[index])]
    if differ and order is None:
        return distinct.faulty(
            "date",
            f"{distinct.cell(differ[0])} could have its day or its month first; "
            "add --dates dmy or --dates mdy.",
        )
    values = np.full(len(distinct.values) + 1, np.datetime64("NaT", "us"))
    values[distinct.filled] = as_times(spelled)
    for index in np.array(distinct.filled, int)[np.isnat(values[distinct.filled])]:
        values[index] = _serial(distinct, index)  # a cell that lost its format
    if strays := [index for index in distinct.filled if np.isnat(values[index])]:
        return distinct.stray("date", strays)
    details = ["month first" if order == "mdy" else "day first"] if differ else []
    return distinct.column(values[distinct.codes], "date", details)
