"""Reads CSV, TSV and their relatives."""

import csv
import re
import warnings
from collections import Counter
from collections.abc import Collection
from itertools import islice, zip_longest
from typing import Any

import numpy as np
import pandas as pd

from foldwise.common.errors import FoldwiseError
from foldwise.tables.findings import Finding, quoted, rows_named
from foldwise.tables.parse.column import FEW
from foldwise.tables.parse.labels import PADDED, run_together
from foldwise.tables.parse.numbers import is_plain_number, marks_in
from foldwise.tables.parse.spelling import NO_VALUE, loose_key
from foldwise.tables.problem.words import names_an_identifier
from foldwise.tables.read.cells import Cells, Reading
from foldwise.tables.read.header import (
    SEARCHED,
    Header,
    as_written,
    column_names,
    count_filled,
    count_named,
    find_header,
    searched,
)
from foldwise.tables.read.source import Source, check_shape, damaged

HEAD_BYTES = 1 << 22
HEAD_CELLS = 50_000  # checked one by one, as a file typed by hand needs
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
# What spreadsheets save in. Among rarer encodings, a table's few accents are often misjudged.
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"),
    *("cp1250", "cp1251", "cp1253", "cp1254", "cp932", "cp949", "gb18030"),
)
_CONVERTED = re.compile(r"(?im)^([-+.,]*\d[-+.,\de]*|true|false|-?inf) *$")
_UNLIKE_AN_AMOUNT = re.compile(r"(?m)^(0\d+|\d{16,}) *$")
_DECIMAL = re.compile(r"-?\d+(\.\d+)?")
# Unless asked, pandas 3.0 reads only 17 digits, zeros included. Later versions warn if asked.
_EXACTLY = {"float_precision": "round_trip"} if pd.__version__.startswith("3.0.") else {}


