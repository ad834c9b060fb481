"""Reads a sheet of an xlsx, xls or ods workbook."""

import zipfile
from collections.abc import Collection
from typing import Any

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from foldwise.common.errors import FoldwiseError, unknown
from foldwise.tables.findings import named, quoted
from foldwise.tables.parse.column import whole_if_possible
from foldwise.tables.parse.spelling import key, tidy
from foldwise.tables.read.cells import Cells, Reading
from foldwise.tables.read.header import (
    SEARCHED,
    as_written,
    column_names,
    count_filled,
    count_named,
    find_header,
)
from foldwise.tables.read.source import (
    MOST_UNPACKED_BYTES,
    Source,
    check_shape,
    check_size,
    damaged,
)

MOST_SHEET_CELLS = 50_000_000  # each is a Python object on the way


def read_workbook(
    source: Source, expected: Collection[str], reading: Reading, numeric: Collection[str] | None
) -> Cells:
    """Read the sheet that was asked for, or the one that has the expected columns."""
    try:
        with source.open() as stream:
            parts = zipfile.ZipFile(stream).infolist() if source.head(2) == b"PK" else []
            size = sum(part.file_size for part in parts)
            check_size(f"{source.name}, unpacked,", size, MOST_UNPACKED_BYTES)
            stream.seek(0)
            book = CalamineWorkbook.from_filelike(stream)
        knows_merges = all(part.filename != "mimetype" for part in parts)  # it doesn't for ods
        sheets = [
            book.get_sheet_by_name(name, load_merged_cells=knows_merges)
            for name in _sheet_names(book, reading.sheet)
        ]
        sheet = _sheet_with(sheets, expected, source.name)
        check_shape(source.name, sheet.end[0] + 1, sheet.end[1] + 1, MOST_SHEET_CELLS)
        rows = _rows(sheet, knows_merges)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise damaged(source.name, error) from error
    header = find_header(rows, expected, f"Sheet {quoted(sheet.name)} of {source.name}")
    names, unnamed, renamed = column_names(header.names, len(rows[0]), expected)
    numbers = pd.RangeIndex(header.start + 1, len(rows) + 1)
    frame = pd.DataFrame(rows[header.start :], numbers, names, dtype=object)
    frame = frame.mask(frame == "").infer_objects()
    verbatim = {names[place] for place in as_written(names, numeric)}
    for name in frame.columns[frame.dtypes == "float64"]:  # a sheet holds 123 as 123.0
        if name in verbatim:
            frame[name] = frame[name].map(tidy, na_action="ignore")
        else:
            frame[name] = whole_if_possible(frame[name].to_numpy())
    return Cells(frame, f"sheet {quoted(sheet.name)}", header.findings + renamed, unnamed=unnamed)


def _sheet_names(book: CalamineWorkbook, typed: str | None) -> list[str]:
    """Return the sheet that was asked for, or else all that a user would see."""
    if typed is None:
        return [
            each.name
            for each in book.sheets_metadata
            if each.typ == SheetTypeEnum.WorkSheet and each.visible == SheetVisibleEnum.Visible
        ]
    by_place = {str(place): name for place, name in enumerate(book.sheet_names, 1)}
    names = by_place | {key(name): name for name in book.sheet_names}
    if key(typed) not in names:
        raise unknown("sheet", typed, book.sheet_names)
    return [names[key(typed)]]


def _sheet_with(sheets: list[Any], expected: Collection[str], name: str) -> Any:
    if not (sheets := [sheet for sheet in sheets if sheet.height]):
        raise FoldwiseError(f"{name} is empty; give a table with a header row.")
    merits = [_merit(sheet, expected, name) for sheet in sheets]
    best = [sheet for sheet, merit in zip(sheets, merits, strict=True) if merit == max(merits)]
    if len(best) > 1 and (max(merits)[0] or not expected):
        raise FoldwiseError(
            f"{name} has tables in the sheets {named(sheet.name for sheet in best)}; "
            "choose one with --sheet."
        )
    return max(best, key=lambda sheet: sheet.height * sheet.width)


def _merit(sheet: Any, expected: Collection[str], name: str) -> tuple[int, bool]:
    """Rank by the names in the header, so that a sheet that only lists them is passed over."""
    rows = sheet.to_python(nrows=SEARCHED)
    try:
        header = find_header(rows, expected, name)
    except FoldwiseError:
        return 0, False
    names = header.names
    is_table = count_filled(names) > 1 and len(rows) > header.start
    is_listed = any(count_filled(row) >= count_filled(names) for row in rows[: header.row])
    return 0 if is_listed else count_named(names, expected), is_table


def _rows(sheet: Any, knows_merges: bool) -> list[list[Any]]:
    """Return the cells. One that is merged down a column fills each of its rows."""
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if knows_merges else ():
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row):
                row[left] = rows[top][left]
    return rows
