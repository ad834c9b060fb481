"""Describes each site left out."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from foldwise.common import notes
from foldwise.inference.interval import Interval
from foldwise.inference.intervals.choose import interval_of
from foldwise.inference.tested import Tested
from foldwise.metrics import BUILT_IN, HeldOut, Metric
from foldwise.studies.audit.by_site import BySite
from foldwise.studies.audit.calibration import SiteCalibration
from foldwise.studies.audit.findings import Findings
from foldwise.studies.audit.pooling import Pooling, pooling_of
from foldwise.studies.audit.predicting import Predicted
from foldwise.studies.audit.records import Estimate, Gap, Site
from foldwise.studies.audit.scenarios import SCENARIOS
from foldwise.studies.audit.useless import CHANCE_AUC, without_discrimination, without_gain

OBSERVED_EXPECTED = BUILT_IN["observed_expected"]


@dataclass(frozen=True, eq=False)
class LeftOut:
    """The sites as predicted from all the others, by one metric and by their calibration."""

    found: Findings
    calibration: SiteCalibration
    _intervals: dict[tuple[int, str, float], Interval | None] = field(default_factory=dict)

    @cached_property
    def pooled(self) -> Mapping[str, Pooling]:
        """The random-effects means: of the AUC or else the metric, the slope, and the level."""
        found, calibration = self.found, self.calibration
        first = (
            (self._ranking, calibration.discrimination)
            if self._ranks
            else (found.metric, found.model["leave_site_out"])
        )
        last = (
            (OBSERVED_EXPECTED, calibration.observed_expected)
            if calibration.observed_expected.is_defined.any()
            else (BUILT_IN["calibration_intercept"], calibration.intercepts)
        )
        level = None if found.options.interval is None else found.options.level
        each = (first, (BUILT_IN["calibration_slope"], calibration.slopes), last)
        pooled = {metric.name: pooling_of(metric, figures, level) for metric, figures in each}
        return {name: pooling for name, pooling in pooled.items() if pooling is not None}

    def records(self) -> list[Site]:
        """Describe each site, and note what is missing."""
        records = [self._site(site) for site in range(len(self.found.sites))]
        for remark in dict.fromkeys(each.remark for each in records if each.remark):
            alike = [site for site, each in enumerate(records) if each.remark == remark]
            named = self.found.sites.named(alike)
            notes.note(f"{'Site' if len(alike) == 1 else 'Sites'} {named}: {remark}.")
        return records

    @cached_property
    def _tested(self) -> Predicted:
        return self.found.runs.tested["leave_site_out"].in_row_order()

    @property
    def _ranking(self) -> Metric:
        return BUILT_IN[self.calibration.ranking]

    @property
    def _ranks(self) -> bool:
        return self._ranking.needs in (self._tested.predictions or ())

    @cached_property
    def _gains(self) -> BySite:
        return self.found.model["leave_site_out"].merit(self.found.metric) - self._floor

    @cached_property
    def _floor(self) -> BySite:
        return self.found.baseline["leave_site_out"].merit(self.found.metric)

    @cached_property
    def _useless(self) -> list[str | None]:
        found, figures = self.found, self.calibration.discrimination

        def most(site: int, level: float) -> float:
            if not self._ranks:
                return figures.at(site).bounds(level)[1]
            interval = self._site_interval(site, self._ranking, level)
            return np.inf if interval is None else interval.high

        level, metric = found.options.level, found.metric
        is_blind = without_discrimination(figures, CHANCE_AUC if self._ranks else 0, level, most)
        is_idle = np.zeros_like(is_blind)
        if not metric.counts_pairs:  # whose gain is its discrimination again
            is_idle = without_gain(metric, self._gains, found.perfect - self._floor, level)
        return [
            "discrimination" if blind else "gain" if idle else None
            for blind, idle in zip(is_blind, is_idle, strict=True)
        ]

    def _site(self, site: int) -> Site:
        found, calibration, sites = self.found, self.calibration, self.found.sites
        rows, event = sites.rows[site], calibration.event
        scored = self._scored(site, found.metric, found.model["leave_site_out"])
        if self._ranks:
            discrimination = self._scored(site, self._ranking, calibration.discrimination)
        else:
            discrimination = self._estimate(site, calibration.discrimination, "correlation", 1)
        gain = self._estimate(site, self._gains, f"gain in {found.metric.name} over the baseline")
        return Site(
            site=sites.labels[site],
            n=len(rows),
            units=int(sites.unit_counts[site]),
            events=None if event is None else int((sites.data.scored.y[rows] == event).sum()),
            score=scored.score,
            interval=scored.interval,
            baseline=float(found.baseline["leave_site_out"].scores[site]),
            own_mean=float(found.baseline["in_sample"].scores[site]),
            within_site=float(found.model["within_site"].scores[site]),
            gain=Gap(gain.score, gain.interval),
            useless=self._useless[site],
            discrimination=discrimination,
            calibration_intercept=self._estimate(
                site, calibration.intercepts, "calibration intercept"
            ),
            calibration_slope=self._estimate(site, calibration.slopes, "calibration slope"),
            observed_expected=self._observed_expected(site),
            calibration_curve=calibration.curves[site],
            averaged=bool(found.counted[site]),
            weight=float(found.weights[site]),
            effects={
                name: each.effects[site]
                for name, each in self.pooled.items()
                if site in each.effects
            },
            remark=self._remark(site),
        )

    def _remark(self, site: int) -> str | None:
        found, calibration = self.found, self.calibration
        left_out = "" if found.counted[site] else ", so left out of the means over sites"
        if obstacle := found.sites.obstacles[site]:
            return f"{obstacle}; no model or calibration can be estimated there{left_out}"
        if absent := [n for n in SCENARIOS if np.isnan(found.model[n].scores[site])]:
            return f"no {found.metric.name} in {', '.join(absent)}{left_out}"
        if np.isnan(calibration.intercepts.scores[site]):
            return None
        if np.isnan(calibration.slopes.scores[site]):
            cause = "" if calibration.event is None else " or separate the classes completely"
            return f"no calibration slope, because the predictions there are all equal{cause}"
        if np.isnan(calibration.slopes.errors[site]):
            return (
                "the calibration slope has no interval, because probabilities of exactly 0 or 1 "
                "have infinite log odds"
            )
        return None

    def _scored(self, site: int, metric: Metric, figures: BySite) -> Estimate:
        score, options = float(figures.scores[site]), self.found.options
        if np.isnan(score) or options.interval is None:
            return Estimate(score, None)
        return Estimate(score, self._site_interval(site, metric, options.level))

    def _site_interval(self, site: int, metric: Metric, level: float) -> Interval | None:
        if (key := (site, metric.name, level)) in self._intervals:
            return self._intervals[key]
        tested = self._tested.at(self.found.sites.rows[site])
        assert tested.predictions is not None
        fixed = Tested(metric, HeldOut.of(self.found.sites.data, tested.rows, tested.predictions))
        rule = "jackknife" if metric.rule is None else "auto"
        with notes.collecting():  # the site's remark says what is missing, with its name
            self._intervals[key] = interval_of(fixed, level, rule, _target(metric.name))
        return self._intervals[key]

    def _estimate(self, site: int, figures: BySite, name: str, limit: float = np.inf) -> Estimate:
        mean = figures.at(site)
        low, high = mean.bounds(self.found.options.level) if mean.error > 0 else (np.nan, np.nan)
        ends = max(low, -limit), min(high, limit)
        return Estimate(mean.value, self.found.interval(ends, _target(name), "delta"))

    def _observed_expected(self, site: int) -> Estimate:
        mean = self.calibration.observed_expected.at(site)
        if not (mean.value > 0 and mean.error > 0):
            return Estimate(mean.value, None)
        ends = self.found.on_scale(mean, OBSERVED_EXPECTED)
        return Estimate(
            mean.value, self.found.interval(ends, _target("observed over expected"), "delta")
        )


def _target(name: str) -> str:
    return f"the {name} at this site of the model trained on the others"
