"""The textbook's t interval on the fold scores. It is too narrow, and is here for comparison."""

import numpy as np
from scipy.special import stdtrit

from foldwise.inference.intervals.evidence import Evidence
from foldwise.inference.tested import Bounds, NoInterval


def on_folds(evidence: Evidence, factor: float, freedom: float, level: float) -> Bounds:
    """Bound the mean fold score, whose variance is `factor` times that of one fold."""
    metric, scores = evidence.metric, evidence.fold_scores
    if len(scores) < 2 or freedom <= 0:
        raise NoInterval("fewer than two splits have a score")
    half_width = stdtrit(freedom, (1 + level) / 2) * scores.std(ddof=1) * np.sqrt(factor)
    ends = scores.mean() + np.array([-half_width, half_width])
    if evidence.scheme.leaves_one_out:
        return ends[0], ends[1]  # row losses are values already
    return tuple(np.sort(metric.value_of(ends)))


def bounds(evidence: Evidence, level: float) -> Bounds:
    """Treat the folds of one repeat as independent."""
    scheme, count = evidence.scheme, len(evidence.fold_scores)
    folds = count / len(scheme.rounds) if scheme.is_partition else count
    return on_folds(evidence, 1 / max(folds, 1), folds - 1, level)
