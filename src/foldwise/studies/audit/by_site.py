"""Scores by site that carry each unit's influence, so that their sums have a paired variance."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import norm

from foldwise.inference.intervals.evidence import MOST_INFLATION
from foldwise.inference.intervals.log_t import t_quantile
from foldwise.metrics import Metric
from foldwise.metrics.arithmetic import rows_by_label
from foldwise.studies.audit.measuring import influence_at, scores_of
from foldwise.studies.audit.predicting import Predicted
from foldwise.studies.audit.sites import Sites


class Mean(NamedTuple):
    """An average over sites, with its standard error and the units' shares of that."""

    value: float
    error: float
    deviations: np.ndarray

    def reach(self, level: float) -> float:
        """Return the half-width of the interval."""
        if not self.error > 0:
            return self.error
        return t_quantile(self.deviations, level) * self.error

    def bounds(self, level: float) -> tuple[float, float]:
        """Return the ends of the interval."""
        reach = self.reach(level)
        return self.value - reach, self.value + reach


@dataclass(frozen=True, eq=False)
class BySite:
    """A score for each site, NaN where there is none, and each unit's influence on its site's."""

    sites: Sites
    scores: np.ndarray
    influence: np.ndarray

    @classmethod
    def empty(cls, sites: Sites) -> "BySite":
        """Return no scores, to be filled in."""
        return cls(sites, np.full(len(sites), np.nan), np.zeros(len(sites.of_units)))

    @classmethod
    def of(cls, sites: Sites, metric: Metric, tested: Predicted, varies: bool = True) -> "BySite":
        """Score each site's rows. Without `varies`, the influence is left at zero."""
        found, incomplete = cls.empty(sites), set(sites.codes[tested.missed].tolist())
        if tested.predictions is None:
            return found
        for part in rows_by_label(sites.codes[tested.rows]):
            here = tested.taken(part).held_out(sites.data)
            if (site := sites.codes[here.rows[0]]) in incomplete:
                continue
            found.scores[site] = scores_of(metric, here)[0]
            if varies and np.isfinite(found.scores[site]):
                units, deviations = influence_at(sites, metric, here)
                found.influence[units] = deviations
        return found

    def __sub__(self, other: "BySite") -> "BySite":
        return BySite(self.sites, self.scores - other.scores, self.influence - other.influence)

    def __mul__(self, factor: float) -> "BySite":
        return BySite(self.sites, self.scores * factor, self.influence * factor)

    def merit(self, metric: Metric) -> "BySite":
        """Map to a scale on which higher is better."""
        if isinstance(metric.best, str):
            return self * (1 if metric.best == "high" else -1)
        side = np.sign(metric.best - np.nan_to_num(self.scores))[self.sites.of_units]
        return BySite(self.sites, -metric.badness(self.scores), self.influence * side)

    def only(self, kept: np.ndarray) -> "BySite":
        """Drop the scores of all sites but those at the positions `kept`."""
        scores = np.full(len(self.scores), np.nan)
        scores[kept] = self.scores[kept]
        return BySite(self.sites, scores, self.influence)

    def unbounded_at(self, marked: np.ndarray) -> "BySite":
        """Drop the standard errors of the marked sites."""
        influence = np.where(marked[self.sites.of_units], np.nan, self.influence)
        return BySite(self.sites, self.scores, influence)

    @property
    def is_defined(self) -> np.ndarray:
        """Whether each site has a score."""
        return np.isfinite(self.scores)

    @cached_property
    def errors(self) -> np.ndarray:
        """The standard error of each site's score, by a model that never saw that site."""
        each = (self.influence[units] for units in self.sites.units_at)
        return np.array([norm(deviations, check_finite=False) for deviations in each])

    def mean(self, weights: np.ndarray) -> Mean:
        """Average the sites, leaving out those without weight.

        A row is tested by one fit and trains others, which can double the variance.
        """
        counted = weights > 0
        if not (counted.any() and self.is_defined[counted].all()):
            return Mean(np.nan, np.nan, np.zeros(0))
        shares = (weights / weights.sum())[self.sites.of_units]
        deviations = (self.influence * shares)[shares > 0]
        error = np.sqrt(MOST_INFLATION) * norm(deviations, check_finite=False)
        value = self.scores[counted] @ weights[counted] / weights.sum()
        return Mean(float(value), float(error), deviations)

    def at(self, site: int) -> Mean:
        """Return one site's score, by a model that never saw that site."""
        if np.isnan(score := float(self.scores[site])):
            return Mean(np.nan, np.nan, np.zeros(0))
        return Mean(score, float(self.errors[site]), self.influence[self.sites.units_at[site]])