def read_delimited(
    source: Source, expected: Collection[str], reading: Reading, numeric: Collection[str] | None
) -> Cells:
    """Work out the layout from the first rows, and let pandas read the rest."""
    head = source.head(HEAD_BYTES)
    encoding = reading.encoding or _encoding_of(head)
    text = head.decode(encoding, "replace").removeprefix("\ufeff")
    if re.match(r"\s*(%PDF|<[?!]|<html|<table|\{\s*[\"\\]|\[\s*[{\[])|(?s:.{0,200})[\1-\6]", text):
        raise FoldwiseError(f"{source.name} is not a table; save the data as CSV or xlsx.")
    try:
        separator = _separator(text, expected)
        rows = _rows(text, separator, HEAD_CELLS)
    except csv.Error as error:
        raise damaged(source.name, error) from error
    width = max(map(len, rows), default=0)
    check_shape(source.name, text.count("\n") * source.size // (len(head) or 1), width)
    if len(head) == HEAD_BYTES:
        rows = rows[:-1]  # it may be cut short
    header = find_header(rows, expected, source.name)
    if _has_row_names(text, rows, header):
        header.names.insert(0, "")
    findings = header.findings + _uneven_rows(rows, header, separator, source.name)
    body = rows[header.start :]
    width = max(map(len, [header.names, *body]))
    marks = marks_in(cell for row in body[: 500 // width + 3] for cell in row)
    marks = marks or marks_in(cell for row in body for cell in row)
    names, unnamed, renamed = column_names(header.names, width, expected)
    layout = {
        "sep": separator,
        "encoding": encoding,
        # Other values of these two slow pandas down, and padding is trimmed later in any case.
        "encoding_errors": "strict" if encoding == "utf-8" else "backslashreplace",
        "skipinitialspace": separator == " " or f'{separator} "' in text,
        "skiprows": header.start,
        "names": range(width),
        "decimal": reading.decimal or _safe_mark(marks, separator),
    }

    def read(as_text: list[int], words: Collection[int] = (), **more: Any) -> pd.DataFrame:
        frame = _parsed(source, as_text, words, **layout, **more)
        return frame.set_axis(pd.RangeIndex(header.start + 1, header.start + 1 + len(frame)))

    def as_text(wanted: list[str]) -> pd.DataFrame:
        places = [place for place, name in enumerate(names) if name in wanted]
        # pandas can't pick from more names than the rows have cells.
        is_full = all(len(row) == width for row in body[:1])
        frame = read(places, usecols=places if is_full else None)[places]
        return frame.set_axis([names[place] for place in places], axis=1)

    codes, labels = _label_columns(names, body, expected)
    frame = read([*as_written(names, numeric), *codes], labels).set_axis(names, axis=1)
    if mixed := _mixed_columns(frame):
        frame[mixed] = as_text(mixed)
    if len(frame) > len(body) and (repeated := _repeated_identifiers(frame, source, separator)):
        for name, written in as_text(repeated).items():
            if written.str.match(PADDED.pattern).any() or frame[name].max() >= 2**53:
                frame[name] = written
    words = f"text with {SEPARATORS[separator]}"
    if not encoding.casefold().startswith("utf-8"):
        words += f", {encoding}"
    lost = [n for n in expected if not (n.isascii() or count_named(names, [n]))]
    if lost and not encoding.casefold().startswith("utf"):
        raise FoldwiseError(
            f"There is no column {quoted(lost[0])} in {source.name} when it is read as {encoding}; "
            "check the name, add an --encoding such as cp1252, or save the file as CSV UTF-8."
        )
    if reading.encoding is None and (sign := _lost_currency(head, text, encoding)):
        raise FoldwiseError(
            f"{source.name} seems to be in {encoding}, but in cp1252 it has amounts in {sign}; "
            f"add --encoding cp1252 or --encoding {encoding}, or save the file as CSV UTF-8."
        )
    return Cells(frame, words, findings + renamed, marks, unnamed=unnamed, as_text=as_text)


def _lost_currency(head: bytes, text: str, encoding: str) -> str | None:
    """Find a sign before a number that a guessed code page has turned into a letter."""
    found = None if "utf" in encoding.casefold() else re.search(rb"[\0-/;|][\xa3\x80] ?\d", head)
    sign = found and found[0][1:2].decode("cp1252")
    return sign if sign and sign not in text else None


def _label_columns(
    names: list[str], body: list[list[str]], expected: Collection[str]
) -> tuple[list[int], list[int]]:
    """Find the columns of digits that pandas must not convert, and those of words."""
    places, words, wanted = [], [], set(map(loose_key, expected))
    columns = zip_longest(*body, fillvalue="")
    for place, (name, column) in enumerate(zip(names, columns, strict=False)):
        cells = set(column).difference(NO_VALUE)
        lines = "\n".join(cells)
        if not _CONVERTED.search(lines):
            words += [place] * bool(cells or "NA" in column)  # where NA may be a label
        elif _UNLIKE_AN_AMOUNT.search(lines):
            is_even = len(set(map(len, cells))) == 1 and len(next(iter(cells))) < 16
            places += [place] * (names_an_identifier(name) or not is_even)
        elif wanted and len(cells) <= 2 * FEW and loose_key(name) in wanted:  # perhaps classes
            places += [place] * (all(map(_DECIMAL.fullmatch, cells)) and run_together(cells))
    return places, words


def _mixed_columns(frame: pd.DataFrame) -> list[str]:
    """pandas types a long column piece by piece, and would spell 007 in two ways."""
    objects = frame.columns[frame.dtypes == "object"]
    return [name for name in objects if pd.api.types.infer_dtype(frame[name]) != "boolean"]


def _repeated_identifiers(frame: pd.DataFrame, source: Source, separator: str) -> list[str]:
    """Find identifiers that repeat as numbers, perhaps only because they were read as such."""
    numbers = frame.columns[[dtype.kind in "fiu" for dtype in frame.dtypes]]
    names = [name for name in numbers if names_an_identifier(name) and not frame[name].is_unique]
    if names and _has_padding(source, separator):
        return names
    return [name for name in names if frame[name].max() >= 2**53]


def _has_padding(source: Source, separator: str) -> bool:
    """Say whether any cell may start as 007 does, in far less time than parsing takes."""
    with source.open() as stream:
        while piece := stream.read(1 << 18) + stream.readline(1 << 18):
            data = np.frombuffer(b"\n" + piece.replace(b"\0", b""), np.uint8)
            before = data[:-2][(data[1:-1] == ord("0")) & (data[2:] - np.uint8(ord("0")) < 10)]
            if np.isin(before, list(f'\r\n" {separator}'.encode())).any():
                return True
    return False


def _encoding_of(head: bytes) -> str:
    import chardet

    found = chardet.detect(head, max_bytes=HEAD_BYTES, include_encodings=ENCODINGS)["encoding"]
    return "utf-8" if found in (None, "ascii") else str(found)


def _rows(text: str, separator: str, most_cells: int, most_rows: int | None = None) -> list[Any]:
    lines = (found[0] for found in re.finditer(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text))
    rows, cells = [], 0
    for row in islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), most_rows):
        rows.append(row)
        cells += len(row) + 1
        if cells > most_cells and len(rows) > 12:
            break
    return rows


def _separator(text: str, expected: Collection[str]) -> str:
    """Choose the separator that shows the expected names, and gives most rows one width."""
    if declared := re.match(r'"?sep=([\t;|,])', text):
        return declared[1]

    merits = {each: _merit(text, each, expected) for each in SEPARATORS if each in text}
    best = max(merits, key=lambda separator: merits[separator], default=",")
    return best if any(merits.get(best, ())) else ","


def _merit(text: str, separator: str, expected: Collection[str]) -> tuple[bool, bool, float]:
    try:
        rows = searched(_rows(text, separator, HEAD_CELLS // 10, SEARCHED))
    except csv.Error:
        rows = []
    widths = [len(row) for row in rows if count_filled(row)]
    width = max(Counter(each for each in widths if each > 1).most_common(1), default=(0, 0))[0]
    share = widths.count(width) / max(len(widths), 1)
    has_names = any(count_named(row, expected) for row in rows if len(row) > max(1, width // 2))
    # Spaces are in any text, so they must show the names or split every row.
    if not share or (separator == " " and not has_names and min(widths) < max(2, width - 1)):
        return False, False, 0
    return has_names, separator != " " and share > 0.5, share


def _has_row_names(text: str, rows: list[list[str]], header: Header) -> bool:
    """Recognise R's write.table, which quotes its names and gives the first column none."""
    widths = {len(row) for row in rows[header.start :] if row}
    is_one_short = widths == {len(header.names) + 1}
    firsts = [row[0] for row in rows[header.start :] if row and row[-1]]
    return is_one_short and text.startswith('"') and 0 < len(firsts) == len(set(firsts))


def _uneven_rows(rows: list[list[str]], header: Header, separator: str, name: str) -> list[Finding]:
    """Refuse rows whose cells have moved, and point to those in which they may have."""
    names = header.names
    width, short = len(names), []
    last_named = max(index for index, cell in enumerate(names) if cell.strip())
    for number, row in enumerate(rows[header.start :], header.start + 1):
        if len(row) > width and count_filled(row[width:] or [""]) and count_filled(row) > 2:
            raise _too_many_cells(name, number, len(row), width)
        if len(row) <= last_named:
            if any("\n" in cell and cell.count(separator) >= last_named for cell in row):
                raise _unclosed_quote(name, number)
            short += [number] * (count_filled(row) > max(1, width // 2))
        elif "\n" in (whole := separator.join(row)) and _are_rows(whole, separator, width):
            raise _unclosed_quote(name, number)
    sentence = (
        f"There are fewer cells than column names in {rows_named(short)}, so the last columns "
        "count as missing there; if an earlier cell was dropped, correct the file."
    )
    return [Finding("short rows", sentence, is_open=True)] if short else []


def _are_rows(text: str, separator: str, width: int) -> bool:
    """Tell rows that two stray quotes have joined from a cell of several lines."""
    lines = [line.split(separator) for line in text.splitlines() if line.strip()]
    if width < 3 or len(lines) < 2 or any(len(line) != width for line in lines):
        return False
    agree = [is_plain_number(a) == is_plain_number(b) for a, b in zip(*lines[:2], strict=True)]
    return sum(agree) > 0.7 * width


def _too_many_cells(name: str, row: Any, cells: Any, width: Any) -> FoldwiseError:
    return FoldwiseError(
        f"Row {row} of {name} has {cells} cells under {width} column names; name every column, "
        "and put quotes around a value that contains the separator."
    )


def _unclosed_quote(name: str, row: int) -> FoldwiseError:
    return FoldwiseError(f'A quote (") opens in row {row} of {name} but does not close; remove it.')


def _safe_mark(marks: frozenset[str], separator: str) -> str:
    """Return the mark with which pandas may convert numbers by itself."""
    if len(marks) == 1:
        return next(iter(marks))
    # With a mark that never occurs, doubtful columns stay text and are looked at cell by cell.
    return "." if separator == "," and not marks else "\x01"


def _parsed(
    source: Source, as_text: list[int], words: Collection[int], **layout: Any
) -> pd.DataFrame:
    """Only a blank is missing in these columns. pandas is faster if left to find words itself."""
    gaps = dict.fromkeys(layout["names"], NO_VALUE) | dict.fromkeys([*as_text, *words], ("",))
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return pd.read_csv(
                source.content,
                header=None,
                compression=None,
                skip_blank_lines=False,  # so that rows keep their numbers
                keep_default_na=False,
                na_values=gaps if as_text or words else NO_VALUE,
                dtype=dict.fromkeys(as_text, str) or None,
                **_EXACTLY,
                **layout,
            )
    except UnicodeError as error:
        raise FoldwiseError(
            f"{source.name} is not all in {layout['encoding']}; add an --encoding such as cp1252, "
            "or save it as CSV UTF-8."
        ) from error
    except pd.errors.ParserError as error:
        if found := re.search(r"Expected (\d+) fields in line (\d+), saw (\d+)", str(error)):
            raise _too_many_cells(source.name, found[2], found[3], found[1]) from error
        if found := re.search(r"EOF inside string starting at row (\d+)", str(error)):
            raise _unclosed_quote(source.name, int(found[1]) + 1) from error
        raise damaged(source.name, error) from error
