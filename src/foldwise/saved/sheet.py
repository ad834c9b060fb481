"""Lays predictions beside the user's columns, as text that a spreadsheet won't run."""

import re
from typing import Any

import pandas as pd

from foldwise.tables.schema import NewRows

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"\s*[-+]?[\d.,]*(e[-+]?\d+)?\s*", re.IGNORECASE)


def sheet_of(rows: NewRows, predictions: pd.DataFrame) -> pd.DataFrame:
    """Return the table's own cells, then the predictions. A name that both have is kept apart."""
    cells = rows.table.cells.frame.loc[predictions.index, rows.table.frame.columns]
    for name in cells:
        if (read := rows.table.frame[name]).dtype.kind in "fiu":  # one decimal mark throughout
            numbers = read.loc[cells.index].convert_dtypes()
            is_code = numbers.isna() & cells[name].notna()
            cells[name] = (
                numbers.astype(object).mask(is_code, cells[name]) if is_code.any() else numbers
            )
    for name in predictions.columns.intersection(cells.columns):
        free = f"{name} (input)"
        while free in cells:
            free += "+"
        cells = cells.rename(columns={name: free})
    sheet = pd.concat([cells, predictions], axis=1)
    for name in sheet.select_dtypes(exclude=["number", "datetime", "bool"]):
        column = sheet[name].astype(object)
        sheet[name] = column.replace(
            {v: safe for v in column.unique() if (safe := _as_text(v)) is not v}
        )
    return sheet.rename(columns=_as_text)


def _as_text(cell: Any) -> Any:
    is_formula = isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if is_formula else cell
