"""The curves of a classifier, each a result that prints and draws alone."""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd

from foldwise.common.display import Summary, TextTable, number
from foldwise.common.result import Result

MOST_PRINTED = 11


@dataclass(frozen=True, eq=False, repr=False)
class Part(Result):
    """Columns of equal length, about the class `event`, which is `prevalence` of the rows.

    With a `horizon` they are about the event by then, and `prevalence` is its risk.
    """

    event: Any
    prevalence: float
    horizon: float | None

    @property
    def subject(self) -> str:
        """Name what is predicted."""
        return repr(self.event) if self.horizon is None else f"the event by time {self.horizon:g}"

    @property
    def axes(self) -> tuple[str, str]:
        """Name what is predicted of a row, and what is observed of many."""
        return ("probability", "share") if self.horizon is None else ("risk", "risk")

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each point of the curve."""
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        return pd.DataFrame({k: v for k, v in values.items() if isinstance(v, np.ndarray)})

    def _table(self, rows: Any = slice(None)) -> TextTable:
        cells = {
            name.replace("_", " "): [
                number(value)
                if name in ("threshold", "rows") or np.isnan(value)
                else f"{value:.3f}"
                for value in values
            ]
            for name, values in self.to_frame().iloc[rows].items()
        }
        return TextTable(list(cells), list(zip(*cells.values(), strict=True)))


@dataclass(frozen=True, eq=False, repr=False)
class Roc(Part):
    """The ROC curve of all held-out rows. `auc` is the metric's: it compares within splits."""

    false_positive_rate: np.ndarray
    sensitivity: np.ndarray
    auc: float

    view = "thresholds.roc"

    def summary(self) -> Summary:
        return [f"AUC {number(self.auc, 3)}, where guessing gives 0.5."]


@dataclass(frozen=True, eq=False, repr=False)
class PrecisionRecall(Part):
    """The `precision` (positive predictive value) at each `recall` (sensitivity)."""

    recall: np.ndarray
    precision: np.ndarray
    average_precision: float

    view = "thresholds.precision_recall"

    def summary(self) -> Summary:
        return [
            f"Average precision {number(self.average_precision, 3)}, "
            f"where guessing gives {number(self.prevalence, 3)}."
        ]


@dataclass(frozen=True, eq=False, repr=False)
class CalibrationCurve(Part):
    """For bands of rows: the mean `predicted` probability, and the share `observed`."""

    predicted: np.ndarray
    observed: np.ndarray
    low: np.ndarray
    high: np.ndarray
    rows: np.ndarray
    level: float

    view = "thresholds.calibration_curve"

    def summary(self) -> Summary:
        return [
            f"Predicted {self.axes[0]} and observed {self.axes[1]} of {self.subject}, "
            f"with {self.level * 100:g}% intervals",
            self._table(),
        ]


@dataclass(frozen=True, eq=False, repr=False)
class DecisionCurve(Part):
    """Events found per row, less false alarms weighted by the odds of the `threshold`."""

    threshold: np.ndarray
    net_benefit: np.ndarray
    act_on_all: np.ndarray

    view = "thresholds.decision_curve"

    def summary(self) -> Summary:
        gain = self.net_benefit - np.maximum(self.act_on_all, 0)
        if not (gains := gain > 1e-12).any():
            return ["At no threshold does the model beat both acting on all rows and on none."]
        runs = np.flatnonzero(np.diff(np.r_[False, gains, False])).reshape(-1, 2)
        first, stop = max(runs, key=lambda run: gain[slice(*run)].sum())
        return [
            "On these rows, acting on the model beats acting on all or on none at thresholds from "
            f"{self.threshold[first]:g} to {self.threshold[stop - 1]:g}."
        ]


@dataclass(frozen=True, eq=False, repr=False)
class ByThreshold(Part):
    """What follows from predicting the event from each `threshold` up."""

    threshold: np.ndarray
    sensitivity: np.ndarray
    specificity: np.ndarray
    ppv: np.ndarray
    npv: np.ndarray
    share_flagged: np.ndarray
    is_probability: bool

    view = "thresholds.by_threshold"

    def summary(self) -> Summary:
        count = len(self.threshold)
        shown = np.linspace(0, count - 1, min(count, MOST_PRINTED)).round().astype(int)
        if self.is_probability and count > MOST_PRINTED:
            rare = [each for each in (0.002, 0.005, 0.01, 0.02) if self.prevalence < 10 * each]
            wanted = np.array([*rare, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9])
            shown = np.unique(np.abs(self.threshold - wanted[:, None]).argmin(axis=1))
            shown = shown[: np.count_nonzero(self.share_flagged[shown]) + 1]  # the rest repeat it
        return [self._table(shown)]
