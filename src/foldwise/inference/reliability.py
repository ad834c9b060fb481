"""The share of events among rows with like predictions, with an interval for each band."""

from typing import NamedTuple

import numpy as np

from foldwise.inference.intervals.wilson import wilson

MOST_BANDS = 10
ROWS_A_BAND = 30
FEWEST_IN_BAND = 10


class Band(NamedTuple):
    """Rows with neighbouring predictions."""

    predicted: float
    observed: float
    low: float
    high: float
    rows: int


def bands(
    probability: np.ndarray,
    is_event: np.ndarray,
    weights: np.ndarray,
    rows: np.ndarray,
    units: np.ndarray,
    level: float,
) -> list[Band]:
    """Band held-out predictions. `rows` may repeat, and `units` are what is independent."""
    repeats = len(rows) / len(np.unique(rows))
    band_of = np.searchsorted(_edges(probability, repeats), probability)
    found = []
    for inside in (band_of == band for band in np.unique(band_of)):
        share, events = weights[inside] / weights[inside].sum(), is_event[inside]
        observed = min(1.0, float(share @ events))
        size = _effective_size(share, events - observed, rows[inside], units[inside])
        ends, count = wilson(observed, size, level), len(np.unique(rows[inside]))
        found.append(Band(float(share @ probability[inside]), observed, *ends, count))
    return found


def _effective_size(
    share: np.ndarray, residuals: np.ndarray, rows: np.ndarray, units: np.ndarray
) -> float:
    """Count the independent, equally weighted rows that would be as informative as a band."""
    by_row, by_unit = (1 / float(np.sum(np.bincount(each, share) ** 2)) for each in (rows, units))
    spread, count = float(share @ residuals**2), len(np.unique(units))
    if by_unit == by_row or count < 2 or spread < 1e-20:
        return by_unit
    variance = float(np.sum(np.bincount(units, share * residuals) ** 2)) * count / (count - 1)
    return max(1.0, spread / max(variance, spread / by_row))


def _edges(probability: np.ndarray, repeats: float) -> np.ndarray:
    """Return the bands' upper ends, but for the last.

    Bands of equal size would spend nearly all of themselves near zero when events are rare, so
    a row counts for more the less certain its outcome is.
    """
    ordered = np.sort(probability)
    doubt = ordered * (1 - ordered)
    mass = np.cumsum(doubt + doubt.mean() / 4 + 1e-12)
    count = int(np.clip(len(ordered) / repeats // ROWS_A_BAND, 2, MOST_BANDS))
    edges, taken, fewest = [], 0, FEWEST_IN_BAND * repeats
    for edge in ordered[np.searchsorted(mass, mass[-1] * np.arange(1, count) / count)]:
        below = int(np.searchsorted(ordered, edge, side="right"))
        if below - taken >= fewest and len(ordered) - below >= fewest:
            edges.append(edge)
            taken = below
    return np.array(edges)
