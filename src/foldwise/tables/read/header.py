"""Finds the row of column names among a sheet's first rows, and names the columns."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from foldwise.common.errors import FoldwiseError
from foldwise.tables.findings import Finding, named, quoted, rows_named
from foldwise.tables.parse.dates import is_date
from foldwise.tables.parse.numbers import is_plain_number, number_in
from foldwise.tables.parse.spelling import loose_key, means_no_number, tidy

Rows = Sequence[Sequence[Any]]
SEARCHED = 200  # rows
_NO_NAME = re.compile(r"|Unnamed: \d+(\.\d+)?|\.\.\.\d+")  # as pandas and R spell it


@dataclass(frozen=True)
class Header:
    """Where the names are, and where the data starts, counted from zero."""

    row: int
    start: int
    names: list[Any]
    findings: list[Finding]


def count_filled(row: Sequence[Any]) -> int:
    """Count the cells that are not blank."""
    return sum(1 for cell in row if not isinstance(cell, str) or cell.strip())


def count_named(row: Sequence[Any], expected: Collection[str]) -> int:
    """Count the `expected` column names that a row has."""
    return len(set(map(loose_key, expected)) & set(map(loose_key, set(row)))) if expected else 0


def searched(rows: Rows) -> Rows:
    """Return the rows in which to look for the header: fewer, the wider they are."""
    widest = max(map(len, rows[:SEARCHED]), default=0)
    return rows[: min(SEARCHED, max(12, 500 // (widest + 1) + _leading_narrow(rows, widest)))]


def _leading_narrow(rows: Rows, widest: int) -> int:
    return next((i for i, row in enumerate(rows) if 2 * count_filled(row) > widest), SEARCHED)


def find_header(rows: Rows, expected: Collection[str], name: str) -> Header:
    """Pass over titles above the names and units below them. Expected names help to find it."""
    rows = searched(rows)
    filled = [count_filled(row) for row in rows]
    if not any(filled):
        raise FoldwiseError(f"{name} is empty; give a table with a header row.")
    wide = [index for index, count in enumerate(filled) if 2 * count > max(filled)]
    matches = {index: count_named(rows[index], expected) for index in wide}
    # A target called 6 or yes is also met among the values.
    best = [i for i in wide if matches[i] and not _is_data(rows[i], rows[wide[0] :], expected)]
    if best:
        best = [index for index in best if matches[index] == max(map(matches.__getitem__, best))]
    else:
        best = [index for index in wide if not str(rows[index][0]).startswith("# ")] or wide
        best = wide if all(map(_is_value, filter(tidy, rows[best[0]]))) else best
    row = _most_like_names(rows, best)
    if _is_data(rows[row], rows[row + 1 :], expected):
        raise FoldwiseError(
            f"Row {row + 1} of {name} holds values, not names "
            f"({named(filter(tidy, rows[row]), 4)}); add a header row of column names."
        )
    start = row + 1
    while start < min(len(rows), row + 4) and _describes_columns(rows[start], rows[start + 1 :]):
        start += 1
    skipped = [index + 1 for index in range(start) if filled[index] and index != row]
    sentence = f"The column names are in row {row + 1}; {rows_named(skipped)} held no data."
    if start > row + 1:  # a case with words in place of its numbers would look the same
        sentence += f" Row {row + 2} was taken for units: {named(filter(tidy, rows[row + 1]), 4)}."
    names = list(rows[row])
    for other in (*range(row + 1, start), row - 1):  # a header of two rows has gaps in each
        if other > row or (other >= 0 and filled[other] > 2 and len(rows[other]) == len(names)):
            pairs = zip(names, [*rows[other], *[""] * len(names)], strict=False)
            names = [name if tidy(name) else spare for name, spare in pairs]
    return Header(row, start, names, [Finding("header", sentence)] if skipped else [])


def _is_value(cell: Any) -> bool:
    return is_plain_number(cell) or is_date(cell)


def _is_data(row: Sequence[Any], others: Rows, expected: Collection[str]) -> bool:
    """Say whether a row's cells are like those of other rows, and so are no names."""
    filled = [index for index, cell in enumerate(row) if tidy(cell)]
    wanted = set(map(loose_key, expected))
    asked = [index for index in filled if loose_key(row[index]) in wanted] if wanted else []
    others = [other for other in others[:30] if list(other) != list(row)]
    values, alike, seen = 0, 0, dict.fromkeys([*asked[:20], *filled[:20]])
    for index in seen:
        column = [each[index] for each in others if index < len(each) and tidy(each[index])]
        if _is_value(cell := row[index]):
            values += 1
            alike += _is_among(cell, column)
        elif tidy(cell) in map(tidy, column) or means_no_number(tidy(cell)):
            alike += 1
        elif index in asked or 2 * sum(map(_is_value, column)) > len(column):
            return False
    # Columns may be called 0, 1, 2, or by their years or wavelengths.
    sizes = [_size(row[index]) for index in filled[:20] if is_plain_number(row[index])]
    is_even = len(sizes) > 2 and len({b - a for a, b in pairwise(sizes)}) == 1
    is_ordered = len(sizes) > 1 and sorted({*sizes}) in (sizes, sizes[::-1])
    if values < len(seen):
        return 2 * alike > len(seen) and not (is_ordered and (is_even or len(sizes) > 7))
    are_names = not alike or (is_ordered and (is_even or alike < len(seen) or len(sizes) > 7))
    return not (asked and are_names)


