"""Lengths of time in a design: counts of distinct times, or durations such as "28D"."""

import re
from contextlib import suppress
from datetime import timedelta

import numpy as np
import pandas as pd

from foldwise.common.errors import FoldwiseError, check_count

Length = int | str | timedelta | np.timedelta64


def is_duration(length: Length | None) -> bool:
    """Say whether a length is measured by the clock, and not counted."""
    return isinstance(length, str | timedelta | np.timedelta64)


def worded(length: Length | None) -> str:
    """Spell a length for a sentence, with no time of day after whole days."""
    return re.sub(r",? 0?0:00:00$", "", str(length))


def check_length(name: str, length: Length, least: int) -> None:
    """Refuse all but a count of at least `least` or a duration, which is zero only if that is."""
    if not is_duration(length):
        check_count(name, length, least)
        return
    # pandas reads a bare number as nanoseconds, and "3m" as minutes where months may be meant.
    is_vague = isinstance(length, str) and re.search(r"^[\d\s.]*m?$", length.strip())
    with suppress(ValueError, OverflowError):
        if not is_vague and pd.Timedelta(length) >= pd.Timedelta(least):
            return
    raise FoldwiseError(
        f"{name} is {length!r}; give a number of distinct times, or a positive duration such as "
        "'28D', '4W' or '12h'. Months and years vary in length, so give them in days."
    )


def clock_of(dates: pd.DatetimeIndex, lengths: list[Length]) -> np.ndarray:
    """Return sorted dates to subtract from. Whole days go by local time, whatever summer does."""
    if dates.tz is None:
        return dates.to_numpy()
    if any(pd.Timedelta(each) % pd.Timedelta(days=1) for each in lengths):
        return dates.tz_convert(None).to_numpy()
    return np.maximum.accumulate(dates.tz_localize(None).to_numpy())


def span_of(length: Length | None) -> np.timedelta64:
    """Return a duration in microseconds, in which centuries don't overflow."""
    return np.timedelta64(pd.Timedelta(length).to_pytimedelta())
