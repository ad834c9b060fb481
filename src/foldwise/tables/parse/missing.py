"""Reads --na: which values mean missing, in which columns."""

from collections.abc import Iterator, Sequence

from foldwise.common.errors import FoldwiseError
from foldwise.common.spelling import option
from foldwise.tables.findings import Finding, quoted
from foldwise.tables.parse.column import equals
from foldwise.tables.parse.spelling import NO_VALUE, Names
from foldwise.tables.read.cells import Cells


def missing_codes(entries: Sequence[str], cells: Cells) -> dict[str, list[str]]:
    """Read entries such as chol=0, chol=0,999, chol=0,age=999, age,chol=999 or *=-9."""
    codes: dict[str, list[str]] = {}
    for columns, value in _all_assignments(entries, cells):
        for name in columns:
            codes.setdefault(name, []).extend(_values(value, name, cells))
    return codes


def unused_codes(entries: Sequence[str], cells: Cells) -> Iterator[Finding]:
    """Point to entries that match no cell, which are likely to be mistyped."""
    for columns, value in _all_assignments(entries, cells):
        typed = ((name, each) for name in columns for each in _values(value, name, cells))
        if value not in NO_VALUE and not any(_occurs(each, name, cells) for name, each in typed):
            where = quoted(columns[0]) if len(columns) == 1 else "those columns"
            sentence = f"No cell of {where} is {quoted(value)}, so that --na changed nothing."
            yield Finding("unused code", sentence, columns, option("na", f"{columns[0]}={value}"))


def _occurs(value: str, name: str, cells: Cells) -> bool:
    return bool(equals(cells.frame[name], value).any())


def _values(typed: str, name: str, cells: Cells) -> list[str]:
    """Split a list, unless its comma is part of one label or number."""
    is_one = "," not in typed or "," in cells.marks or _occurs(typed, name, cells)
    return [typed] if is_one else typed.split(",")


def _all_assignments(entries: Sequence[str], cells: Cells) -> Iterator[tuple[tuple[str, ...], str]]:
    names = Names(cells.frame.columns if entries else ())
    for entry in [entries] if isinstance(entries, str) else entries:
        for columns, value in _assignments(entry, names):
            yield (
                tuple(names)
                if columns.strip() == "*"
                else names.split([columns]) or (names[columns],),
                value,
            )


def _assignments(entry: str, names: Names) -> list[tuple[str, str]]:
    if "=" not in entry:
        raise FoldwiseError(
            f'--na {entry!r} names no column; write it as COLUMN={entry}, or "*={entry}" for all.'
        )
    # A name or a value may have an equals sign of its own.
    cuts = [index for index, letter in enumerate(entry) if letter == "="]
    cut = next((index for index in cuts if names.find(entry[:index])), cuts[0])
    columns, value = entry[:cut], entry[cut + 1 :]
    for index, letter in enumerate(value):
        rest = value[index + 1 :]
        if letter == "," and "=" in rest and names.find(rest.partition("=")[0]):
            return [(columns, value[:index]), *_assignments(rest, names)]
    return [(columns, value)]