def _size(cell: Any) -> float:
    return number.value if (number := number_in(cell)) else 0.0


def _is_among(cell: Any, column: list[Any]) -> bool:
    sizes = [_size(each) for each in column if _is_value(each) and is_date(each) == is_date(cell)]
    if not sizes:
        return False
    margin = (max(sizes) - min(sizes)) / 2
    return min(sizes) - margin <= _size(cell) <= max(sizes) + margin


def _most_like_names(rows: Rows, candidates: list[int]) -> int:
    """Prefer the first row, unless it only groups the names that come after it."""
    first, second = candidates[0], candidates[min(1, len(candidates) - 1)]
    above, below = ({tidy(cell) for cell in rows[index]} - {""} for index in (first, second))
    is_grouping = len(above) < len(below) - 1 and not any(map(_is_value, below))
    return second if is_grouping else first


def _describes_columns(row: Sequence[Any], below: Rows) -> bool:
    """Recognise units or questions: words over columns of numbers, and nothing seen again."""
    cells = {index: text for index, cell in enumerate(row) if (text := tidy(cell).strip("-–—"))}
    if any(_is_value(row[index]) or re.match(r"[<>≤≥] ?[\d.]", cells[index]) for index in cells):
        return False
    over_numbers = 0
    for index, text in cells.items():
        column = [each[index] for each in below[:30] if index < len(each) and tidy(each[index])]
        if means_no_number(text):
            continue
        if text.casefold() in (tidy(each).casefold() for each in column):
            return False
        over_numbers += 2 * sum(map(_is_value, column)) > len(column)
    return over_numbers >= min(2, len(cells)) and over_numbers > 0


def as_written(names: Sequence[str], numeric: Collection[str] | None) -> list[int]:
    """Return the places of the columns that are to stay text: all but `numeric`, if given."""
    keys = set(map(loose_key, names if numeric is None else numeric))
    return [place for place, name in enumerate(names) if loose_key(name) not in keys]


def column_names(
    header: Sequence[Any], width: int, expected: Collection[str]
) -> tuple[list[str], tuple[str, ...], list[Finding]]:
    """Return a distinct name for each column, those that were made up, and what to say."""
    given = [tidy(cell) for cell in header] + [""] * (width - len(header))
    names, unnamed, seen, taken = [], [], Counter[str](), set(given)
    for position, written in enumerate(given, 1):
        is_unnamed = _NO_NAME.fullmatch(written) is not None
        name = stem = f"column {position}" if is_unnamed else written
        seen[stem] += 1
        if is_unnamed or seen[stem] > 1:
            while name in taken:
                name, seen[stem] = f"{stem} ({max(seen[stem], 2)})", seen[stem] + (name != stem)
            taken.add(name)
        names.append(name)
        unnamed += [name] * is_unnamed
    twice = [name for name, n in Counter(given).items() if n > 1 and not _NO_NAME.fullmatch(name)]
    for name in twice:
        if count_named([name], expected):
            raise FoldwiseError(f"Several columns are named {quoted(name)}; rename all but one.")
    sentence = f"Several columns are named {named(twice)}; the later ones are numbered from (2)."
    return names, tuple(unnamed), [Finding("header", sentence, tuple(twice))] if twice else []
