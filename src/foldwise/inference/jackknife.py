"""Any metric, the user's own included: a jackknife over twenty parts of the tested rows."""

import numpy as np
from scipy.special import stdtrit

from foldwise.inference.group_jackknife import variance_of
from foldwise.inference.scale import PLAIN
from foldwise.inference.tested import Bounds, NoInterval, Tested, value_of

PARTS = 20
PARTS_OF_TIME = 8


def bounds(tested: Tested, level: float) -> Bounds:
    """Bound the value."""
    values = value_of(tested.metric, without_each_part(tested))
    error = np.sqrt(tested.inflation * variance_of(values))
    half_width = stdtrit(len(values) - 1, (1 + level) / 2) * error
    return PLAIN.around(value_of(tested.metric, tested.score), half_width)


def without_each_part(tested: Tested) -> np.ndarray:
    """Score the rows with each part left out. Parts hold whole groups, or consecutive times."""
    parts, metric = _parts(tested), tested.metric
    count = int(parts.max()) + 1
    if count < 2:
        raise NoInterval("only one row, group or time was tested")
    try:
        scores = [
            metric.pooled(
                tested.truth.take(kept), tested.predictions.take(kept), tested.splits[kept]
            )[0]
            for kept in (parts != each for each in range(count))
        ]
    except (ValueError, ZeroDivisionError):
        scores = [np.nan]
    if not np.isfinite(scores).all():
        raise NoInterval("it is undefined once some rows are left out")
    return np.array(scores)


def _parts(tested: Tested) -> np.ndarray:
    if tested.times is not None and tested.groups is None:
        times, order = np.unique_inverse(tested.times)
        return order * min(PARTS_OF_TIME, len(times)) // len(times)
    units, order = np.unique_inverse(tested.rows if tested.groups is None else tested.groups)
    return np.random.default_rng(0).permutation(len(units))[order] % PARTS
