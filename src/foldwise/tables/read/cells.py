"""A table's cells under their column names, before their values are interpreted."""

from collections.abc import Callable
from dataclasses import dataclass, field

import pandas as pd

from foldwise.common.errors import FoldwiseError, unknown
from foldwise.tables.findings import Finding
from foldwise.tables.read.source import Source

_MARKS = {".": ".", "point": ".", "dot": ".", ",": ",", "comma": ","}
_ORDERS = {"dmy": "dmy", "day-first": "dmy", "mdy": "mdy", "month-first": "mdy"}


@dataclass(frozen=True)
class Reading:
    """What the user says about a file, where the file itself leaves it open."""

    sheet: str | None = None
    decimal: str | None = None  # "." or ","
    dates: str | None = None  # "dmy" or "mdy"
    encoding: str | None = None
    verbatim: tuple[str, ...] = ()  # columns whose cells are taken as written

    def __post_init__(self) -> None:
        names = [self.verbatim] if isinstance(self.verbatim, str) else self.verbatim
        object.__setattr__(self, "verbatim", tuple(names))
        for name, kind, valid in ("decimal", "decimal mark", _MARKS), ("dates", "order", _ORDERS):
            if (typed := getattr(self, name)) is not None:
                if str(typed).casefold() not in valid:
                    raise unknown(kind, typed, valid)
                object.__setattr__(self, name, valid[typed.casefold()])
        try:
            b"a,b\n".decode(self.encoding or "utf-8", "replace")
        except (LookupError, UnicodeError) as error:
            raise FoldwiseError(
                f"There is no encoding {self.encoding!r}; give one such as utf-8 or cp1252."
            ) from error


@dataclass(eq=False)
class Cells:
    """The index of `frame` holds the row numbers that the user sees in a spreadsheet."""

    frame: pd.DataFrame
    format: str  # in words
    findings: list[Finding] = field(default_factory=list)
    marks: frozenset[str] = frozenset()  # the decimal marks that the file is seen to use
    is_typed: bool = False  # from a format that holds only data, so no titles or footnotes
    unnamed: tuple[str, ...] = ()  # columns that had no name
    as_text: Callable[[list[str]], pd.DataFrame] | None = None  # reads columns again, as written
    expected: tuple[str, ...] = ()  # the columns that were asked for, as they were typed
    source: Source | None = None
    reading: Reading = field(default_factory=Reading)
