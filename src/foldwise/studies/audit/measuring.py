"""A metric on one site's rows, and how far each unit there moves it."""

import numpy as np

from foldwise.inference.intervals.jackknife import PARTS
from foldwise.metrics import HeldOut, Metric
from foldwise.studies.audit.sites import Sites


def scores_of(metric: Metric, held_out: HeldOut) -> np.ndarray:
    """Score each candidate; NaN where the metric is undefined on these rows."""
    scores = metric.defined(held_out.truth, held_out.predictions, held_out.splits)
    return np.where(np.isfinite(scores), scores, np.nan)


def influence_at(sites: Sites, metric: Metric, held_out: HeldOut) -> tuple[np.ndarray, np.ndarray]:
    """Return units of one site, and deviations whose squares add up to its score's variance."""
    if metric.rule is None:
        return _by_jackknife(sites, metric, held_out)
    units, positions = np.unique_inverse(sites.units[held_out.rows])
    found = metric.influence(held_out, positions)
    units = units[np.bincount(positions, metric.counted(held_out.truth)) > 0]
    # A unit that holds a whole term, such as the only event, shows no spread: take it to be wide.
    deviations = np.nan_to_num(found.deviations, nan=np.nan if metric.power else 0.5)
    return units, deviations * metric.slope(found.value)


def _by_jackknife(sites: Sites, metric: Metric, held_out: HeldOut) -> tuple[np.ndarray, np.ndarray]:
    """Leave out parts of the site. Each is booked to one unit, the same in every scenario."""
    everyone = np.unique(sites.units[sites.rows[sites.codes[held_out.rows[0]]]])
    turns = np.random.default_rng(0).permutation(len(everyone))
    parts = turns[np.searchsorted(everyone, sites.units[held_out.rows])] % PARTS
    present = np.unique(parts)
    units = everyone[np.argsort(turns)[present]]
    if len(present) < 2:
        return units, np.array([np.nan])
    without = metric.without_each(held_out, parts)[:, 0]
    return units, (without.mean() - without) * np.sqrt(1 - 1 / len(present))
