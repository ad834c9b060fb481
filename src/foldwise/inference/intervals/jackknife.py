"""Any metric, the user's own included: a jackknife over twenty parts of the tested rows."""

import numpy as np
from scipy.special import stdtrit

from foldwise.inference.intervals.group_jackknife import variance_of
from foldwise.inference.tested import Bounds, NoInterval, Tested
from foldwise.metrics.scale import PLAIN

PARTS = 20
PARTS_OF_TIME = 8


def bounds(tested: Tested, level: float) -> Bounds:
    """Bound the value."""
    values = tested.metric.value_of(without_each_part(tested))
    error = np.sqrt(tested.inflation * variance_of(values))
    half_width = stdtrit(len(values) - 1, (1 + level) / 2) * error
    return PLAIN.around(tested.metric.value_of(tested.score), half_width)


def without_each_part(tested: Tested) -> np.ndarray:
    """Score the rows with each part left out. Parts hold whole groups, or consecutive times."""
    if not (parts := _parts(tested)).any():
        raise NoInterval("only one row, group or time was tested")
    scores = tested.metric.without_each(tested.held_out, parts)[:, 0]
    if not np.isfinite(scores).all():
        raise NoInterval("it is undefined once some rows are left out")
    return scores


def _parts(tested: Tested) -> np.ndarray:
    if tested.times is not None and tested.groups is None:
        times, order = np.unique_inverse(tested.times)
        return order * min(PARTS_OF_TIME, len(times)) // len(times)
    units, order = np.unique_inverse(tested.rows if tested.groups is None else tested.groups)
    return np.random.default_rng(0).permutation(len(units))[order] % PARTS
