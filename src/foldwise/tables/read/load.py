"""Reads a table from a file of any format, or from a data frame."""

import os
import warnings
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from narwhals.dependencies import is_polars_dataframe

from foldwise.common.errors import FoldwiseError
from foldwise.tables.parse.column import Kind
from foldwise.tables.parse.missing import missing_codes
from foldwise.tables.parse.spelling import Names
from foldwise.tables.parse.table import Table
from foldwise.tables.read.cells import Cells, Reading
from foldwise.tables.read.delimited import read_delimited
from foldwise.tables.read.source import Source
from foldwise.tables.read.typed import frame_cells, from_polars, read_typed

_TYPED = {b"PAR1": "Parquet", b"$FL2": "SPSS", b"$FL3": "SPSS", b"<sta": "Stata"}
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(
    path: str | Path,
    target: str | None = None,
    *,
    sheet: str | None = None,
    decimal: str | None = None,
    dates: str | None = None,
    encoding: str | None = None,
    na: Sequence[str] = (),
    categorical: Sequence[str] = (),
    exclude: Sequence[str] = (),
    verbatim: Sequence[str] = (),
) -> pd.DataFrame:
    """Read a table as the command does: CSV, TSV, xlsx, xls, ods, Parquet, SPSS or Stata.

    A cell that is ambiguous raises `FoldwiseError`, and a row of totals is left out with a warning.

    Parameters
    ----------
    path : str or Path
    target : str, optional
        A column's name, which helps to find the sheet and the header. It is spelled as given.
    sheet, decimal, dates, encoding, na, categorical, exclude, verbatim
        The command's options of the same names.

    Returns
    -------
    pandas.DataFrame
    """
    literal = (verbatim,) if isinstance(verbatim, str) else tuple(verbatim)
    reading = Reading(sheet, decimal, dates, encoding, literal)
    cells = load(path, [] if target is None else [target], reading)
    names = Names(cells.frame.columns)
    spelled = {} if target is None else {names[target]: target}
    kinds: dict[str, Kind] = dict.fromkeys(names.split(categorical), "category")
    table = Table.of(cells, missing_codes(na, cells), kinds)
    frame = table.frame.drop(columns=list(names.split(exclude)), errors="ignore")
    for finding in (*table.findings, *table.require(frame.columns)):
        if finding.is_open or finding.check == "totals":
            warnings.warn(finding.sentence, stacklevel=2)
    frame = frame.assign(
        **{name: frame[name].astype("category") for name in kinds if name in frame}
    )
    return frame.rename(columns=spelled).reset_index(drop=True)


def load(
    data: Any,
    expected: Collection[str] = (),
    reading: Reading | None = None,
    numeric: Collection[str] | None = None,
) -> Cells:
    """Return the cells of a file, of standard input ("-"), or of a pandas or polars frame.

    If `numeric` is given, a file's other columns stay as they were written, such as 00123.
    """
    reading = reading or Reading()
    if isinstance(data, str | os.PathLike):
        source = Source.of(os.fspath(data))
        cells = replace(_by_format(source, expected, reading, numeric), source=source)
    else:
        cells = frame_cells(_as_frame(data), expected, "data frame")
    return replace(cells, expected=tuple(expected), reading=reading)


def _as_frame(data: Any) -> pd.DataFrame:
    if is_polars_dataframe(data):
        data = from_polars(data)
    if not isinstance(data, pd.DataFrame):
        raise FoldwiseError(f"The table is a {type(data).__name__}; give a path or a data frame.")
    if data.empty:
        raise FoldwiseError("The data frame is empty; give one with rows and columns.")
    return data


def _by_format(
    source: Source, expected: Collection[str], reading: Reading, numeric: Collection[str] | None
) -> Cells:
    """Go by the first bytes, since names mislead and standard input has none."""
    opening = source.head(4)
    if opening in _WORKBOOKS:
        from foldwise.tables.read.workbook import read_workbook

        return read_workbook(source, expected, reading, numeric)
    if reading.sheet is not None:
        raise FoldwiseError(f"{source.name} is not a workbook, so it has no sheets; drop --sheet.")
    is_old_stata = opening[1:3] in (b"\1\1", b"\2\1") and 102 <= opening[0] <= 115
    if opening in _TYPED or is_old_stata:
        return read_typed(source, expected, _TYPED.get(opening, "Stata"))
    return read_delimited(source, expected, reading, numeric)
