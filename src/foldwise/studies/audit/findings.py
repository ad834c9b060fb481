"""Reads the runs of an audit as scenarios, gaps, sites and a verdict, for one metric."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from foldwise.calls.options import Options
from foldwise.common import notes
from foldwise.inference.interval import Interval
from foldwise.inference.intervals.choose import interval_of
from foldwise.inference.intervals.new_site import new_site_range
from foldwise.inference.tested import Tested
from foldwise.metrics import BUILT_IN, HeldOut, Metric
from foldwise.studies.audit.by_site import BySite, Mean
from foldwise.studies.audit.calibration import SiteCalibration
from foldwise.studies.audit.predicting import Predicted
from foldwise.studies.audit.records import Control, Estimate, Gap, Scenario, Site
from foldwise.studies.audit.scenarios import CONTROL, SCENARIOS, Runs
from foldwise.studies.audit.sites import Sites
from foldwise.studies.audit.verdict import Contrasts

DECIDING = ("within_site", "leave_site_out")
RULE = "site-means"


@dataclass(frozen=True, eq=False)
class Findings:
    """The figures of one of the metrics that the runs were scored by."""

    sites: Sites
    runs: Runs
    baseline_runs: Runs
    metric: Metric
    options: Options

    @cached_property
    def model(self) -> dict[str, BySite]:
        """The model's scores, by scenario."""
        return self.runs.scored(self.sites, self.metric, (*SCENARIOS, CONTROL))

    @cached_property
    def baseline(self) -> dict[str, BySite]:
        """The baseline's scores, by scenario."""
        return self.baseline_runs.scored(self.sites, self.metric, DECIDING)

    @cached_property
    def counted(self) -> np.ndarray:
        """The sites that every mean is taken over, so that the scenarios compare like with like."""
        counted = self.model["leave_site_out"].is_defined
        is_trainable = np.isin(np.arange(len(self.sites)), self.sites.trainable)
        for defined in (is_trainable, *(self.model[name].is_defined for name in SCENARIOS[::-1])):
            if (counted & defined).any():  # else that scenario has no mean, and the others go on
                counted = counted & defined
        return counted

    def scenario(self, name: str) -> Scenario:
        """Average one scenario over the sites."""
        mean = self.model[name].mean(self.counted)
        target = f"the mean {self.metric.name} over these sites in the {name} scenario"
        interval = self._interval(self._on_scale(mean), target)
        return Scenario(mean.value, interval, self.baseline[name].mean(self.counted).value)

    def gap(self, better: str, worse: str) -> Gap:
        """Take the paired difference of two scenarios, positive where the first is better."""
        first, second = (self.model[name].merit(self.metric) for name in (better, worse))
        return self.difference((first - second).mean(self.counted), f"{better} over {worse}")

    def difference(self, mean: Mean, of: str) -> Gap:
        """Give a paired mean its interval."""
        target = f"the mean advantage in {self.metric.name} of {of}, at these sites"
        return Gap(mean.value, self._interval(mean.bounds(self.options.level), target))

    def control(self) -> Control:
        """Split the loss from pooled to site-to-site into its two causes."""
        gaps = self.gap("pooled", CONTROL), self.gap(CONTROL, "site_to_site")
        found = self.scenario(CONTROL)
        return Control(found.score, found.interval, found.baseline, *gaps)

    def contrasts(self, material: float) -> Contrasts:
        """Gather what the verdict rests on."""
        data, rows = self.sites.data, np.arange(self.sites.data.n)
        certain = data.outcome.from_means(data.outcome.statistics(data.y)[None])
        flawless = Predicted(
            rows,
            0 * rows,
            data.outcome.predictions(lambda _: certain, [self.metric.needs]),
            rows[:0],
        )
        perfect = BySite.of(self.sites, self.metric, flawless, varies=False)
        return Contrasts.of(self.metric, self.model, self.baseline, perfect, self.counted, material)

    def transfer(self) -> pd.DataFrame:
        """Lay out training site by test site, with cross-validation on the diagonal."""
        scores = self.runs.transfer.matrices[self.metric.name].scores.copy()
        np.fill_diagonal(scores, self.model["within_site"].scores)
        labels = self.sites.labels
        return pd.DataFrame(
            scores, pd.Index(labels, name="trained at"), pd.Index(labels, name="tested at")
        )

    def new_site(self) -> Interval | None:
        """Return the range for one more site."""
        if self.options.interval is None:
            return None
        scores, sizes = self.model["leave_site_out"].scores, self.sites.sizes
        kept = self.counted
        return new_site_range(self.metric, scores[kept], sizes[kept], self.options.level)

    def site_records(self, calibration: SiteCalibration) -> list[Site]:
        """Describe each site left out, and note what is missing."""
        left_out = self.runs.tested["leave_site_out"].in_row_order()
        records = [
            self._site(site, left_out.at(rows), calibration)
            for site, rows in enumerate(self.sites.rows)
        ]
        for remark in dict.fromkeys(each.remark for each in records if each.remark):
            alike = [site for site, each in enumerate(records) if each.remark == remark]
            notes.note(
                f"{'Site' if len(alike) == 1 else 'Sites'} {self.sites.named(alike)}: {remark}."
            )
        return records

    def _site(self, site: int, tested: Predicted, calibration: SiteCalibration) -> Site:
        sites, rows, event = self.sites, self.sites.rows[site], calibration.event
        score = float(self.model["leave_site_out"].scores[site])
        return Site(
            site=sites.labels[site],
            n=len(rows),
            events=None if event is None else int((sites.data.y[rows] == event).sum()),
            score=score,
            interval=None if np.isnan(score) else self._site_interval(tested, self.metric),
            baseline=float(self.baseline["leave_site_out"].scores[site]),
            own_mean=float(self.baseline["in_sample"].scores[site]),
            within_site=float(self.model["within_site"].scores[site]),
            discrimination=self._discrimination(calibration.discrimination.at(site), tested),
            calibration_intercept=self._estimate(
                calibration.intercepts.at(site), "calibration intercept"
            ),
            calibration_slope=self._estimate(calibration.slopes.at(site), "calibration slope"),
            calibration_curve=calibration.curves[site],
            averaged=bool(self.counted[site]),
            remark=self._remark(site, calibration),
        )

    def _remark(self, site: int, calibration: SiteCalibration) -> str | None:
        left_out = "" if self.counted[site] else ", so left out of the means over sites"
        if obstacle := self.sites.obstacles[site]:
            return f"{obstacle}; no model or calibration can be estimated there{left_out}"
        if absent := [name for name in SCENARIOS if not self.model[name].is_defined[site]]:
            return f"no {self.metric.name} in {', '.join(absent)}{left_out}"
        if calibration.intercepts.is_defined[site] and not calibration.slopes.is_defined[site]:
            cause = "" if calibration.event is None else " or separate the classes completely"
            return f"no calibration slope, because the predictions there are all equal{cause}"
        return None

    def _discrimination(self, found: Mean, tested: Predicted) -> Estimate:
        if "ranking" not in (tested.predictions or ()) or np.isnan(found.value):
            return self._estimate(found, "correlation", limit=1)
        return Estimate(found.value, self._site_interval(tested, BUILT_IN["auc"]))

    def _site_interval(self, tested: Predicted, metric: Metric) -> Interval | None:
        if tested.predictions is None or self.options.interval is None:
            return None
        fixed = Tested(metric, HeldOut.of(self.sites.data, tested.rows, tested.predictions))
        rule = "jackknife" if metric.rule is None else "auto"
        target = f"the {metric.name} at this site of the model trained on the others"
        with notes.collecting():  # the site's remark says what is missing, with its name
            return interval_of(fixed, self.options.level, rule, target)

    def _estimate(self, mean: Mean, name: str, limit: float = np.inf) -> Estimate:
        target = f"the {name} at this site of the model trained on the others"
        ends = np.clip(mean.bounds(self.options.level), -limit, limit) if mean.error else [np.nan]
        return Estimate(mean.value, self._interval(ends, target, "delta"))

    def _on_scale(self, mean: Mean) -> np.ndarray:
        """Bound a mean score on the scale that keeps it within the metric's limits."""
        metric, scale = self.metric, self.metric.scale
        value, reach = metric.value_of(mean.value), mean.reach(self.options.level)
        if not scale.holds(value):
            return np.array([mean.value - reach, mean.value + reach])
        reach *= scale.slope(value) / abs(metric.slope(value))
        return metric.score_of(np.array(scale.around(value, reach)))

    def _interval(self, ends: ArrayLike, target: str, rule: str = RULE) -> Interval | None:
        if self.options.interval is None or not np.isfinite(ends).all():
            return None
        return Interval(float(np.min(ends)), float(np.max(ends)), self.options.level, rule, target)
