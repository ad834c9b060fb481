"""A table whose columns have been read as numbers, dates and labels."""

import hashlib
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from foldwise.common.errors import FoldwiseError
from foldwise.tables.findings import Finding, rows_named
from foldwise.tables.parse.column import Column, Conventions, Kind
from foldwise.tables.parse.dates import names_a_date, orders_in
from foldwise.tables.parse.interpret import read_column
from foldwise.tables.parse.labels import are_plain_codes
from foldwise.tables.parse.numbers import marks_in
from foldwise.tables.parse.spelling import Names, loose_key, tidy
from foldwise.tables.read.cells import Cells, Reading
from foldwise.tables.read.margins import summary_rows, trimmed

LONG = 200_000  # rows


@dataclass(frozen=True, eq=False)
class Table:
    """The index of `frame` holds the row numbers that the user sees in a spreadsheet."""

    frame: pd.DataFrame
    interpreted: dict[str, Column]  # all but the columns that came as plain numbers
    findings: tuple[Finding, ...]
    cells: Cells
    verbatim: Collection[str] = ()  # the columns that were taken as written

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
        levels: Mapping[str, Sequence[Any]] | None = None,
    ) -> "Table":
        """Interpret cells. `usual` settles what neither the file nor its reading options do.

        Columns in `keep` are never taken for an index. With `only`, the others stay as they are.
        With `every_row`, no row is taken for a total or a footnote. `levels` are a saved model's
        labels by column: a cell that is one of them stays as it is, even NA.
        """
        na, kinds, levels, usual = na or {}, kinds or {}, levels or {}, usual or Reading()
        typed = cells.reading.verbatim
        verbatim = set(Names(cells.frame.columns).split(typed) if typed else ())
        targets = () if only else set(map(loose_key, cells.expected))
        frame, findings = trimmed(
            cells, cells.frame.columns if only else {*keep, *verbatim}, every_row
        )
        if frame.empty:
            raise FoldwiseError(f"{name_of(cells)} has no rows under its header; add the data.")
        frame = _with_labels_as_written(cells, frame, kinds, verbatim | set(levels))
        names = [
            name
            for name, kind in frame.dtypes.items()
            if not (isinstance(kind, np.dtype) and kind.kind in "fiu")
            or (name in na or kinds.get(name) == "date" or names_a_date(name))
        ]
        shared = _conventions(cells, frame, names, usual)
        names = [name for name in names if name in keep] if only else names

        def read(name: str) -> Column:
            conventions = replace(
                shared,
                is_verbatim=name in verbatim,
                is_target=loose_key(name) in targets,
                levels=levels.get(name),
            )
            return read_column(frame[name], conventions, na.get(name, ()), kinds.get(name))

        work = [partial(read, name) for name in names]
        interpreted = dict(zip(names, _done(work, len(frame) > LONG), strict=True))
        values = {n: interpreted[n].values if n in interpreted else frame[n] for n in frame}
        frame = pd.DataFrame(values, copy=False) if interpreted else frame
        if not every_row and (totals := summary_rows(frame)):
            sentence = f"Left out {rows_named(totals)}: the sums or means of other rows, not data."
            frame, findings = frame.drop(index=totals), [*findings, Finding("totals", sentence)]
        return cls(frame, interpreted, (*cells.findings, *findings), cells, verbatim)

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


def _with_labels_as_written(
    cells: Cells, frame: pd.DataFrame, kinds: Mapping[str, Kind], literal: Collection[str]
) -> pd.DataFrame:
    """Fetch again the columns of labels that were converted as the file was parsed."""
    if cells.as_text is None:
        return frame
    names = [
        name
        for name, dtype in frame.dtypes.items()
        if (name in literal and dtype != "str")
        or (dtype.kind in "fiu" and kinds.get(name) == "category")
        or (name in literal and frame[name].hasnans)
    ]
    if not names:
        return frame
    frame = frame.copy(deep=False)
    for name, written in cells.as_text(names).loc[frame.index].items():
        spellings = written[frame[name].notna()].drop_duplicates()
        if name in literal or not are_plain_codes(spellings):
            frame[name] = written
    return frame


def _conventions(cells: Cells, frame: pd.DataFrame, text: list[str], usual: Reading) -> Conventions:
    """Let the columns that show their decimal mark or order of dates settle it for the others."""
    sample = frame.iloc[: 5_000 // (len(text) + 1) + 20][text].to_numpy(object).ravel()
    spellings = {tidy(cell) for cell in sample if isinstance(cell, str) and len(cell) < 40}
    marks, orders = marks_in(spellings, cells.marks), set(orders_in(spellings))
    decimal = cells.reading.decimal
    # A sheet's numbers have no mark, but nor would a decimal number be text there.
    has_points = "." in marks or (not cells.marks and (frame.dtypes == "float64").any())
    return Conventions(
        decimal or _settled(marks, usual.decimal),
        cells.reading.dates or _settled(orders, usual.dates),
        decimal == "." if decimal else bool(has_points),
    )


def _settled(seen: Collection[str], usual: str | None) -> str | None:
    return next(iter(seen)) if len(seen) == 1 else None if seen else usual
