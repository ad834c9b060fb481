"""The curves of a classifier, each a result that prints and draws alone."""

from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
import pandas as pd

from foldwise.common.display import Summary, TextTable, number
from foldwise.common.result import Result
from foldwise.inference.reliability import Histogram, Miss, Smooth, matters

MOST_PRINTED = 11


@dataclass(frozen=True, eq=False, repr=False)
class Part(Result):
    """Columns of equal length, about the class `event`, which is `prevalence` of the rows.

    With a `horizon` they are about the event by then, and `prevalence` is its risk. `name` is
    what titles call the event, if more is known of it than its label.
    """

    event: Any
    prevalence: float
    horizon: float | None
    name: str | None = field(default=None, kw_only=True)

    @property
    def subject(self) -> str:
        """Name what is predicted."""
        if self.horizon is None:
            return self.name or f"class {self.event!r}"
        return self.name or f"the event by time {self.horizon:g}"

    @property
    def axes(self) -> tuple[str, str]:
        """Name what is predicted of a row, and what is observed of many."""
        return ("probability", "share") if self.horizon is None else ("risk", "risk")

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each point of the curve."""
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        return pd.DataFrame({k: v for k, v in values.items() if isinstance(v, np.ndarray)})

    def _table(self, rows: Any = slice(None)) -> TextTable:
        fine = max(3, 1 - int(np.log10(self.prevalence) // 1))  # for a net benefit, which is less
        cells = {
            name.replace("_", " "): [
                number(value)
                if name in ("threshold", "rows") or np.isnan(value)
                else f"{value:z.{fine if name == 'net_benefit' else 3}f}"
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
    """How often risks came true: as a `smooth` curve, and in bands of `rows`.

    Each band has its mean `predicted` probability and the share `observed`. `spread` shows where
    the risks lie, `miss` is the range that is most clearly off, if any, and `verdict` words it.
    """

    predicted: np.ndarray
    observed: np.ndarray
    low: np.ndarray
    high: np.ndarray
    rows: np.ndarray
    level: float
    smooth: Smooth
    spread: Histogram
    miss: Miss | None
    ici: float
    observed_expected: float

    view = "thresholds.calibration_curve"

    @property
    def suspect(self) -> int | None:
        """The point of the smooth curve whose band lies furthest off the diagonal, if any does."""
        curve = self.smooth
        gaps = np.maximum(curve.low - curve.predicted, curve.predicted - curve.high)
        gaps *= matters(curve.predicted, curve.observed, self.prevalence)
        return int(gaps.argmax()) if gaps.max() > 0 else None

    @property
    def verdict(self) -> str:
        """One sentence on how far the risks can be believed."""
        curve = self.smooth
        if (miss := self.miss) is not None:
            way, risk, share = _gap_words(miss.predicted, miss.observed)
            sides = {"above": miss.above, "up to": miss.up_to}
            where = " and ".join(f"{k} {100 * v:g}%" for k, v in sides.items() if v is not None)
            which = (
                f"Calibration is off, most clearly for risks {where}, which" if where else "Risks"
            )
            return f"{which} are too {way}: they averaged {risk} and came true {share} of the time."
        if (at := self.suspect) is not None:
            way, risk, share = _gap_words(curve.predicted[at], curve.observed[at])
            return (
                f"Risks near {risk} may be too {way}: the smooth calibration curve has {share} of "
                "them coming true, though chance isn't ruled out."
            )
        lines = curve.observed, curve.low, curve.high
        seen, *ends = (np.abs(each - curve.predicted).max() for each in lines)
        return (
            "No one range of risks is shown to be far off: the smooth calibration curve strays by "
            f"up to {_points(seen)} percentage points, and its band allows {_points(max(ends))}."
        )

    def summary(self) -> Summary:
        return [
            f"{self.verdict} The mean gap (ici) is {number(self.ici, 2)}, and observed over "
            f"expected is {self.observed_expected:.2f}.",
            f"Predicted {self.axes[0]} and observed {self.axes[1]} of {self.subject}, "
            f"with {self.level * 100:g}% intervals",
            self._table(),
        ]


def _gap_words(risk: float, share: float) -> tuple[str, str, str]:
    """Say which way a risk errs, and word it and the share with enough decimals to differ."""
    decimals = max(0, -int(np.log10(50 * abs(risk - share)) // 1))
    return "high" if risk > share else "low", f"{risk:.{decimals}%}", f"{share:.{decimals}%}"


def _points(gap: float) -> str:
    """Word a gap in percentage points, rounded up so that it is a bound."""
    scale = 1 if gap > 0.02 else 10 if gap > 0.002 else 100
    return f"{np.ceil(100 * gap * scale) / scale:g}"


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
    net_benefit: np.ndarray | None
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
