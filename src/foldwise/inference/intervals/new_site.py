"""The range to expect at a new site: a t prediction interval that takes sites as its units."""

import numpy as np
from scipy.special import stdtrit

from foldwise.inference.interval import Interval
from foldwise.metrics import Metric
from foldwise.metrics.scale import LOGIT, PLAIN


def new_site_range(
    metric: Metric, scores: np.ndarray, sizes: np.ndarray, level: float
) -> Interval | None:
    """Predict one more site's score from those of sites with `sizes` rows; None from one site.

    The scores' own noise stays in their spread. Rules that take it out cover too rarely.
    """
    count, scale, values = len(scores), metric.scale, metric.value_of(scores)
    if count < 2:
        return None
    limits = scale.least, scale.most
    if scale is LOGIT:  # half a row's worth keeps a perfect score off infinity
        values = np.clip(values, 0.5 / sizes, 1 - 0.5 / sizes)
    elif not scale.holds(values):
        scale = PLAIN
    freed = scale.forward(values)
    reach = stdtrit(count - 1, (1 + level) / 2) * freed.std(ddof=1) * np.sqrt(1 + 1 / count)
    ends = metric.score_of(np.clip(scale.around(scale.back(freed.mean()), reach), *limits))
    if scale is LOGIT:
        ends = np.append(ends, scores[(scores == 0) | (scores == 1)])
    target = f"the {metric.name} at one new site, drawn like these {count}"
    return Interval(float(ends.min()), float(ends.max()), level, "new-site", target)
