"""Removes what stands around the data: empty rows and columns, an index, footnotes and totals."""

import re
from collections.abc import Collection
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from foldwise.tables.findings import Finding, quoted, rows_named
from foldwise.tables.parse.column import FEW, SAMPLE, is_numeric, whole_if_possible
from foldwise.tables.parse.dates import is_date
from foldwise.tables.parse.numbers import number_in
from foldwise.tables.parse.spelling import key, means_no_number, tidy
from foldwise.tables.read.cells import Cells

LAST_ROWS = 12  # in which footnotes and totals are looked for
_TOTAL = (
    r"(grand |sub-?)?(totals?|totale|totaal|totaux|sum|summe|suma|somme|gesamt\w*|итого|合计|合計)"
)
_STATISTIC = (
    r"mean|average|avg|median|min|max|minimum|maximum|count|sd|std\.? ?(dev)?|stdev|"
    r"standard deviation|mittelwert|moyenne|media|média|promedio"
)
_SUMMARY = re.compile(rf"({_TOTAL}|{_STATISTIC})( ?\(.*\))?:?")
_SUBTOTAL = re.compile(rf"(.* )?{_TOTAL}( .*)?:?")


def trimmed(
    cells: Cells, keep: Collection[str], every_row: bool
) -> tuple[pd.DataFrame, list[Finding]]:
    """Return the cells that are data, and say what else there was. Columns in `keep` stay."""
    frame, findings = cells.frame, list[Finding]()
    if not cells.is_typed:
        frame = _without(frame, _rows_where(frame, _is_blank))
        for check, what, rows in (
            ("header", "the column names again", _rows_where(frame, _is_name)),
            ("totals", "a summary or a footnote", [] if every_row else _footer(frame)),
        ):
            if len(rows):
                sentence = f"Left out {rows_named(rows)}: {what}, not data."
                frame, findings = _without(frame, rows), [*findings, Finding(check, sentence)]
    empty = [name for name in cells.unnamed if _is_blank(frame[name]).all()]
    frame = frame.drop(columns=empty) if empty else frame
    for name in frame.columns[:-1]:
        if name in keep or name not in cells.unnamed or not _is_index(frame[name]):
            break
        sentence = f"Left out {quoted(name)}: it has no name and only numbers or names the rows."
        frame, findings = frame.drop(columns=name), [*findings, Finding("index", sentence)]
    if len(frame) < len(cells.frame):  # gaps made whole numbers into floats
        for name in frame.columns[frame.dtypes == "float64"]:
            if (values := whole_if_possible(frame[name].to_numpy())).dtype.kind == "i":
                frame[name] = values
    return frame, findings


def _without(frame: pd.DataFrame, rows: Any) -> pd.DataFrame:
    if not len(rows):
        return frame
    kept = len(frame) - len(rows)
    return frame.iloc[:kept] if frame.index[kept:].isin(rows).all() else frame.drop(index=rows)


def _is_blank(column: pd.Series) -> np.ndarray:
    blank = column.isna().to_numpy()
    if column.dtype.kind != "O":
        return blank
    if column.dtype == "str":
        return blank | column.str.isspace().to_numpy(bool)
    return blank | np.array([isinstance(cell, str) and not cell.strip() for cell in column], bool)


def _is_name(column: pd.Series) -> np.ndarray:
    if column.dtype.kind != "O":
        return np.zeros(len(column), bool)
    return (column.astype("str").str.strip(" \t\xa0\ufeff") == column.name).to_numpy(bool)


def _rows_where(frame: pd.DataFrame, holds: Any) -> pd.Index:
    """Find the rows in whose every cell something holds, looking no further than needed."""
    names = frame.columns[np.argsort([kind.kind == "O" for kind in frame.dtypes], kind="stable")]
    rows = np.flatnonzero(holds(frame[names[0]]))
    for name in names[1:]:
        if not len(rows):
            break
        rows = rows[holds(frame[name].iloc[rows])]
    return frame.index[rows]


def _is_index(column: pd.Series) -> bool:
    if is_numeric(column):
        return bool((column % 1 == 0).all()) and (column.is_unique or column.diff().median() == 1)
    return column.is_unique and not any(map(is_date, column.iloc[:5]))


def _footer(frame: pd.DataFrame) -> list[int]:
    """Find the last rows that hold only a remark, or are labelled as totals and prove to be."""
    suspects: list[tuple[int, Any]] = []  # from the top: a position, and its label's column
    for position in range(len(frame) - 1, max(0, len(frame) - 1 - LAST_ROWS), -1):
        row = frame.iloc[position].to_numpy(object)
        filled = [i for i, cell in enumerate(row) if not _is_nothing(cell)]
        words = [i for i in filled if _is_word(row[i])]
        labels = [i for i in words if _SUMMARY.fullmatch(key(row[i]))]
        is_prose = bool(words) and words[0] == filled[0] and bool(re.search("[ :`]", row[words[0]]))
        signs = is_prose + _is_apart(frame, position) + (len(words) == len(filled))
        is_remark = signs >= 2 and len(filled) <= min(3, len(row) / 2)
        marked = labels or (words if is_remark else [])
        if not marked or not all(_is_alone(frame.iloc[:, i], row[i]) for i in marked):
            break
        suspects.insert(0, (position, labels[0] if labels else None))
    for position, label in suspects:
        if label is None or _is_summary(frame, position, label, len(suspects) > 1):
            return frame.index[position:].tolist()
    return []


