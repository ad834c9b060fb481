"""The sites at which a model is clearly of no use, whatever the means say."""

from collections.abc import Callable

import numpy as np

from foldwise.metrics import Metric
from foldwise.studies.audit.by_site import BySite
from foldwise.studies.audit.sites import LEAST_UNITS
from foldwise.studies.audit.verdict import NEGLIGIBLE

CHANCE_AUC = 0.5


def without_gain(metric: Metric, gains: BySite, headroom: BySite, level: float) -> np.ndarray:
    """Mark the sites whose gain over the baseline is at most negligible."""
    limits = NEGLIGIBLE[metric.gains_in_step] * np.nan_to_num(headroom.scores)
    limits[headroom.scores <= 0] = np.nan  # a constant can be perfect, as by sensitivity
    return _clearly_below(gains, limits, level, lambda site, at: gains.at(site).bounds(at)[1])


def without_discrimination(
    figures: BySite, chance: float, level: float, most: Callable[[int, float], float]
) -> np.ndarray:
    """Mark the sites whose AUC or correlation is at most negligibly better than `chance`."""
    return _clearly_below(figures, chance + NEGLIGIBLE[True] * (1 - chance), level, most)


def _clearly_below(
    figures: BySite, limits: float | np.ndarray, level: float, most: Callable[[int, float], float]
) -> np.ndarray:
    """`most(site, level)` is an upper end. Its level allows for the number of sites."""
    is_judged = figures.is_defined & (figures.sites.unit_counts >= LEAST_UNITS)
    strict = 1 - (1 - level) / max(is_judged.sum(), 1)
    ends = np.full(len(is_judged), np.inf)
    for site in np.flatnonzero(is_judged & (figures.scores <= limits)).tolist():
        ends[site] = most(site, level)
        if ends[site] <= np.broadcast_to(limits, ends.shape)[site]:
            ends[site] = most(site, strict)
    return ends <= limits
