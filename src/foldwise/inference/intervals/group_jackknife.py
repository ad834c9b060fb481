"""Rows in groups: a jackknife over the groups, on the log or logit scale."""

import numpy as np

from foldwise.common.notes import note
from foldwise.inference.intervals import wilson
from foldwise.inference.intervals.log_t import t_quantile, without_losses
from foldwise.inference.tested import Bounds, NoInterval, Tested
from foldwise.metrics.scale import LOG, LOGIT

FEWEST_UNITS = 5


def variance_of(without_each: np.ndarray) -> float:
    """Return the jackknife's variance, given the value with each unit left out."""
    return float((len(without_each) - 1) * without_each.var())


def over(tested: Tested, units: np.ndarray, level: float) -> Bounds:
    """Bound the value, with the predictions of each unit kept together."""
    influence, scale = tested.influence(units), tested.scale
    if influence.count < FEWEST_UNITS:
        note(f"Intervals are rough, because only {influence.count} groups or times were tested.")
    value, without = influence.value, influence.without_each
    if scale is LOGIT and not (scale.holds(without) and np.ptp(without) > 1e-12):
        return wilson.of_terms(influence, tested.inflation, level)
    if scale is LOG and (certain := without_losses(tested, influence, level)):
        return certain
    if not np.isfinite(without).all():
        raise NoInterval("it rests on a single group or period")
    mapped = scale.forward(without) if scale.holds(without) else without * scale.slope(value)
    error = np.sqrt(tested.inflated(variance_of(mapped), influence))
    return scale.around(value, t_quantile(mapped - mapped.mean(), level) * error)


def bounds(tested: Tested, level: float) -> Bounds:
    """Bound the value, with each group as one unit."""
    assert tested.groups is not None
    (low, high), value = over(tested, tested.groups, level), tested.metric.value_of(tested.score)
    bias = tested.metric.bias(tested.held_out, value)
    return low - max(bias, 0), high - min(bias, 0)
