"""A table whose columns have been read as numbers, dates and labels."""

import hashlib
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from foldwise.errors import FoldwiseError
from foldwise.tables.cells import Cells, Reading
from foldwise.tables.column import Column, Conventions, Kind, read_column
from foldwise.tables.dates import orders_in
from foldwise.tables.findings import Finding, rows_named
from foldwise.tables.margins import summary_rows, trimmed
from foldwise.tables.numbers import marks_in
from foldwise.tables.spelling import tidy

LONG = 200_000  # rows


@dataclass(frozen=True, eq=False)
class Table:
    """The index of `frame` holds the row numbers that the user sees in a spreadsheet."""

    frame: pd.DataFrame
    interpreted: dict[str, Column]  # all but the columns that came as plain numbers
    findings: tuple[Finding, ...]
    cells: Cells

    @classmethod
    def of(
        cls,
        cells: Cells,
        na: Mapping[str, Collection[str]] | None = None,
        kinds: Mapping[str, Kind] | None = None,
        usual: Reading | None = None,
        keep: Collection[str] = (),
        only: bool = False,
        every_row: bool = False,
    ) -> "Table":
        """Interpret cells. `usual` settles what neither the file nor its reading options do.

        Columns in `keep` are never taken for an index. With `only`, the others stay as they are.
        With `every_row`, no row is taken for a total or a footnote.
        """
        na, kinds = na or {}, kinds or {}
        frame, findings = trimmed(cells, cells.frame.columns if only else keep, every_row)
        if frame.empty:
            raise FoldwiseError(f"{name_of(cells)} has no rows under its header; add the data.")
        names = [
            name
            for name, kind in frame.dtypes.items()
            if name in na or not (isinstance(kind, np.dtype) and kind.kind in "fiu")
        ]
        conventions = _conventions(cells, frame[names], usual or Reading())
        names = [name for name in names if name in keep] if only else names
        work = [
            partial(read_column, frame[name], conventions, na.get(name, ()), kinds.get(name))
            for name in names
        ]
        interpreted = dict(zip(names, _done(work, len(frame) > LONG), strict=True))
        values = {n: interpreted[n].values if n in interpreted else frame[n] for n in frame}
        frame = pd.DataFrame(values, copy=False) if interpreted else frame
        if not every_row and (totals := summary_rows(frame)):
            sentence = f"Left out {rows_named(totals)}: the sums or means of other rows, not data."
            frame, findings = frame.drop(index=totals), [*findings, Finding("totals", sentence)]
        return cls(frame, interpreted, (*cells.findings, *findings), cells)

    @property
    def name(self) -> str:
        """What to call the table in a sentence."""
        return name_of(self.cells)

    @cached_property
    def checksum(self) -> str:
        """The SHA-256 of the file, or for a data frame of its names and values."""
        if self.cells.source is not None:
            return self.cells.source.checksum
        return hashlib.sha256(
            self.frame.to_csv(index=False, lineterminator="\n").encode()
        ).hexdigest()

    def kind(self, name: str) -> Kind:
        """Say how a column was read."""
        return self.interpreted[name].kind if name in self.interpreted else "number"

    def fault(self, name: str) -> str | None:
        """Say why a column could not be read, if so."""
        return self.interpreted[name].fault if name in self.interpreted else None

    def require(self, names: Iterable[str]) -> list[Finding]:
        """Refuse columns that could not be read; return what there is to say of the others."""
        columns = [self.interpreted[name] for name in names if name in self.interpreted]
        for column in columns:
            if column.fault:
                raise FoldwiseError(column.fault)
        return [column.finding for column in columns if column.finding]


def _done(work: Sequence[Callable[[], Column]], in_threads: bool) -> list[Column]:
    """Read long columns side by side, as pandas has read the file."""
    if not in_threads:
        return [each() for each in work]
    with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
        return list(pool.map(lambda each: each(), work))


def name_of(cells: Cells) -> str:
    """Return what to call cells in a sentence."""
    return "the data frame" if cells.source is None else cells.source.name


def _conventions(cells: Cells, text: pd.DataFrame, usual: Reading) -> Conventions:
    """Let the columns that show their decimal mark or order of dates settle it for the others."""
    sample = text.iloc[: 5_000 // (text.shape[1] + 1) + 20].to_numpy(object).ravel()
    spellings = {tidy(cell) for cell in sample if isinstance(cell, str) and len(cell) < 40}
    marks, orders = cells.marks | marks_in(spellings), set(orders_in(spellings))
    return Conventions(
        cells.reading.decimal or _settled(marks, usual.decimal),
        cells.reading.dates or _settled(orders, usual.dates),
    )


def _settled(seen: Collection[str], usual: str | None) -> str | None:
    return next(iter(seen)) if len(seen) == 1 else None if seen else usual
