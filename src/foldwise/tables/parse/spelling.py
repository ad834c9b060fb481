"""When two spellings are one name or one label, and which spellings mean that a cell is empty."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from typing import Any

from foldwise.common.errors import FoldwiseError, unknown
from foldwise.tables.findings import named

# "None" and "unknown" are not here: among labels they are answers, and none may be zero.
NO_VALUE = ("", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "<NA>")
NO_LABEL = {each.casefold() for each in NO_VALUE} | {
    *("?", ".", "n.a.", "nat", "\\n", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"),
    *("#nv", "#wert!", "#valeur!", "#¡valor!", "#n/d", "#n/b"),
}
NO_NUMBER = NO_LABEL | {"missing", "unknown", "..", "...", "-", "--", "---", "–", "—"}
NARROW = {code + 0xFEE0: code for code in range(0x21, 0x7F)}  # from East Asian full width
_INVISIBLE = re.compile("[\x00\u200b\ufeff]")


def tidy(cell: Any) -> str:
    """Spell a cell without padding, and with one kind of space and of accent."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e18:
        cell = int(cell)
    text = str(cell)
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _INVISIBLE.sub("", text))
    return " ".join(text.split())


def key(cell: Any) -> str:
    """Return what the spellings of one name or label have in common."""
    text = tidy(cell)
    text = (text if text.isascii() else text.translate(NARROW)).casefold()
    return text[:-1] if text.endswith(".") and text[-2:-1].isalpha() else text


def means_no_label(text: str) -> bool:
    """Say whether tidy text among labels stands for a missing value."""
    return text.casefold() in NO_LABEL and text not in ("Na", "Nan", "Nat")


def means_no_number(text: str) -> bool:
    """Say whether tidy text among numbers or dates stands for a missing value."""
    return text.casefold() in NO_NUMBER


def loose_key(name: Any) -> str:
    """Return a column's key, for which spaces and underscores are alike."""
    return key(name).replace("_", " ")


class Names:
    """A table's column names, to be found as people type them."""

    def __init__(self, names: Collection[str]) -> None:
        self._names = dict.fromkeys(names)
        self._by_key: dict[str, list[str]] = {}
        for name in names:
            self._by_key.setdefault(loose_key(name), []).append(name)

    def find(self, typed: Any) -> str | None:
        """Return the column that is meant, if there is one."""
        if tidy(typed) in self._names:
            return tidy(typed)
        meant = self._by_key.get(loose_key(typed), [])
        if len(meant) > 1:
            raise FoldwiseError(f"{typed!r} could be {named(meant)}; spell it as the table does.")
        return meant[0] if meant else None

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __getitem__(self, typed: Any) -> str:
        if (name := self.find(typed)) is None:
            raise unknown("column", typed, self._names)
        return name

    def split(self, lists: Collection[str]) -> tuple[str, ...]:
        """Find the columns of lists typed as a,b. A name may have commas of its own."""
        found = []
        for typed in [lists] if isinstance(lists, str) else lists:
            parts = str(typed).split(",")
            while parts:
                lengths = range(min(len(parts), 8), 1, -1)
                length = next((n for n in lengths if self.find(",".join(parts[:n]))), 1)
                name, parts = ",".join(parts[:length]), parts[length:]
                if name.strip():
                    found.append(self[name])
        return tuple(dict.fromkeys(found))
