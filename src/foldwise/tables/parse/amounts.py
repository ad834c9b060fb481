"""Reads a column of text as numbers, or says which cell could mean two things."""

from collections import Counter

import numpy as np

from foldwise.common.spelling import option
from foldwise.tables.findings import Finding, named, quoted
from foldwise.tables.parse.column import FEW, Column, whole_if_possible
from foldwise.tables.parse.distinct import Distinct
from foldwise.tables.parse.numbers import TICKS, Number, number_in
from foldwise.tables.parse.spelling import means_no_number


def read_amounts(distinct: Distinct) -> Column:
    """Read numbers under one unit. Unless they were asked for, they may prove to be labels."""
    is_required = distinct.kind is not None
    # The digits of a code have no thousands, so a point in one is a decimal point.
    usual_mark = "." if distinct.kind == "category" else distinct.conventions.decimal
    numbers = {i: number for i in distinct.filled if (number := number_in(distinct.values[i]))}
    if not is_required:
        for index in _open_bands(distinct, numbers):
            del numbers[index]
        if not numbers:
            return distinct.labels()
    units = Counter(number.unit for number in numbers.values())
    unit = units.most_common(1)[0][0] if units else ""
    is_word = unit[-1:].isalpha()
    if is_word and len(distinct.filled) <= FEW and not is_required:
        return distinct.labels()
    # Typists leave a currency or a word off some cells; 0.5 beside 50% is another matter.
    allowed = {unit} if unit == "%" else {unit, ""}
    numbers = {i: number for i, number in numbers.items() if number.unit in allowed}
    marks = Counter(number.mark for number in numbers.values() if number.mark)
    if not is_required and (ticks := _ticks(distinct, numbers, marks)):
        if distinct.conventions.is_verbatim:
            return distinct.labels()
        return distinct.faulty(
            "number",
            f"{distinct.cell(ticks[0])} could be a list, since other columns have decimal points; "
            f"add {option('categorical', distinct.name)} if it is, or write it with a point.",
        )
    if fault := _unclear_mark(distinct, numbers, marks, usual_mark):
        return distinct.faulty("number", fault)
    mark = next(iter(marks), usual_mark or ".")
    values = np.full(len(distinct.values) + 1, np.nan)
    for index, number in numbers.items():
        values[index] = number.under(number.mark or mark)
    if strays := [index for index in distinct.filled if index not in numbers]:
        return _with_strays(distinct, strays, is_required)
    if (
        unit
        and not is_word
        and unit != "%"
        and "-" in distinct.values
        and "-" not in distinct.absent
    ):
        return distinct.stray("number", [distinct.values.index("-")])  # in accounts, a zero
    details = ["decimal comma"] * any(
        number.with_point != number.under(number.mark or mark) for number in numbers.values()
    )
    details += {"": [], "%": ["% as fractions"]}.get(unit, [f"in {unit}"])
    return distinct.column(whole_if_possible(values[distinct.codes]), "number", details)


def _open_bands(distinct: Distinct, numbers: dict[int, Number]) -> list[int]:
    """Find cells such as 50-. A ledger's negative numbers are many, or lie among the others."""
    trailing = [index for index in numbers if str(distinct.values[index]).endswith("-")]
    if not trailing or len(trailing) > 2 * FEW:
        return []
    values = np.array([number.value for number in numbers.values()])
    is_among = values.max() > min(-numbers[index].value for index in trailing)
    return [] if is_among and (len(values) > FEW or (values % 1).any()) else trailing


def _ticks(distinct: Distinct, numbers: dict[int, Number], marks: Counter[str]) -> list[int]:
    """Find cells such as 1,10, if all that have a comma may list the boxes that were ticked."""
    if not distinct.conventions.has_points or set(marks) != {","}:
        return []
    found = [index for index, number in numbers.items() if number.mark]
    return found if all(TICKS.fullmatch(distinct.values[index]) for index in found) else []


def _unclear_mark(
    distinct: Distinct, numbers: dict[int, Number], marks: Counter[str], usual: str | None
) -> str | None:
    """Object to a cell such as 1,234, unless the column and the file agree on its meaning."""
    unclear = [i for i, n in numbers.items() if not n.mark and n.with_point != n.with_comma]
    # One slip, such as 12,34 among many like 1,234, must not decide for the rest.
    is_settled = len({*marks, usual} - {None}) == 1 and (usual or marks.total() >= len(unclear))
    if not unclear or is_settled:
        return None
    number, remedy = numbers[unclear[0]], "add --decimal point or --decimal comma"
    if odd := [i for i, n in numbers.items() if n.mark and n.mark != usual]:
        slip = f"correct {distinct.cell(odd[0])}"
        remedy = f"{slip}, or {remedy}" if len(marks) == 1 else "use one decimal mark there"
    return (
        f"{distinct.cell(unclear[0])} could be {number.with_point:g} or {number.with_comma:g}; "
        f"{remedy}."
    )


def _with_strays(distinct: Distinct, strays: list[int], is_required: bool) -> Column:
    """Tell a few slips among numbers from labels of which many are numbers."""
    counts, cells = distinct.counts[strays], distinct.counts[distinct.filled].sum()
    is_censored = all(str(distinct.values[index])[0] in "<>≤≥" for index in strays)
    are_levels = len(distinct.filled) <= FEW and counts.min() >= max(3, 0.02 * cells)
    are_names = len(strays) > 2 * FEW and counts.sum() > 0.2 * cells and not is_censored
    words = [distinct.values[index] for index in strays]
    if distinct.conventions.is_verbatim and not is_required:
        has_gaps = len(distinct.filled) > FEW and any(means_no_number(str(each)) for each in words)
        return distinct.stray("number", strays) if has_gaps else distinct.labels()
    if is_required or not (are_levels or are_names):
        return distinct.stray("number", strays)
    remedy = option("na", f"{distinct.name}={words[0]}")
    sentence = (
        f"{quoted(distinct.name)} mixes numbers with {named(words, 3)}, so it was read as labels; "
        f"if it holds amounts, correct those cells or add {remedy}."
    )
    finding = Finding("mixed column", sentence, (distinct.name,), remedy, is_open=True)
    return Column(distinct.labels().values, "category", finding=finding)
