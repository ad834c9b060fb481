"""What a saved model knows of its held-out errors, from which each prediction gets a range."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, logit

from foldwise.inference.cv_plus import ROUNDING
from foldwise.metrics.arithmetic import effective_rows
from foldwise.studies.assess.result import Assessment

MOST_QUANTILES = 199
MOST_BANDS = 10
LEAST_SIZE = 0.1  # of the mean error, so that a band without errors doesn't promise none


@dataclass(frozen=True, eq=False)
class Errors:
    """Errors are about `sizes` at the predictions `centres`, and `quantiles` are in such sizes."""

    centres: np.ndarray
    sizes: np.ndarray
    shares: np.ndarray  # of new errors, that should lie below each quantile
    quantiles: np.ndarray
    is_never_negative: bool

    @classmethod
    def of(cls, assessment: Assessment) -> "Errors":
        """Sum up an assessment's held-out predictions. A row counts once, however often tested."""
        frame = assessment.predictions
        assert frame is not None
        frame = frame.assign(weight=frame.get("weight", 1.0)).query("weight > 0")
        y, predicted, weights, rows = (
            frame[name].to_numpy() for name in ("y", "prediction", "weight", "row")
        )
        weights = weights / np.bincount(rows)[rows]
        count = effective_rows(np.bincount(rows, weights))
        centres, sizes = _sizes_by_band(predicted, np.abs(y - predicted), weights, count)
        scaled = (y - predicted) / _sizes_at(predicted, centres, sizes)
        # A new error is as likely to fall in any of the gaps that the known ones leave.
        reach = logit(count / (count + 1))
        shares = expit(np.linspace(-reach, reach, min(int(count), MOST_QUANTILES)))
        order = np.argsort(scaled)
        middles = (np.cumsum(weights[order]) - weights[order] / 2) / weights.sum()
        quantiles = np.interp(shares, (middles * count + 0.5) / (count + 1), scaled[order])
        if "group" in frame and frame["group"].nunique() == 2:
            quantiles *= np.sqrt(2)  # no fold's model saw groups differ, as the saved one has
        return cls(centres, sizes, shares, quantiles, bool(y.min() >= 0))

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> "Errors":
        """Read a model file's record. A damaged one raises TypeError or ValueError."""
        errors = cls(**saved)
        errors.ends(np.zeros(1), 0.5)
        return errors

    def ends(self, predicted: np.ndarray, level: float) -> tuple[np.ndarray, np.ndarray]:
        """Return ranges that hold the predictions, and are infinite if the rows were too few."""
        tail = (1 - level) / 2
        tails = [tail + ROUNDING, 1 - tail - ROUNDING]
        below, above = np.interp(tails, self.shares, self.quantiles, -np.inf, np.inf)
        sizes = _sizes_at(predicted, self.centres, self.sizes)
        low, high = predicted + min(below, 0) * sizes, predicted + max(above, 0) * sizes
        if self.is_never_negative and np.isfinite(below):
            low = np.where(predicted < 0, low, np.maximum(low, 0))
        return low, high


def _sizes_by_band(
    predicted: np.ndarray, errors: np.ndarray, weights: np.ndarray, count: float
) -> tuple[np.ndarray, np.ndarray]:
    """Average predictions and absolute errors in bands of equal weight: two at 100 rows."""
    wanted = int(np.clip(np.sqrt(count) / 5, 1, MOST_BANDS))
    cuts = np.arange(1, wanted) / wanted
    edges = np.quantile(predicted, cuts, method="inverted_cdf", weights=weights)
    bands = np.unique_inverse(np.searchsorted(edges, predicted))[1]
    mass = np.bincount(bands, weights)
    centres, sizes = (np.bincount(bands, weights * each) / mass for each in (predicted, errors))
    return centres, np.maximum(sizes, LEAST_SIZE * np.average(errors, weights=weights) or 1)


def _sizes_at(predicted: np.ndarray, centres: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Interpolate between the bands. Errors that grow with the prediction go on growing."""
    growth = max(sizes[-1] - sizes[0], 0) / (np.ptp(centres) or 1)
    return np.interp(predicted, centres, sizes) + growth * np.maximum(predicted - centres[-1], 0)
