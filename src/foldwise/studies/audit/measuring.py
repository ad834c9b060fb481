"""A metric on one site's rows, and how far each unit there pulls it."""

import numpy as np

from foldwise.inference.influence import influence_of
from foldwise.inference.jackknife import PARTS
from foldwise.metrics import MeanLoss, Metric, Predictions, Truth
from foldwise.metrics.losses import RootMeanLoss
from foldwise.metrics.metric import BuiltIn
from foldwise.studies.audit.sites import Sites


def scores_of(
    metric: Metric, truth: Truth, predicted: Predictions, splits: np.ndarray
) -> np.ndarray:
    """Score each candidate; NaN where the metric is undefined on these rows."""
    try:
        scores = metric.pooled(truth, predicted, splits)
    except (ValueError, ZeroDivisionError):  # a user's metric on a site of one class
        return np.full(len(predicted.point), np.nan)
    return np.where(np.isfinite(scores), scores, np.nan)


def influence_at(
    sites: Sites, metric: Metric, rows: np.ndarray, predicted: Predictions, splits: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return units of one site and their pulls on its score, whose squares add to its variance."""
    truth = Truth.of(sites.data, rows)
    if not isinstance(metric, BuiltIn):
        return _by_jackknife(sites, metric, rows, truth, predicted, splits)
    units, positions = np.unique_inverse(sites.units[rows])
    found = influence_of(metric, truth, predicted, splits, positions)
    units = units[np.bincount(positions, truth.weights) > 0]
    # A unit that holds a whole term, such as the only event, shows no spread: take it to be wide.
    pulls = np.nan_to_num(found.deviations, nan=np.nan if metric.needs == "value" else 0.5)
    if isinstance(metric, RootMeanLoss):
        return units, pulls / (2 * np.sqrt(found.value) or 1)
    return units, -pulls if isinstance(metric, MeanLoss) and metric.best == "high" else pulls


def _by_jackknife(
    sites: Sites,
    metric: Metric,
    rows: np.ndarray,
    truth: Truth,
    predicted: Predictions,
    splits: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Leave out parts of the site. Each is booked to one unit, the same in every scenario."""
    everyone = np.unique(sites.units[sites.rows[sites.codes[rows[0]]]])
    turns = np.random.default_rng(0).permutation(len(everyone))
    parts = turns[np.searchsorted(everyone, sites.units[rows])] % PARTS
    present = np.unique(parts)
    units = everyone[np.argsort(turns)[present]]
    if len(present) < 2:
        return units, np.array([np.nan])
    without = np.concatenate(
        [
            scores_of(metric, truth.take(kept), predicted.take(kept), splits[kept])
            for kept in (parts != each for each in present)
        ]
    )
    return units, (without.mean() - without) * np.sqrt(1 - 1 / len(present))