def _is_summary(frame: pd.DataFrame, position: int, label: int, has_company: bool) -> bool:
    """Tell a row of statistics from a person called Max, or a firm called Total."""
    row, above = frame.iloc[position], frame.iloc[:position]
    if _is_apart(frame, position) or not any(map(_is_word, above.iloc[-50:, label])):
        return True
    places = [i for i, cell in enumerate(row) if not _is_nothing(cell) and number_in(cell)][:7]
    computed = picked = varied = 0
    for place in places:
        values = _amounts(frame.iloc[: position + 1, place])
        value, rest = values[-1], values[:-1][np.isfinite(values[:-1])]
        if len(rest) > 1:
            near = partial(np.isclose, value, rtol=1e-9, atol=min(_rounding(value), 0.05))
            is_large = _SUBTOTAL.fullmatch(key(row.iloc[label])) and value > 2 * np.abs(rest).max()
            results = [rest.sum(), rest.mean(), rest.std(), rest.std(ddof=1), len(rest)]
            computed += bool(is_large or (near(results).any() and value not in rest))
            picked += bool(near([*results, rest.min(), rest.max(), np.median(rest)]).any())
            varied += len(np.unique(rest)) > min(FEW, len(rest) / 2)
    # A case, too, can be the least or the greatest, but it has labels as the others do.
    is_bare = sum(map(_is_word, row)) == 1
    is_picked = is_bare and picked == len(places) and varied > (0 if has_company else 1)
    return 2 * computed > len(places) or is_picked


def _amounts(column: pd.Series) -> np.ndarray:
    if is_numeric(column):
        return column.to_numpy(float)
    codes, distinct = pd.factorize(column)
    numbers = [n and n.value for n in map(number_in, distinct.tolist())]
    return np.array([*numbers, None], float)[codes]


def _rounding(value: float) -> float:
    return 0.5 * 10.0 ** -len(f"{value:.10g}".partition(".")[2])


def _is_apart(frame: pd.DataFrame, position: int) -> bool:
    """Say whether a row has an empty row above it, as most rows have not."""
    rows = frame.index
    is_usual = rows[position - 1] - rows[0] >= 1.5 * position
    return bool(rows[position] - rows[position - 1] > 1 and not is_usual)


def _is_word(cell: Any) -> bool:
    is_text = isinstance(cell, str) and not means_no_number(tidy(cell))
    return is_text and not number_in(cell) and not is_date(tidy(cell))


def _is_nothing(cell: Any) -> bool:
    return not cell.strip() if isinstance(cell, str) else bool(pd.isna(cell))


def _is_alone(column: pd.Series, cell: str) -> bool:
    return bool((column == cell).sum() == 1)


def summary_rows(frame: pd.DataFrame) -> list[int]:
    """Find rows whose numbers are the sums or the means of other rows, labelled or not."""
    names = frame.columns[[kind.kind in "fiu" for kind in frame.dtypes]]
    if len(frame) < 6 or not len(names):
        return []
    columns = [frame[name].to_numpy() for name in names[:7]]
    found, start, labelled = [], 0, _labelled_as_totals(frame)
    for position in labelled:
        if _agreement(columns, position, slice(start, position)).sums:
            found.append(position)
            start = position + 1
    if 2 * len(found) < len(labelled):  # among many a total knee, one agrees by chance
        found = []
    last = len(frame) - 1
    for position, others in ((last, slice(0, last)), (0, slice(1, None))):
        agreement = _agreement(columns, position, others)
        # Without a label, one column can agree by chance, unless the row has nothing else.
        if agreement.is_foreign and (agreement.columns > 1 or frame.iloc[position].count() == 1):
            found.append(position)
    return frame.index[sorted(set(found))].tolist()


def _labelled_as_totals(frame: pd.DataFrame) -> list[int]:
    if len(frame) > 25 * SAMPLE:  # no longer a sheet that someone laid out
        return []
    marked = np.zeros(len(frame), bool)
    for name in frame.columns[frame.dtypes == "str"][:3]:
        labels = frame[name].dropna().unique().tolist()
        marked |= frame[name].isin([x for x in labels if _SUBTOTAL.fullmatch(x.casefold())])
    return np.flatnonzero(marked)[:SAMPLE].tolist()


class _Agreement(NamedTuple):
    """How far a row's numbers are the sums or means of other rows. Empty unless most are."""

    columns: int = 0
    sums: int = 0
    is_foreign: bool = False  # it has a value that no row of data could have


def _agreement(columns: list[np.ndarray], position: int, others: slice) -> _Agreement:
    filled = [column for column in columns if np.isfinite(column[position])]
    sums = means = missed = 0
    is_foreign = False
    for column in filled:
        value, rest = float(column[position]), column[others]
        known = np.isfinite(rest)
        with np.errstate(over="ignore", invalid="ignore"):
            total, count = float(rest.sum(where=known, dtype=float)), np.count_nonzero(known)
        rounding = _rounding(value)
        if count and abs(value - total) <= 1e-9 * abs(value) + min(rounding, 1e-3 * abs(value)):
            sums += value != 0
            is_foreign |= abs(value) / 2 > np.abs(rest[known]).max()
        elif count and abs(value - total / count) <= min(rounding, 0.05):
            means += 1
            is_foreign |= bool(value % 1) and not (rest[known] % 1).any()
        elif 2 * (missed := missed + 1) >= len(filled):
            return _Agreement()
    return _Agreement(sums + means, sums, is_foreign)
