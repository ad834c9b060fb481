"""A column's distinct spellings: which are gaps, and which are one label."""

from collections.abc import Callable, Collection, Iterable
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from foldwise.common.spelling import option
from foldwise.tables.findings import counted, named, quoted
from foldwise.tables.parse.column import Column, Conventions, Kind
from foldwise.tables.parse.labels import (
    case_matters,
    na_is_a_label,
)
from foldwise.tables.parse.spelling import key, means_no_label, means_no_number, tidy


class Distinct:
    """A column of text or of mixed cells. Each distinct spelling is looked at once."""

    def __init__(
        self, cells: pd.Series, conventions: Conventions, na: Collection[str], kind: Kind | None
    ) -> None:
        self.cells, self.name = cells, str(cells.name)
        self.conventions, self.kind = conventions, kind
        try:
            self.codes, distinct = pd.factorize(cells)
        except TypeError:  # lists and the like
            self.codes, distinct = pd.factorize(cells.map(str, na_action="ignore"))
        self.written = distinct.tolist()
        self.values = [tidy(each) if isinstance(each, str) else each for each in self.written]
        self.known = {each for each in conventions.levels or () if isinstance(each, str)}
        self.absent = {key(each) for each in na}
        self.present = self._without(means_no_label, range(len(self.values)))
        self.filled = self._without(means_no_number, self.present)
        if self.absent:
            self.filled = [i for i in self.filled if key(self.values[i]) not in self.absent]

    def _without(self, is_gap: Callable[[str], bool], indices: Iterable[int]) -> list[int]:
        if self.conventions.is_verbatim:
            return [index for index in indices if self.values[index] != ""]
        values, known = self.values, self.known
        return [
            i
            for i in indices
            if not (isinstance(values[i], str) and is_gap(values[i])) or values[i] in known
        ]

    @cached_property
    def counts(self) -> np.ndarray:
        """How many cells have each spelling."""
        return np.bincount(self.codes + 1, minlength=len(self.values) + 1)[1:]

    @property
    def is_declared(self) -> bool:
        """Whether the table says that the column holds categories."""
        return isinstance(self.cells.dtype, pd.CategoricalDtype)

    def labels(self) -> Column:
        """Give the spellings of one label the commonest among them."""
        is_verbatim = self.conventions.is_verbatim
        texts = {index: tidy(self.values[index]) for index in self.present}
        if "NA" in self.values and self.conventions.levels is None and not is_verbatim:
            has_blanks = "" in self.values or self.counts.sum() < len(self.cells)
            # A site called NA costs nothing if it is really the gaps. A class would.
            is_harmless = self.kind == "category" and not self.conventions.is_target
            if na_is_a_label(self.name, texts.values(), has_blanks or is_harmless):
                texts |= {index: "NA" for index, each in enumerate(self.values) if each == "NA"}
                self.present = list(texts)
        groups: dict[str, list[int]] = {}
        for index, text in texts.items():
            if is_verbatim and isinstance(self.written[index], str):
                texts[index] = self.written[index]
            elif not (is_verbatim or text in self.known):
                groups.setdefault(key(text), []).append(index)
        alike = [members for members in groups.values() if len(members) > 1]
        merged = []
        if alike and not case_matters([{texts[i] for i in each} for each in groups.values()]):
            for members in alike:
                usual = texts[max(members, key=lambda index: self.counts[index])]
                merged += [
                    f"{quoted(texts[i])} as {quoted(usual)}" for i in members if texts[i] != usual
                ]
                texts |= dict.fromkeys(members, usual)
        labels = [texts.get(index) for index in range(len(self.values))]
        is_unchanged = self.cells.dtype == "str" and labels == self.written
        values = (
            self.cells.array
            if is_unchanged
            else pd.array(labels, dtype="str").take(self.codes, allow_fill=True)
        )
        return self.column(values, "category", merged[:2] + ["..."] * (len(merged) > 2))

    def column(self, values: Any, kind: Kind, details: list[str]) -> Column:
        """Wrap the values, and say which words counted as missing."""
        kept = set(self.present if kind == "category" else self.filled)
        words = [each for i, each in enumerate(self.values) if i not in kept and each != ""]
        details += [f"{named(dict.fromkeys(words), 3)} as missing"] if words else []
        series = pd.Series(values, self.cells.index, name=self.name, copy=False)
        return Column(series, kind, tuple(details))

    def cell(self, index: int) -> str:
        """Point to the first cell that has a spelling."""
        row = self.cells.index[(self.codes == index).argmax()]
        return f"{quoted(self.values[index])} in row {row} of {quoted(self.name)}"

    def stray(self, kind: Kind, strays: list[int]) -> Column:
        """Object to cells that are unlike the rest."""
        others = int(self.counts[strays].sum()) - 1
        also = f" (one of {counted(others + 1, 'such cell')})" if others else ""
        missing = option("na", f"{self.name}={str(self.values[strays[0]])[:60]}")
        return self.faulty(
            kind,
            f"{self.cell(strays[0])} is not a {kind} like the rest{also}; correct it, or add "
            f"{missing} to count it as missing, or {option('categorical', self.name)} if the "
            "column holds labels.",
        )

    def faulty(self, kind: Kind, fault: str) -> Column:
        """Return the cells as written, with the reason not to use them."""
        return Column(self.cells, kind, fault=fault)
