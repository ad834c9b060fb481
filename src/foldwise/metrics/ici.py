"""The integrated calibration index: how far risks lie from a smooth curve of what happened."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from foldwise.data import Data, Predictions
from foldwise.metrics.arithmetic import ratio
from foldwise.metrics.held_out import HeldOut, Truth
from foldwise.metrics.influence import Influence, Term
from foldwise.metrics.metric import BuiltIn, Metric
from foldwise.metrics.scale import PLAIN

# The defaults of R's lowess: the share of rows in a window, and the most between two knots.
SPAN, STEP = 2 / 3, 0.01
CELLS = 2**16  # of knots × rows, at a time


class _Lines(NamedTuple):
    """The local lines at some knots."""

    heights: np.ndarray  # (k,)
    gradients: np.ndarray  # (k, m): each height's derivative by the logarithm of a row's weight


class _Lowess:
    """Cleveland's smoother without its robustness steps, for rows of positive weight."""

    def __init__(self, risks: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        # Risks that differ by a row or two's share are one constant, fitted to other rows.
        is_constant = np.ptp(risks) <= 2 * weights.max() / weights.sum()
        self.x, self.y, self.weights = np.zeros(len(y)) if is_constant else risks, y, weights
        self.knots = _knots(np.unique(self.x))
        self.reaches = _reaches(self.knots, self.x, weights)

    def lines(self) -> Iterator[_Lines]:
        """Fit a line around each knot."""
        step, least = max(1, CELLS // len(self.x)), (0.001 * np.ptp(self.knots)) ** 2
        for start in range(0, len(self.knots), step):
            knots, reaches = (e[start : start + step, None] for e in (self.knots, self.reaches))
            distances = np.abs(self.x - knots)
            distances = np.minimum(distances, reaches + 1e-100) / (reaches + 1e-100)
            near = 1 - distances * distances * distances
            shares = near * near * near * self.weights
            shares /= shares.sum(axis=1, keepdims=True)
            centres = (shares @ self.x)[:, None]
            offsets = self.x - centres
            spreads = np.einsum("km,km->k", shares * offsets, offsets)[:, None]
            tilts = shares * offsets / np.where(spreads > least, spreads, np.inf)
            pulls = shares + tilts * (knots - centres)
            residuals = self.y - (shares @ self.y)[:, None] - (tilts @ self.y)[:, None] * offsets
            yield _Lines(pulls @ self.y, pulls * residuals)

    def at_rows(self, at_knots: np.ndarray) -> np.ndarray:
        """Interpolate between the knots."""
        return np.interp(self.x, self.knots, at_knots)

    def at_knots(self, at_rows: np.ndarray) -> np.ndarray:
        """Share out each row's amount between its two knots."""
        count = len(self.knots)
        share, below = np.modf(self.at_rows(np.arange(count)))
        lower, upper = (
            np.bincount(below.astype(int), at_rows * s, count) for s in (1 - share, share)
        )
        return lower + np.r_[0, upper[:-1]]

    def fitted(self) -> np.ndarray:
        """Return the curve's height at each row."""
        return self.at_rows(np.concatenate([each.heights for each in self.lines()]))


def _knots(distinct: np.ndarray) -> np.ndarray:
    furthest = np.searchsorted(distinct, distinct + STEP * np.ptp(distinct), side="right") - 1
    kept = [0]
    while kept[-1] < len(distinct) - 1:
        kept.append(max(kept[-1] + 1, furthest[kept[-1]]))
    return distinct[kept]


def _reaches(knots: np.ndarray, x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Find how far from each knot one must go to take in the `SPAN` of the weight."""
    order, m = np.argsort(x), len(x)
    x, mass = x[order], np.r_[0, np.cumsum(weights[order])]
    wanted = mass[-1] * (min(max(2, int(SPAN * m + 1e-7)), m) / m - 1e-9)
    ends = np.searchsorted(mass, mass[:-1] + wanted) - 1
    first, last = x[: np.count_nonzero(ends < m)], x[ends[ends < m]]
    around = np.searchsorted((first + last) / 2, knots) + np.array([[-1], [0]])
    around = around.clip(0, len(first) - 1)
    return np.maximum(knots - first[around], last[around] - knots).min(axis=0)


def ici(risks: np.ndarray, is_event: np.ndarray, weights: np.ndarray) -> float:
    """Average the distance between each risk and the smoothed share of events there."""
    risks, y, weights = (each[weights > 0] for each in (risks, 1.0 * is_event, weights))
    if not (len(y) and np.isfinite(risks).all()):
        return np.nan
    return float(np.average(np.abs(_Lowess(risks, y, weights).fitted() - risks), weights=weights))


class CalibrationIndex(BuiltIn):
    """`function(risks, is_event, weights)` for each candidate."""

    rule, perfect = "delta", 0.0
    scale = PLAIN._replace(least=0.0, most=1.0)  # on a log scale no interval could reach 0
    no_information = Metric.no_information

    def on(self, data: Data) -> Metric:
        return self.with_event(data, also_for_several=True)

    def _rows(self, truth: Truth, predicted: Predictions) -> tuple[np.ndarray, np.ndarray]:
        event = truth.data.outcome.positives[0]
        return predicted[self.needs][..., event], truth.y == event

    def pooled(self, truth: Truth, predicted: Predictions, splits: np.ndarray) -> np.ndarray:
        risks, is_event = self._rows(truth, predicted)
        return np.array([self.function(each, is_event, truth.weights) for each in risks])

    def terms(self, held_out: HeldOut, units: np.ndarray) -> Iterable[Term]:
        """Noise in the curve adds to every distance, so the value is the index less that."""
        (risks,), is_event = self._rows(held_out.truth, held_out.predictions)
        weights = held_out.truth.weights
        shares, kept = ratio(weights, weights.sum()), weights > 0
        if not (kept.any() and np.isfinite(risks).all()):
            return [(np.nan, shares, shares)]
        curve = _Lowess(risks[kept], 1.0 * is_event[kept], weights[kept])
        gaps = curve.fitted() - risks[kept]
        index, signs = shares[kept] @ np.abs(gaps), curve.at_knots(shares[kept] * np.sign(gaps))
        gradients, errors = np.zeros(len(weights)), list[float]()
        gradients[kept] = shares[kept] * (np.abs(gaps) - index)
        for lines in curve.lines():
            gradients[kept] += signs[len(errors) :][: len(lines.heights)] @ lines.gradients
            errors += [float(np.linalg.norm(np.bincount(units[kept], g))) for g in lines.gradients]
        added = shares[kept] @ _added_by_noise(np.abs(gaps), curve.at_rows(np.array(errors)))
        return [(float(index - added), gradients, shares)]

    def overfitting(self, held_out: float, trained: float) -> float:
        return abs(held_out - trained)

    def inflated(self, variance: float, influence: Influence, factor: float) -> float:
        """The gradients take it as known on which side of the risks the curve lies; it isn't."""
        return 2 * factor * variance


def _added_by_noise(distances: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """Return the mean of |distance + normal noise|, less the distance."""
    z = distances / np.maximum(errors, 1e-100)
    return 2 * errors * (np.exp(-(z**2) / 2) / np.sqrt(2 * np.pi) - z * ndtr(-z))


ICI = CalibrationIndex("ici", ici, "probability", "low")
