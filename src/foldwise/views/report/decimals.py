"""Scores and intervals, to the decimals that a reader of a page can use."""

from collections.abc import Iterable
from math import isfinite, isinf

import numpy as np

from foldwise.common.display import figure
from foldwise.inference.interval import Interval, span
from foldwise.studies.assess.result import Assessment

_UNITLESS = {"auc", "concordance", "r2", "log_loss", "brier", "accuracy", "error", "ici", "mcc"}
_UNITLESS |= {"balanced_accuracy", "sensitivity", "specificity", "ppv", "npv", "f1"}
_UNITLESS |= {"calibration_intercept", "calibration_slope", "observed_expected"}


def amount(value: float) -> str:
    """Word a setting or a knot to four digits, without an exponent."""
    return np.format_float_positional(float(f"{value:.4g}"), trim="-")


def figures(assessment: Assessment) -> tuple[str, str, str]:
    """Word the score, its interval (or nothing) and the baseline, to the same decimals."""
    score, interval, baseline = assessment.score, assessment.interval, assessment.baseline
    size = max(abs(score), abs(baseline)) if assessment.metric != "calibration_intercept" else 1
    scale = min(size, _width(score, interval.low, interval.high)) if interval else size / 10
    if assessment.metric not in _UNITLESS:
        scale = min(scale, abs(score) / 10) or scale  # three digits at least
    elif 0.002 < scale < 100 and abs(score) < 100:
        scale = 0.05  # three decimals, so that a table's rows line up
    ends = span_at(interval.low, interval.high, scale) if interval else ""
    return figure(score, scale, 2), ends, figure(baseline, scale, 2)


def with_interval(
    value: float, interval: Interval | None, scale: float = 0.0, titled: bool = False
) -> str:
    """Word a figure and its interval, to the decimals that the width or a `scale` warrants."""
    if interval is None:
        return figure(value, scale, 2) if scale else figure(value)
    scale = scale or _width(value, interval.low, interval.high)
    title = f"{interval.title} " if titled else ""
    return f"{figure(value, scale, 2)} ({title}{span_at(interval.low, interval.high, scale)})"


def decimals_for(estimates: Iterable[tuple[float, Interval | None]]) -> float:
    """Find the scale that a column's figures share: that of the narrowest interval, if any."""
    widths = (_width(value, each.low, each.high) for value, each in estimates if each)
    return min(filter(None, widths), default=0.0)


def span_at(low: float, high: float, scale: float) -> str:
    """Word two ends. Neither is rounded to zero, since its sign may be what a sentence rests on."""

    def end(value: float) -> str:
        words = figure(value, scale, 2)
        return figure(value, digits=1) if value and not words.strip("0.") else words

    if isinf(high - low):
        scale = min(scale, abs(low), abs(high))
    return span(low, high, end)


def _width(*values: float) -> float:
    finite = [each for each in values if isfinite(each)] or [0.0]
    return max(finite) - min(finite)
