"""Coefficients with their intervals."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from foldwise.common.display import Summary, TextTable, number
from foldwise.common.errors import FoldwiseError, unknown
from foldwise.common.notes import distinct
from foldwise.common.result import Result

MOST_PRINTED = 60
LOG_HAZARD, LOG_RATE, LOG_MEAN = "log hazard", "log rate", "log mean"
RATIOS = {LOG_HAZARD: "hazard", LOG_RATE: "rate", LOG_MEAN: "mean"}  # shown as ratios of these


class Bounded(NamedTuple):
    """What a method finds for the intercept and each term, and what its intervals mean."""

    estimates: np.ndarray
    low: np.ndarray
    high: np.ndarray
    meaning: str

    @classmethod
    def by_confidence(
        cls, estimates: Any, low: Any, high: Any, level: float, rule: str, given: str
    ) -> "Bounded":
        """Say what confidence intervals by a `rule` mean, `given` its assumptions."""
        meaning = (
            f"Over repeated samples, {level * 100:g}% of such confidence intervals ({rule}) hold "
            f"the true coefficient, if {given}."
        )
        return cls(estimates, low, high, meaning)


@dataclass(frozen=True, eq=False, repr=False)
class Coefficients(Result):
    """The `estimates` for `terms`, each with an interval from `low` to `high` by `method`.

    For a classifier they are log odds of `event`, for Cox log hazard ratios, with no intercept,
    and under a log link the logarithms of rate or mean ratios. `quantity` names which.
    `deviations` are the terms' standard deviations.
    With several methods, `result["bootstrap"]` is the same for another one.
    """

    terms: list[str]
    estimates: np.ndarray
    low: np.ndarray
    high: np.ndarray
    method: str
    level: float
    meaning: str
    n: int
    event: Any
    deviations: np.ndarray
    notes: tuple[str, ...]
    quantity: str = "prediction"
    others: list["Coefficients"] = field(default_factory=list)

    view = "coefficients"

    def each_method(self) -> list["Coefficients"]:
        """List this result and those beside it."""
        return [self, *self.others]

    def beside(self, *others: "Coefficients") -> "Coefficients":
        """Return one result that prints and plots these side by side."""
        added = [replace(each, others=[]) for other in others for each in other.each_method()]
        if any((each.terms, each.event) != (self.terms, self.event) for each in added):
            raise FoldwiseError("These results differ in their terms or event; plot them apart.")
        notes = distinct(note for each in (self, *added) for note in each.notes)
        return replace(self, others=[*self.others, *added], notes=notes)

    def __getitem__(self, method: str) -> "Coefficients":
        for each in self.each_method():
            if each.method == method:
                return replace(each, others=[])
        raise unknown("method", method, [each.method for each in self.each_method()])

    __iter__ = None  # else Python would iterate through __getitem__

    @property
    def ratio(self) -> str | None:
        """Name what the estimates are the logarithms of ratios of, if they are."""
        return RATIOS.get(self.quantity) if self.event is None else "odds"

    @property
    def title(self) -> str:
        """Name the intervals."""
        return f"{self.level * 100:g}% {self.method} interval"

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each term and method."""
        frame = pd.DataFrame(
            {"term": term, "estimate": estimate, "low": low, "high": high, "method": each.method}
            for each in self.each_method()
            for term, estimate, low, high in zip(
                each.terms, each.estimates, each.low, each.high, strict=True
            )
        )
        if self.quantity in RATIOS:
            ratios = np.exp(frame[["estimate", "low", "high"]].to_numpy())
            frame[[f"{RATIOS[self.quantity]}_ratio", "ratio_low", "ratio_high"]] = ratios
        return frame

    def summary(self) -> Summary:
        header, columns, shown = ["term"], [self.terms], None
        ratio = RATIOS.get(self.quantity)
        scale: Any = np.exp if ratio else np.positive
        for each in self.each_method():
            if shown is None or not np.allclose(each.estimates, shown, 1e-4, 0, equal_nan=True):
                header.append(f"{ratio} ratio" if ratio else "estimate")
                shown = each.estimates
                columns.append([number(value, 4) for value in scale(shown)])
            header.append(each.title)
            columns.append(list(map(_span, scale(each.low), scale(each.high))))
        what = "Coefficients" if self.event is None else f"Log odds of {self.event!r}"
        what = f"{ratio.capitalize()} ratios, whose logarithms are the estimates" if ratio else what
        more = len(self.terms) - MOST_PRINTED
        return [
            f"{what}, from {self.n:,} rows",
            TextTable(header, list(zip(*columns, strict=True))[:MOST_PRINTED]),
            *([f"{more:,} more terms are not shown."] if more > 0 else []),
            *(
                [f"The intercept's figure is the {ratio} where every term is zero."]
                if self.quantity in (LOG_RATE, LOG_MEAN)
                else []
            ),
            *(each.meaning for each in self.each_method()),
        ]


def _span(low: float, high: float) -> str:
    return "n/a" if np.isnan([low, high]).all() else f"{number(low, 4)} to {number(high, 4)}"
