"""Nadeau and Bengio's corrected t interval, which allows for overlapping training sets."""

from foldwise.inference.intervals.evidence import Evidence
from foldwise.inference.intervals.fold_t import on_folds
from foldwise.inference.tested import Bounds


def bounds(evidence: Evidence, level: float) -> Bounds:
    """Take the variance of J split scores times 1/J + test rows / training rows."""
    trained, tested = evidence.scheme.split_sizes
    count = len(evidence.fold_scores)
    return on_folds(evidence, 1 / max(count, 1) + tested.mean() / trained.mean(), count - 1, level)
