"""The answer to "is one model really better?"."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from math import comb

import numpy as np
import pandas as pd

from foldwise.calls.by_metric import ByMetric
from foldwise.common.display import Summary, TextTable, column, number, settings
from foldwise.common.errors import FoldwiseError, unknown
from foldwise.inference.interval import Interval
from foldwise.studies.assess.result import Assessment


@dataclass(frozen=True)
class Difference:
    """The score of `a` minus that of `b`.

    `interval` and `p_value` allow alike for the other pairs, by Holm's method. Pairs with the
    baseline are counted apart from the rest. `p_value` is NaN where there is no interval.
    `is_negligible` says that even the interval's far end is too small to matter.
    """

    a: str
    b: str
    difference: float
    interval: Interval | None
    p_value: float
    is_negligible: bool = False

    @property
    def leaves_out_zero(self) -> bool:
        """Whether the interval shows that the scores differ."""
        return self.interval is not None and not self.interval.low <= 0 <= self.interval.high

    def reversed(self) -> "Difference":
        """Return the score of `b` minus that of `a`."""
        span = self.interval and replace(
            self.interval, low=-self.interval.high, high=-self.interval.low
        )
        return replace(self, a=self.b, b=self.a, difference=0.0 - self.difference, interval=span)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(ByMetric):
    """Models on the same splits. `best` scored best, and the data can't tell the `tied` from it.

    The model without predictors is among the `assessments`, under the name in `baseline`.
    `ranking` lists all the names, best first.
    """

    metric: str
    n: int
    design: str
    assessments: dict[str, Assessment]
    baseline: str
    ranking: list[str]
    best: str
    tied: list[str]
    differences: list[Difference]
    verdict: str
    notes: tuple[str, ...]
    others: Mapping[str, "Comparison"] = field(default_factory=dict)

    view = "comparison"

    @property
    def across_the_ideal(self) -> list[str]:
        """The `tied` whose score differs from the best, but may miss the ideal by no more."""
        return [name for name in self.tied if self.between(name, self.best).leaves_out_zero]

    @property
    def allowance(self) -> str:
        """Say which tests the intervals and p-values allow for, if there are several."""
        count = len(self.assessments) - 1
        pairs = f"all {comb(count, 2)} pairs of models, and separately for " if count > 2 else ""
        words = f"Intervals and p-values allow for {pairs}the {count} tests against the baseline."
        return words if count > 1 else ""

    def between(self, a: str, b: str) -> Difference:
        """Return the score of `a` minus that of `b`."""
        for name in (a, b):
            if name not in self.assessments:
                raise unknown("compared model", name, self.assessments)
        for each in self.differences:
            if {each.a, each.b} == {a, b}:
                return each if each.a == a else each.reversed()
        raise FoldwiseError(f"{a!r} was given twice; name two different models.")

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each pair of models."""
        return pd.DataFrame(
            {
                "a": each.a,
                "b": each.b,
                "score_a": self.assessments[each.a].score,
                "score_b": self.assessments[each.b].score,
                "difference": each.difference,
                "low": each.interval.low if each.interval else np.nan,
                "high": each.interval.high if each.interval else np.nan,
                "p_value": each.p_value,
            }
            for each in self.differences
        )

    def summary(self) -> Summary:
        behind = [self.between(name, self.best) for name in self.ranking[1:]]
        cells = {"model": list(map(str, self.ranking))}
        for result in self.each_metric():
            cells[result.metric] = column([result.assessments[n].score for n in self.ranking])
        digits = 4 if any(abs(each.difference) >= 500 for each in behind) else 3
        what = f"{self.metric} minus best" if self.others else "minus best"
        cells[what] = ["", *(number(each.difference, digits) for each in behind)]
        parts: list[str | TextTable] = [self.verdict]
        if interval := next((each.interval for each in behind if each.interval), None):
            spans = (each.interval.span(digits) if each.interval else "n/a" for each in behind)
            cells[interval.title] = ["", *spans]
            cells["adjusted p"] = ["", *(p_words(each.p_value) for each in behind)]
            flatters = "The best score was picked from several, so it flatters a little."
            parts.append(f"{self.allowance} {flatters}".strip())
        parts += [
            f"On all rows, {name!r} chose {settings(each.tuning.params)}."
            for name, each in self.assessments.items()
            if each.tuning
        ]
        return [
            f"Compared by {self.design}, on {self.n:,} rows",
            TextTable(list(cells), list(zip(*cells.values(), strict=True))),
            *parts,
        ]


def p_words(p_value: float) -> str:
    """Format a p-value."""
    return "n/a" if np.isnan(p_value) else "<0.001" if p_value < 0.001 else f"{p_value:.3f}"
