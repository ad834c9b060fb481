"""The share of events among rows with like predictions: in bands, and as a smooth curve."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import stdtrit

from foldwise.common.privacy import FEWEST_NAMED, FEWEST_SUMMARISED
from foldwise.inference.intervals.wilson import wilson
from foldwise.inference.tested import Bounds
from foldwise.metrics.calibration import logits_of
from foldwise.metrics.lowess import Lowess

MOST_BANDS = 10
ROWS_A_BAND = 30
FEWEST_IN_BAND = FEWEST_SUMMARISED
POINTS, BARS = 101, 40
# A smaller gap between risk and share is a trifle: in log odds, outright, or for a rare event
# as a share of its prevalence.
TRIFLE_IN_LOG_ODDS, TRIFLE, TRIFLE_IF_RARE = 0.2, 0.03, 0.2


class Band(NamedTuple):
    """Rows with neighbouring predictions."""

    predicted: float
    observed: float
    low: float
    high: float
    rows: int


@dataclass(frozen=True, eq=False)
class Smooth:
    """The share `observed` at each risk `predicted`, with a pointwise band."""

    predicted: np.ndarray
    observed: np.ndarray
    low: np.ndarray
    high: np.ndarray


@dataclass(frozen=True, eq=False)
class Histogram:
    """The `shares` of rows whose risks lie between neighbouring `edges`."""

    edges: np.ndarray
    shares: np.ndarray


@dataclass(frozen=True)
class Miss:
    """The rows with risks `above` one and `up_to` another; None leaves that side open."""

    above: float | None
    up_to: float | None
    predicted: float
    observed: float
    low: float
    high: float
    rows: int


class Risks:
    """Held-out risks of an event. `rows` may repeat, and `units` are what is independent.

    A row without weight, such as a censored one, is only counted.
    """

    def __init__(
        self,
        probability: np.ndarray,
        is_event: np.ndarray,
        weights: np.ndarray,
        rows: np.ndarray,
        units: np.ndarray,
    ) -> None:
        self.probability, self.is_event, self.weights = probability, is_event, weights
        self.rows, self.units, self.has_weight = rows, units, weights > 0
        self.repeats = self.has_weight.sum() / _distinct(rows[self.has_weight])
        self.usual = [_typical_weight(weights[side], rows[side]) for side in (~is_event, is_event)]
        ordered = np.sort(probability[self.has_weight])
        self.edges = _edges(ordered, self.repeats)
        spare = min(round((FEWEST_NAMED - 1) * self.repeats), (len(ordered) - 1) // 4)
        self.ends = ordered[spare], ordered[-1 - spare]

    def bands(self, level: float) -> list[Band]:
        """Cut the rows into a few bands."""
        band_of = np.searchsorted(self.edges, self.probability)
        return [self.band(band_of == each, level) for each in np.unique(band_of[self.has_weight])]

    def band(self, is_inside: np.ndarray, level: float) -> Band:
        """Bound the share of events in some rows."""
        inside = np.flatnonzero(is_inside & self.has_weight)
        own, events, members = self.weights[inside], self.is_event[inside], self.rows[inside]
        share = own / own.sum()
        observed = min(1.0, float(share @ events))
        effect = _design_effect(share, events - observed, members, self.units[inside])
        # A band may lack one side, so each side is joined by one row of its usual weight.
        without, with_event = (
            _typical_weight(own[side], members[side], extra or max(self.usual)) * effect / own.sum()
            for side, extra in zip((~events, events), self.usual, strict=True)
        )
        ends = _score_interval(observed, without, with_event, level)
        predicted = float(share @ self.probability[inside])
        return Band(predicted, observed, *ends, _distinct(self.rows[is_inside]))

    def smooth(self, level: float) -> tuple[Smooth, float]:
        """Return the curve, and its mean distance from the risks, which is the metric `ici`."""
        every = self.probability, self.is_event, self.weights, self.rows, self.units
        risks, is_event, weights, rows, units = (each[self.has_weight] for each in every)
        curve, spare = Lowess(risks, is_event, weights), max(_distinct(units) - 1, 1)
        reach = curve.norms(curve.gradients, units) * np.sqrt(1 + 1 / spare)
        reach *= stdtrit(spare, (1 + level) / 2)
        # Where no event was seen the sandwich has no width, so Wilson's interval is the least.
        heights, sizes = curve.heights.clip(0, 1), curve.norms(curve.pulls, rows) ** -2
        low, high = np.transpose([wilson(*e, level) for e in zip(heights, sizes, strict=True)])
        low, high = np.minimum(low, heights - reach), np.maximum(high, heights + reach)
        at = np.linspace(*self.ends, POINTS)
        lines = (np.interp(at, curve.knots, each).clip(0, 1) for each in (heights, low, high))
        return Smooth(at, *lines), float(np.average(abs(curve.fitted() - risks), weights=weights))

    def spread(self) -> Histogram:
        """Count the risks in equal bars, joining those that would show a few rows."""
        edges = np.linspace(0, _round_steps(self.ends[1])[-1], BARS + 1)
        counts = np.histogram(np.minimum(self.probability, edges[-1]), edges)[0]
        below, kept = np.r_[0, np.cumsum(counts)], [0]
        for edge in range(1, BARS):
            inside, rest = below[edge] - below[kept[-1]], below[-1] - below[edge]
            if all(n == 0 or n >= FEWEST_NAMED * self.repeats for n in (inside, rest)):
                kept.append(edge)
        return Histogram(edges[[*kept, BARS]], np.diff(below[[*kept, BARS]]) / below[-1])

    def worst_miss(self, level: float) -> Miss | None:
        """Find the range of risks that is furthest off beyond doubt, allowing for the search.

        A smoother pulls a small range towards its neighbours, so each is judged on its own rows.
        """
        cuts = _round_steps(self.ends[1])[1:-1]
        step, weights = np.searchsorted(cuts, self.probability), self.weights
        amounts = weights, weights**2, weights * self.probability, weights * self.is_event
        sums = np.array(
            [np.bincount(step, each, len(cuts) + 1) for each in (*amounts, weights > 0)]
        )
        filled, prevalence = np.flatnonzero(sums[0]), sums[3].sum() / sums[0].sum()
        ranges = [(first, last) for first in filled for last in filled[filled >= first]]
        strict, doubted = 1 - (1 - level) / len(ranges), []
        for first, last in ranges:
            mass, squares, expected, events, count = sums[:, first : last + 1].sum(axis=1)
            risk, share = expected / mass, min(events / mass, 1)
            low, high = wilson(share, mass**2 / squares / self.repeats, strict)
            is_off = not low <= risk <= high and matters(risk, share, prevalence)
            if is_off and count >= FEWEST_IN_BAND * self.repeats:
                doubted.append((max(low - risk, risk - high), first, last))
        for _, first, last in sorted(doubted, reverse=True):  # now allowing for groups too
            is_inside = (step >= first) & (step <= last)
            found = self.band(is_inside, strict)
            if not found.low <= found.predicted <= found.high:
                above = None if first == filled[0] else float(cuts[first - 1])
                up_to = None if last == filled[-1] else float(cuts[last])
                return Miss(above, up_to, *self.band(is_inside, level))
        return None


def matters(risk: Any, share: Any, prevalence: float) -> Any:
    """Say whether the gaps between risks and the shares that came true are more than trifles."""
    trifle = min(TRIFLE, TRIFLE_IF_RARE * min(prevalence, 1 - prevalence))
    in_log_odds = np.abs(logits_of(risk) - logits_of(share))
    return (np.abs(risk - share) > trifle) & (in_log_odds > TRIFLE_IN_LOG_ODDS)


def _distinct(codes: np.ndarray) -> int:
    return int(np.count_nonzero(np.bincount(codes)))


def _round_steps(top: float) -> np.ndarray:
    """Go from zero to `top` or just past it, in at most ten round steps."""
    top = max(top, 1e-6)
    steps = 10 ** np.floor(np.log10(top) - 1) * np.array([1, 2, 5, 10])
    step = steps[np.argmax(10 * steps >= top)]
    return (step * np.arange(np.ceil(top / step - 1e-9) + 1)).round(12)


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

    (by_row, by_unit), count = squares(share), _distinct(units)
    if by_unit == by_row or count < 2 or share @ residuals**2 < 1e-20:
        return by_unit / by_row
    apart, together = squares(share * residuals)
    return float(np.clip(together * count / (count - 1) / apart, 1, 1 / by_row))


def _edges(ordered: np.ndarray, repeats: float) -> np.ndarray:
    """Return the bands' upper ends, but for the last.

    Bands of equal size would spend nearly all of themselves near zero when events are rare, so
    a row counts for more the less certain its outcome is.
    """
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
