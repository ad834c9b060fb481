"""Lays predictions beside the user's columns, as text that a spreadsheet won't run."""

import re
from typing import Any

import pandas as pd

from foldwise.tables.parse.numbers import number_in
from foldwise.tables.problem.schema import NewRows

_SIGNS = r"=+\-@＝＋－＠"
_FORMULA = re.compile(rf"[\t\r]|\s*[{_SIGNS}]")
_NUMBER = re.compile(r"\s*[-+]?[\d.,]*(e[-+]?\d+)?\s*", re.IGNORECASE)


def sheet_of(rows: NewRows, predictions: pd.DataFrame) -> pd.DataFrame:
    """Return the cells as written, then the predictions. A name that both have is kept apart."""
    cells = rows.written().loc[rows.numbers, rows.table.frame.columns].set_axis(predictions.index)
    for name in predictions.columns.intersection(cells.columns):
        free = f"{name} (input)"
        while free in cells:
            free += "+"
        cells = cells.rename(columns={name: free})
    sheet = pd.concat([cells, predictions], axis=1)
    for name in sheet.select_dtypes(exclude=["number", "datetime", "bool"]):
        column = sheet[name]
        if column.dtype == "str":  # most columns need no visit to each cell
            is_suspect = column.str.contains(rf"[\t\r{_SIGNS}]", na=False).to_numpy()
            sheet.loc[is_suspect, name] = column[is_suspect].map(as_text)
        else:
            sheet[name] = pd.Series([as_text(each) for each in column], column.index, object)
    return sheet.rename(columns=as_text)


def as_text(cell: Any) -> Any:
    """Mark as text a cell that a spreadsheet would run."""
    is_formula = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula and not number_in(cell) else cell
