"""Says when a saved model's predictions are clearly off on new rows, whatever its score."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.special import stdtrit

from foldwise.common.display import figure
from foldwise.data import Outcome
from foldwise.inference.coefficients.sandwich import sandwich_errors
from foldwise.inference.interval import span
from foldwise.studies.assess.result import Assessment
from foldwise.tables.problem.schema import NewRows

# Each measure of risks, with its ideal and the distance from it that matters.
OF_RISKS = {
    "observed_expected": (1, 0.2),
    "calibration_intercept": (0, 0.3),
    "calibration_slope": (1, 0.2),
}
PROMISED_OF_RISKS = ("ici", "observed_expected", "calibration_slope")
SHIFT_TOLERANCE = 0.2  # of the root mean squared error
TIME_BLOCKS = 10


class Measure(NamedTuple):
    """One side of calibration. In a list of them, the slope comes last."""

    name: str
    value: float
    low: float
    high: float
    ideal: float
    tolerance: float
    side: str  # the metric of risks that it is, or that it answers to

    @property
    def words(self) -> str:
        """Its name, value and interval, to the decimals that the interval warrants."""
        width = self.high - self.low
        worded = partial(figure, scale=width if np.isfinite(width) else 0, digits=3)
        return f"{self.name} is {worded(self.value)} ({span(self.low, self.high, worded)})"

    @property
    def is_off(self) -> bool:
        """Whether neither chance nor a trifle explains its distance from the ideal."""
        is_sure = self.low > self.ideal or self.high < self.ideal
        return is_sure and abs(self.value - self.ideal) > self.tolerance


def computable(metrics: Sequence[str], outcome: Outcome, y: Any) -> list[str]:
    """Leave out the ratio of totals for amounts that can be negative."""
    is_amount = outcome.pick("Calibration", numbers=True, classes=False, survival=False)
    has_signs = is_amount and y.min() < 0
    return [each for each in metrics if not (has_signs and each == "observed_expected")]


def of_risks(results: Callable[[str], Assessment]) -> list[Measure]:
    """Take the measures of an event's probabilities from their assessments."""
    measures = []
    for name, aim in OF_RISKS.items():
        found = results(name)
        ends = (found.interval.low, found.interval.high) if found.interval else (-np.inf, np.inf)
        measures.append(Measure(name, found.score, *ends, *aim, name))
    return measures


def of_numbers(predicted: np.ndarray, rows: NewRows, level: float) -> list[Measure]:
    """Fit a line to the errors, whose height and slope should both be zero."""
    assert rows.y is not None
    y, n, what = rows.y, len(predicted), "outcome"
    weights = np.asarray(rows.keywords.get("sample_weight", np.ones(n)), float)
    if (exposure := rows.descriptors.get("exposure")) is not None:  # which alone gives a slope of 1
        y, predicted, weights, what = y / exposure, predicted / exposure, weights * exposure, "rate"
    errors = y - predicted
    units = rows.keywords.get("groups")
    if units is None and (time := rows.keywords.get("time")) is not None:
        units = np.searchsorted(np.sort(time), time) * TIME_BLOCKS // n
    units = None if units is None else np.unique_inverse(units)[1]
    count = np.count_nonzero(weights if units is None else np.bincount(units, weights))
    if count < 3 or np.allclose(errors, 0, atol=1e-9 * np.abs(y).max()):
        return []
    varies = np.ptp(predicted[weights > 0]) > 0
    centred = predicted - np.average(predicted, weights=weights)
    design = np.column_stack([np.ones(n), centred] if varies else [np.ones(n)])
    line = (weights * errors) @ design / (weights @ design**2)
    reach = sandwich_errors(design, weights * (errors - design @ line), weights, units)
    reach *= stdtrit(count - len(line), (1 + level) / 2)
    value, reach = (np.r_[each, np.nan][:2] for each in (line, reach))
    value[1] += 1
    shift, slope = zip(value, value - reach, value + reach, strict=True)
    tolerance = SHIFT_TOLERANCE * np.sqrt(np.average(errors**2, weights=weights))
    aim = OF_RISKS["calibration_slope"]
    return [
        Measure(f"the mean of {what} minus prediction", *shift, 0, tolerance, "observed_expected"),
        Measure(f"the slope of {what} on prediction", *slope, *aim, "calibration_slope"),
    ]


def cautions(measures: Sequence[Measure], may_advise: bool) -> list[str]:
    """Word what is off. A new line helps only predictions that surely rise with the outcome."""
    found = "; ".join(f"{e.words} and should be {e.ideal}" for e in measures if e.is_off)
    if not found:
        return []
    sentence, slope = f"Calibration is clearly off: {found}.", measures[-1]
    if slope.low > 0:
        return [sentence + " To correct it for rows like these, add --recalibrate." * may_advise]
    if np.isfinite(slope.low):
        sentence += " These rows don't show that the outcome rises with the prediction."
    return [sentence]
