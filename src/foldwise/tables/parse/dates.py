"""Dates as people write them."""

import datetime
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

FIRST_SHORT_YEAR = 1940  # so 39 is 2039
SERIAL_1970 = 25_569  # as spreadsheets count days
_SERIALS = 10_000, 73_051  # 1927 to 2099; a smaller number is more likely a year or a slip
_DATE_NAME = re.compile(r"(^|[\W_])(?i:date|datetime|datum|fecha|dob)($|[\W_])|[a-z]Date$")
_CLOCK = r"(?:(?:T|,? )(?P<clock>\d\d?:\d\d.{0,24}))?"
_YEAR_FIRST = re.compile(
    rf"(?P<year>[12]\d{{3}})[-/.年] ?(?P<month>\d\d?)[-/.月] ?(?P<day>\d\d?)[.日]?{_CLOCK}"
)
_YEAR_LAST = re.compile(
    rf"(?P<a>\d\d?)(?P<by>[-/.]) ?(?P<b>\d\d?)(?P=by) ?(?P<year>[12]\d{{3}}|\d\d){_CLOCK}"
)
_WORD = r"(?P<month>[^\W\d_]{3,10})\.?"
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?", r"(?P<year>[12]\d{3}|\d\d)"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_UNMISTAKABLE = [
    _YEAR_FIRST,
    *(
        re.compile(form, re.IGNORECASE)
        for form in (
            rf"{_WEEKDAY}{_DAY}(?: de |[-/ ])?{_WORD}(?: de |,? |[-/])?{_YEAR}{_CLOCK}",
            rf"{_WEEKDAY}{_WORD}[-/ ]{_DAY}(?:, ?|[-/ ]){_YEAR}{_CLOCK}",
            rf"(?P<year>[12]\d{{3}})[-/ ]{_WORD}(?:[-/ ]{_DAY})?",
            rf"{_WORD}[-/ ](?P<year>[12]\d{{3}})",
            r"(?P<year>[12]\d{3})[-/m](?P<month>\d\d?)",
            r"(?P<month>\d\d?)[-/](?P<year>[12]\d{3})",
            r"(?P<year>[12]\d{3})[- ]?q(?P<quarter>[1-4])",
            r"q(?P<quarter>[1-4])[-/ ](?P<year>[12]\d{3})",
        )
    ),
]
_MONTH_NAMES = (  # English, German, French, Spanish, Italian, Portuguese and Dutch
    "january januar janvier enero gennaio janeiro januari",
    "february februar février febrero febbraio fevereiro februari",
    "march märz mrz mars marzo março maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august août agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember décembre diciembre dicembre dezembro",
)
_MONTHS = {
    spelling: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for spelling in (name, name[:4], name[:3])
    if spelling != "jui"
}


def iso_date(cell: Any, order: str) -> str | None:
    """Respell a date with its year first. `order` is "dmy" or "mdy"."""
    if not isinstance(cell, str):
        return cell.isoformat() if isinstance(cell, datetime.date) else None
    if not re.search(r"\d\d", cell):
        return None
    if found := _year_last(cell):
        day, month = (found["a"], found["b"]) if order == "dmy" else (found["b"], found["a"])
        return _spelled(found.groupdict() | {"day": day, "month": month})
    found = next(filter(None, (form.fullmatch(cell) for form in _UNMISTAKABLE)), None)
    return None if found is None else _spelled(found.groupdict())


def _year_last(text: str) -> re.Match[str] | None:
    found = _YEAR_LAST.fullmatch(text)
    is_version = found and found["by"] == "." and len(text) < 8  # such as 1.2.10
    return None if is_version else found


def _spelled(parts: dict[str, Any]) -> str | None:
    year = int(parts["year"])
    year = year if year >= 100 else FIRST_SHORT_YEAR + (year - FIRST_SHORT_YEAR) % 100
    month = parts.get("month") or str(3 * int(parts["quarter"]) - 2)
    month = int(month) if month.isdecimal() else _MONTHS.get(month.casefold(), 0)
    try:
        day = datetime.date(year, month, int(parts.get("day") or 1))
    except ValueError:
        return None
    return f"{day} {parts['clock']}" if parts.get("clock") else str(day)


def is_date(cell: Any) -> bool:
    """Say whether a cell is a date in either order of day and month."""
    return bool(iso_date(cell, "dmy") or iso_date(cell, "mdy"))


def depends_on_order(cell: Any) -> bool:
    """Say whether it matters to a cell if its day or its month comes first."""
    found = isinstance(cell, str) and _year_last(cell)
    return bool(found and int(found["a"]) != int(found["b"]))


def orders_in(cells: Iterable[Any]) -> list[str]:
    """Return the order of day and month for each cell that allows only one."""
    found = [each for cell in cells if isinstance(cell, str) and (each := _year_last(cell))]
    pairs = [(int(each["a"]), int(each["b"])) for each in found]
    orders = ["dmy" if a > 12 else "mdy" for a, b in pairs if (a > 12) != (b > 12)]
    # No country writes the month first with points.
    return orders or ["dmy" for each in found if each["by"] == "."]


def names_a_date(name: str) -> bool:
    """Recognise names such as visit_date, but not amounts such as sales_to_date."""
    return bool(_DATE_NAME.search(name)) and not re.search(r"(?i:to.?date|days)", name)


def from_serials(days: np.ndarray) -> np.ndarray:
    """Convert a spreadsheet's day numbers, to the second. Other numbers give no date."""
    days = np.where((days >= _SERIALS[0]) & (days < _SERIALS[1]), days, np.nan)
    return ((days - SERIAL_1970) * 86_400).round().astype("datetime64[s]").astype("datetime64[us]")


def as_times(spelled: Sequence[str | None] | pd.Series, form: str = "mixed") -> np.ndarray:
    """Convert dates that have their year first; those with a time zone become UTC."""
    times = pd.to_datetime(pd.Index(spelled), format=form, utc=True, errors="coerce")
    return times.tz_localize(None).to_numpy("datetime64[us]")
