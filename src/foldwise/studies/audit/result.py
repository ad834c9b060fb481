"""The answer to "does it hold at another site?"."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from foldwise.calls.by_metric import ByMetric
from foldwise.common.display import Summary
from foldwise.common.errors import unknown
from foldwise.common.result import Result
from foldwise.inference.interval import Interval
from foldwise.studies.audit import printing
from foldwise.studies.audit.conclusion import headline_of
from foldwise.studies.audit.differences import Differences
from foldwise.studies.audit.records import (
    Control,
    ErrorRatio,
    Gain,
    Gap,
    PooledMean,
    Scenario,
    Site,
)

_SUMMARIES = {
    "scenarios": printing.scenarios,
    "sites": printing.sites,
    "forest": printing.forest,
    "transfer": printing.transfer,
    "calibration": printing.calibration,
    "differences": printing.differences,
}


@dataclass(frozen=True, eq=False, repr=False)
class Audit(ByMetric):
    """A `verdict` with its `conclusion` in words, and the figures behind it. See docs/audit.md."""

    metric: str
    n: int
    verdict: str
    calibration: str | None  # the verdict on the probabilities; None for regression
    conclusion: str
    error_ratio: ErrorRatio
    useless_sites: list[Any]
    random_effects: Mapping[str, PooledMean]
    scenarios: Mapping[str, Scenario]
    gaps: Mapping[str, Gap]  # overfitting and transfer
    gains: Mapping[str, Gain]  # over the baseline, for within_site and leave_site_out
    material_loss: float
    control: Control
    sites: list[Site]
    transfer: pd.DataFrame
    new_site: Interval | None
    differences: Differences
    event: Any  # the class that `events` and the calibration are about
    horizon: float | None  # for a time to an event, when it counts
    best: str | float | None  # which way the metric is better
    notes: tuple[str, ...]
    others: Mapping[str, "Audit"] = field(default_factory=dict)

    view = "audit.overview"

    @property
    def headline(self) -> str:
        """The conclusion in brief."""
        return headline_of(self)

    @property
    def parts(self) -> tuple[str, ...]:
        """The names that `part` takes."""
        return tuple(_SUMMARIES)

    @property
    def event_words(self) -> str:
        """Name what the probabilities are of."""
        by_time = self.horizon is not None
        return f"the event by time {self.horizon:g}" if by_time else f"class {self.event!r}"

    @property
    def ranking(self) -> str:
        """Name the measure of each site's `discrimination`."""
        if self.calibration is None:
            return "correlation"
        return "concordance" if self.metric == "concordance" and self.event is None else "auc"

    def part(self, name: str) -> "Section":
        """Return one table of the audit, to print or plot alone."""
        if name not in self.parts:
            raise unknown("part of an audit", name, self.parts)
        return Section(self, name)

    def plot(self, ax: Any = None, part: str | None = None) -> Any:
        """Draw all the parts together, or one `part`; on given axes, by default the scenarios."""
        if ax is None and part is None:
            return super().plot()
        return self.part(part or "scenarios").plot(ax)

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each metric and scenario."""
        return pd.DataFrame(
            {
                "metric": each.metric,
                "scenario": name,
                "score": scenario.score,
                "low": scenario.interval.low if scenario.interval else np.nan,
                "high": scenario.interval.high if scenario.interval else np.nan,
                "baseline": scenario.baseline,
            }
            for each in self.each_metric()
            for name, scenario in each.scenarios.items()
        )

    def summary(self) -> Summary:
        calibration = "" if self.calibration is None else f"; calibration: {self.calibration}"
        return [
            f"Audit of {len(self.sites):,} sites, {self.n:,} rows. "
            f"Verdict by {self.metric}: {self.verdict}{calibration}",
            *self.conclusion.splitlines(),
            *printing.scenarios(self),
            *printing.sites(self),
            *printing.calibration(self),
            *printing.forest(self),
            *printing.differences(self),
        ]


@dataclass(frozen=True, eq=False, repr=False)
class Section(Result):
    """One table of an audit, with its plot."""

    audit: Audit
    name: str

    @property
    def view(self) -> str:  # type: ignore[override]
        """The module that draws this part."""
        return f"audit.{self.name}"

    def summary(self) -> Summary:
        return _SUMMARIES[self.name](self.audit)
