"""The integrated calibration index: how far risks lie from a smooth curve of what happened."""

from collections.abc import Iterable

import numpy as np
from scipy.special import ndtr

from foldwise.data import Data, Predictions
from foldwise.metrics.arithmetic import ratio
from foldwise.metrics.held_out import HeldOut, Truth
from foldwise.metrics.influence import Influence, Term
from foldwise.metrics.lowess import Lowess
from foldwise.metrics.metric import BuiltIn, Metric
from foldwise.metrics.scale import PLAIN


def ici(risks: np.ndarray, is_event: np.ndarray, weights: np.ndarray) -> float:
    """Average the distance between each risk and the smoothed share of events there."""
    risks, y, weights = (each[weights > 0] for each in (risks, is_event, weights))
    if not (len(y) and np.isfinite(risks).all()):
        return np.nan
    gaps = np.abs(Lowess(risks, y, weights).fitted() - risks)
    return round(float(np.average(gaps, weights=weights)), 14)  # a perfect fit is 0, not noise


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
        curve = Lowess(risks[kept], is_event[kept], weights[kept])
        gaps = curve.fitted() - risks[kept]
        index, signs = shares[kept] @ np.abs(gaps), curve.at_knots(shares[kept] * np.sign(gaps))
        gradients, errors = np.zeros(len(weights)), curve.norms(curve.gradients, units[kept])
        gradients[kept] = shares[kept] * (np.abs(gaps) - index)
        gradients[kept] += (signs @ curve.gradients)[curve.cells] * curve.shares
        added = shares[kept] @ _added_by_noise(np.abs(gaps), curve.at_rows(errors))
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
