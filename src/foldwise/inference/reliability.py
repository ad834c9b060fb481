"""The share of events among rows with like predictions, with an interval for each band."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from foldwise.inference.intervals.wilson import wilson
from foldwise.inference.tested import Bounds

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
    """Band held-out predictions. `rows` may repeat, and `units` are what is independent.

    A row without weight, such as a censored one, is only counted.
    """
    has_weight = weights > 0
    repeats = has_weight.sum() / len(np.unique(rows[has_weight]))
    edges = _edges(probability[has_weight], repeats)
    band_of = np.searchsorted(edges, probability)
    usual = [_typical_weight(weights[side], rows[side]) for side in (~is_event, is_event)]
    found = []
    for band in np.unique(band_of[has_weight]):
        inside = (band_of == band) & has_weight
        own, events, members = weights[inside], is_event[inside], rows[inside]
        share = own / own.sum()
        observed = min(1.0, float(share @ events))
        effect = _design_effect(share, events - observed, members, units[inside])
        # A band may lack one side, so each side is joined by one row of its usual weight.
        without, with_event = (
            _typical_weight(own[side], members[side], extra or max(usual)) * effect / own.sum()
            for side, extra in zip((~events, events), usual, strict=True)
        )
        ends = _score_interval(observed, without, with_event, level)
        count = len(np.unique(rows[band_of == band]))
        found.append(Band(float(share @ probability[inside]), observed, *ends, count))
    return found


def _typical_weight(weights: np.ndarray, rows: np.ndarray, extra: float = 0) -> float:
    """Average the rows' total weights, counting each by its weight."""
    totals = np.r_[np.bincount(rows, weights), extra]
    return float(totals @ totals / totals.sum()) if totals.any() else 0.0


def _score_interval(observed: float, without: float, with_event: float, level: float) -> Bounds:
    """Give Wilson's interval, for rows whose share of the weight depends on their outcome.

    The nearer the true share is to one, the more its variance comes from rows `without` the event.
    """

    def gap(end: float, side: int) -> float:
        return wilson(observed, 1 / (end * without + (1 - end) * with_event), level)[side] - end

    low, high = (brentq(gap, side, observed, (side,), xtol=1e-14) for side in (0, 1))
    return low, high


def _design_effect(
    share: np.ndarray, residuals: np.ndarray, rows: np.ndarray, units: np.ndarray
) -> float:
    """Say by how much the likeness of rows within a unit raises a band's variance."""

    def squares(values: np.ndarray) -> list[float]:
        return [float(np.sum(np.bincount(each, values) ** 2)) for each in (rows, units)]

    (by_row, by_unit), count = squares(share), len(np.unique(units))
    if by_unit == by_row or count < 2 or share @ residuals**2 < 1e-20:
        return by_unit / by_row
    apart, together = squares(share * residuals)
    return float(np.clip(together * count / (count - 1) / apart, 1, 1 / by_row))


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
