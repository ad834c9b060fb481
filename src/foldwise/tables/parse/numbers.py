"""Numbers as people write them: either decimal mark, thousands, signs, currencies and units."""

import re
from collections.abc import Iterable
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

from foldwise.tables.parse.spelling import NARROW, tidy

_PLAIN_SIGNS = NARROW | str.maketrans("−–’٠١٢٣٤٥٦٧٨٩٫", "--'0123456789.")
_CURRENCY = "[$€£¥₹₩₽]|R\\$|US\\$"
_WRITTEN = re.compile(
    rf"'?(?P<sign>[-+]?) ?(?P<before>{_CURRENCY})? ?(?P<inner>[-+]?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]{0,400}[0-9])?\.?)(?P<power>[eE][-+]?[0-9]{1,3})?"
    rf"(?P<after> ?(?:{_CURRENCY}|%|°[CF]?)| [^\W\d_]|(?: ?[^\W\d_][^\W\d_/]*(?:/\w+)?)(?<=\D\D))?"
)
TICKS = re.compile(r"([1-9]|[12][0-9])(,([1-9]|[12][0-9]))+")  # boxes on a form: 1,10


def _form(mark: str, between: str) -> re.Pattern[str]:
    thousands = rf"[1-9]\d{{0,2}}([{between}])\d{{3}}(?:\1\d{{3}})*"
    lakhs = r"[1-9]\d?(?:,\d\d)+,\d{3}" if mark == "." else r"\d"
    return re.compile(rf"(?:\d*|{thousands}|{lakhs})(?:[{mark}]\d*)?")


_FORMS = {".": _form(".", ",' "), ",": _form(",", ".' ")}
_NOT_POINT, _NOT_COMMA = str.maketrans("", "", ",' "), str.maketrans(",", ".", ".' ")


class Number(NamedTuple):
    """A cell's value under each decimal mark, where that mark can be meant."""

    with_point: float | None
    with_comma: float | None
    unit: str = ""

    def under(self, mark: str) -> float | None:
        """Return the value, if the cell can be written with that mark."""
        return self.with_point if mark == "." else self.with_comma

    @property
    def value(self) -> float:
        """The value with a decimal point if that can be meant, and otherwise with a comma."""
        return (self.with_comma if self.with_point is None else self.with_point) or 0.0

    @property
    def mark(self) -> str | None:
        """The decimal mark, if the cell allows only one."""
        return "." if self.with_comma is None else "," if self.with_point is None else None


def number_in(cell: Any) -> Number | None:
    """Read a cell as a number, if it is one."""
    if not isinstance(cell, str):
        if isinstance(cell, bool) or not isinstance(cell, Real | Decimal):
            return None
        return Number(float(cell), float(cell))
    text = cell if cell.isascii() else tidy(cell).translate(_PLAIN_SIGNS)
    text = text.strip()
    if text.startswith("(") and text.endswith(")"):  # a loss, in accounts
        text = f"-{text[1:-1]}"
    elif re.fullmatch(r"[\d.,]+-", text):
        text = f"-{text[:-1]}"
    if text.lstrip("+-").casefold() in ("inf", "infinity", "∞"):
        endless = float("-inf" if text.startswith("-") else "inf")
        return Number(endless, endless)
    if (parts := _WRITTEN.fullmatch(text)) is None or (parts["sign"] and parts["inner"]):
        return None
    unit = (parts["before"] or "") + (parts["after"] or "").strip()
    power = int((parts["power"] or "e0")[1:]) - 2 * (unit == "%")
    sign, digits = parts["sign"] or parts["inner"], parts["digits"]
    point, comma = (
        float(f"{sign}{digits.translate(plain)}e{power}") if form.fullmatch(digits) else None
        for form, plain in ((_FORMS["."], _NOT_POINT), (_FORMS[","], _NOT_COMMA))
    )
    return None if point is None and comma is None else Number(point, comma, unit)


def is_plain_number(cell: Any) -> bool:
    """Say whether a cell is a number with no word after it."""
    number = number_in(cell)
    return number is not None and not number.unit[-1:].isalpha()


def marks_in(cells: Iterable[Any], seen: frozenset[str] = frozenset()) -> frozenset[str]:
    """Return the decimal marks that some cells can only be read with, and those `seen`."""
    marked = {cell for cell in cells if isinstance(cell, str) and ("." in cell or "," in cell)}
    marks = {cell: number.mark for cell in marked if (number := number_in(cell)) and number.mark}
    if seen | {mark for cell, mark in marks.items() if not TICKS.fullmatch(cell)} == {"."}:
        return frozenset(".")
    return seen | set(marks.values())
