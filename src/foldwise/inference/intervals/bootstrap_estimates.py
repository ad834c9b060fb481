"""Estimates from bootstrap draws for the fit to all rows: .632+ and the optimism correction."""

from dataclasses import dataclass

import numpy as np

from foldwise.data import Predictions
from foldwise.metrics import Metric, Truth
from foldwise.metrics.arithmetic import mean_of_defined

DRAWN = 0.632  # the share of distinct rows in a draw, as Efron and Tibshirani round it


@dataclass(frozen=True)
class BootstrapEstimates:
    """Estimates of the score on new data. None where the metric has no such estimate."""

    out_of_bag: float
    point_632: float | None
    point_632_plus: float | None
    optimism_corrected: float | None
    optimism: float | None  # a draw's score on its own rows less that on all rows, on average

    @classmethod
    def of(
        cls,
        metric: Metric,
        out_of_bag: float,
        gaps: np.ndarray,
        truth: Truth,
        fitted: Predictions,
    ) -> "BootstrapEstimates":
        """Combine each draw's optimism, in `gaps`, with the predictions of the fit to all rows."""
        apparent = float(metric.finish(metric.sums(truth, fitted))[0])
        optimism, blended = float(mean_of_defined(gaps)), np.nan
        if metric.best in ("low", "high"):
            sign = 1 if metric.best == "low" else -1
            scores = apparent, out_of_bag, metric.no_information(truth, fitted)
            blended = sign * point_632_plus(*(sign * each for each in scores))
        found = point_632(apparent, out_of_bag), blended, apparent - optimism, optimism
        return cls(out_of_bag, *(float(each) if np.isfinite(each) else None for each in found))


def point_632(apparent: float, out_of_bag: float) -> float:
    """Blend the training score with the out-of-bag one."""
    return (1 - DRAWN) * apparent + DRAWN * out_of_bag


def point_632_plus(apparent: float, out_of_bag: float, uninformed: float) -> float:
    """Blend errors, leaning on the out-of-bag one the more the model overfits."""
    capped = min(out_of_bag, uninformed)
    overfitting = (capped - apparent) / (uninformed - apparent) if capped > apparent else 0.0
    extra = DRAWN * (1 - DRAWN) * overfitting / (1 - (1 - DRAWN) * overfitting)
    return point_632(apparent, out_of_bag) + (capped - apparent) * extra
