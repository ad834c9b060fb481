"""Reads the runs of an audit as scenarios, gaps and what the verdict rests on, for one metric."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from foldwise.calls.options import Options
from foldwise.inference.interval import Interval
from foldwise.inference.intervals.new_site import new_site_range
from foldwise.metrics import Metric
from foldwise.metrics.scale import LOG
from foldwise.studies.audit.by_site import BySite, Mean
from foldwise.studies.audit.predicting import Predicted
from foldwise.studies.audit.records import Control, ErrorRatio, Gain, Gap, Scenario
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

    @cached_property
    def weights(self) -> np.ndarray:
        """Each site's share in the verdict's means."""
        return self.sites.weights(self.metric, self.counted)

    @cached_property
    def perfect(self) -> BySite:
        """The merit of predictions that are all right; NaN if the metric has none for them."""
        if not isinstance(self.metric.best, str) or self.metric.perfect is not None:
            best = self.metric.best if self.metric.perfect is None else self.metric.perfect
            scores = np.full(len(self.sites), best, float)
            return replace(BySite.empty(self.sites), scores=scores).merit(self.metric)
        data, rows = self.sites.data.scored, np.arange(self.sites.data.n)
        certain = data.outcome.from_means(data.outcome.statistics(data.y)[None])
        predictions = data.outcome.predictions(lambda _: certain, [self.metric.needs])
        flawless = Predicted(rows, 0 * rows, predictions, rows[:0])
        return BySite.of(self.sites, self.metric, flawless, varies=False).merit(self.metric)

    def scenario(self, name: str) -> Scenario:
        """Average one scenario over the sites."""
        mean = self.model[name].mean(self.counted)
        target = f"the mean {self.metric.name} over these sites in the {name} scenario"
        interval = self.interval(self.on_scale(mean, self.metric), target)
        return Scenario(mean.value, interval, self.baseline[name].mean(self.counted).value)

    def gap(self, better: str, worse: str) -> Gap:
        """Take the paired difference of two scenarios, positive where the first is better."""
        first, second = (self.model[name].merit(self.metric) for name in (better, worse))
        return self.difference((first - second).mean(self.counted), f"{better} over {worse}")

    def difference(self, mean: Mean, of: str) -> Gap:
        """Give a paired mean its interval."""
        target = f"the mean advantage in {self.metric.name} of {of}, at these sites"
        return Gap(mean.value, self.interval(mean.bounds(self.options.level), target))

    def control(self) -> Control:
        """Split the loss from pooled to site-to-site into its two causes."""
        gaps = self.gap("pooled", CONTROL), self.gap(CONTROL, "site_to_site")
        found = self.scenario(CONTROL)
        return Control(found.score, found.interval, found.baseline, *gaps)

    def contrasts(self, material: float) -> Contrasts:
        """Gather what the verdict rests on."""
        return Contrasts.of(
            self.metric, self.model, self.baseline, self.perfect, self.weights, material
        )

    def gain(self, name: str, mean: Mean) -> Gain:
        """Set one of the verdict's gains beside the two scores that it lies between."""
        gap = self.difference(mean, f"{name} over its baseline")
        scores = (each[name].mean(self.weights).value for each in (self.model, self.baseline))
        return Gain(gap.difference, gap.interval, *scores)

    def error_ratio(self, contrasts: Contrasts) -> ErrorRatio:
        """Give the verdict's ratio its interval."""
        mean, level = contrasts.log_ratio, self.options.level
        ratio, *ends = LOG.back(np.array([mean.value, *mean.bounds(level)])).tolist()
        target = f"the error in {self.metric.name} at these sites left out, over that within them"
        at_most = contrasts.at_most(level)[1]
        return ErrorRatio(ratio, self.interval(ends, target), at_most, contrasts.material_ratio)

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

    def on_scale(self, mean: Mean, metric: Metric) -> list[float]:
        """Bound a mean score on the scale that keeps it within the metric's limits."""
        scale = metric.scale
        value, reach = metric.value_of(mean.value), mean.reach(self.options.level)
        if not scale.holds(value):
            return [mean.value - reach, mean.value + reach]
        reach *= scale.slope(value) / abs(metric.slope(value))
        return [metric.score_of(each) for each in scale.around(value, reach)]

    def interval(self, ends: Sequence[float], target: str, rule: str = RULE) -> Interval | None:
        """Make an interval, if one is wanted and its ends are known."""
        if self.options.interval is None or not all(map(math.isfinite, ends)):
            return None
        return Interval(float(min(ends)), float(max(ends)), self.options.level, rule, target)
