"""What a saved model knows of one column: its labels, or its unit and range."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from foldwise.tables.parse.column import Kind
from foldwise.tables.parse.numbers import number_in

FEWEST_ROWS = 5  # fewer can't show what a column means
NEARLY_ALL = 0.8
LEAST_FACTOR = 2.0  # between the typical sizes, if the spreads differ by it too
MOST_SLACK = 3.0  # between the factor of the sizes and that of the spreads
SURE_FACTOR = 5.0  # beyond the bulk of the training values, whatever the spreads do
OTHER_CODES = 0.2  # the share of rows from which a column of 0 and 1 is coded otherwise
SPELLINGS = 200  # cells that show a column's unit
_PERCENTILES = (0, 5, 25, 50, 75, 95, 100)
_SYNONYMS = (
    ("$", "us$", "usd", "dollar"),
    ("€", "eur", "euro"),
    ("£", "gbp"),
    ("kg", "kilo", "kilogram"),
    ("g", "gram"),
    ("lb", "pound"),
    ("m", "metre", "meter"),
    ("in", "inch", "inche"),
    ("l", "litre", "liter"),
    ("y", "yr", "year"),
    ("mo", "month"),
    ("wk", "week"),
    ("d", "day"),
    ("h", "hr", "hour"),
    ("min", "minute"),
    ("s", "sec", "second"),
)
_USUAL_NAME = {name: names[0] for names in _SYNONYMS for name in names}


@dataclass(frozen=True)
class Predictor:
    """One column of `X`."""

    name: str
    kind: Kind  # number, date or category
    fill: float  # what stands in `X` for a gap: the median, `GAP`, or the commonest level
    levels: tuple[Any, ...] | None = None
    reach: float | None = None  # how far from `fill` the training values went
    commonest: int | None = None  # the level that an equation measures the others against


@dataclass(frozen=True)
class Measure:
    """The unit that a column's cells were written with, if any, and where its values lay."""

    unit: str
    low: float
    high: float
    # `_PERCENTILES` of the absolute values but zero, all of which a change of unit multiplies.
    sizes: tuple[float, ...]

    @classmethod
    def of(cls, values: np.ndarray, cells: pd.Series) -> "Measure":
        """Describe values without gaps, given the cells that they were read from."""
        sizes = _sizes(values)
        percentiles = np.percentile(sizes, _PERCENTILES).tolist() if len(sizes) else ()
        return cls(unit_of(cells), float(values.min()), float(values.max()), tuple(percentiles))

    def misfit(self, values: np.ndarray, cells: pd.Series) -> str | None:
        """Say how new values plainly mean something else, in words that follow their name."""
        unit = unit_of(cells)
        if unit and self.unit:
            if _usual_name(unit) == _usual_name(self.unit):
                return None
            return f"is in {unit}, but was in {self.unit}"
        sizes = _sizes(values)
        if len(values) >= FEWEST_ROWS and self.is_indicator:
            others = values[(values != 0) & (values != 1)]
            is_extended = 0 in values and 1 in values  # as when a count goes further
            if len(others) > max(OTHER_CODES * len(values), 2) and not is_extended:
                return f"holds values such as {others[0]:g}, but held only 0 and 1"
        elif len(sizes) >= FEWEST_ROWS and self.sizes and self._is_rescaled(sizes):
            return (
                f"seems to be in another unit: its typical size is {np.median(sizes):.3g}, "
                f"but was {self.sizes[3]:.3g}"
            )
        return None

    def is_outside(self, values: np.ndarray) -> np.ndarray:
        """Find the values beyond the range."""
        return (values < self.low) | (values > self.high)

    def is_tiny(self, values: np.ndarray, factor: float) -> np.ndarray:
        """Find the values `factor` times smaller than any in a column that was never negative."""
        least = self.sizes[0] if self.sizes and self.low >= 0 else 0
        return (values > 0) & (values * factor < least)

    @property
    def is_indicator(self) -> bool:
        """Whether the column held only 0 and 1."""
        return self.low == 0 and set(self.sizes) == {1}

    def _is_rescaled(self, sizes: np.ndarray) -> bool:
        """Recognise values that were multiplied. Other people or later years are only shifted."""
        _, small, lower, middle, upper, large, _ = self.sizes
        new_lower, new_middle, new_upper = np.percentile(sizes, [25, 50, 75])
        if max((sizes < small).mean(), (sizes > large).mean()) < NEARLY_ALL:
            return False
        if max(new_middle / large, small / new_middle) >= SURE_FACTOR:
            return True
        if lower == upper or new_lower == new_upper:
            return False
        factor = np.log(new_middle / middle)
        stretch = np.log((new_upper - new_lower) / (upper - lower))
        slack = min(abs(stretch), np.log(MOST_SLACK))
        return bool(abs(factor) >= np.log(LEAST_FACTOR) and abs(stretch - factor) < slack)


def unit_of(cells: pd.Series) -> str:
    """Return the unit that cells are most often written with, or nothing."""
    if cells.dtype.kind != "O":
        return ""
    filled = cells.dropna()
    numbers = map(number_in, filled.iloc[:: len(filled) // SPELLINGS + 1])
    units = Counter(number.unit for number in numbers if number and number.unit)
    return units.most_common(1)[0][0] if units else ""


def _usual_name(unit: str) -> str:
    name = unit.casefold().lstrip("°")
    name = name.removesuffix("s") if len(name) > 2 else name
    return _USUAL_NAME.get(name, name)


def _sizes(values: np.ndarray) -> np.ndarray:
    return np.abs(values[values != 0])


def spellings_of_unit(unit: str) -> set[str]:
    """List the ways to write a `Measure`'s unit in lower case."""
    usual = _usual_name(unit)
    names = next((each for each in _SYNONYMS if usual in each), (usual,))
    plurals = (f"{each}s" for each in names if len(each) > 1 and each.isalpha())
    return {unit.lower(), *names, *plurals}
