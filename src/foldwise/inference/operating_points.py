"""The two-by-two table of a score against an outcome, at any cut."""

import numpy as np

from foldwise.metrics.confusion import TwoByTwo, ppv, sensitivity, specificity

POINTS = 201  # a curve's length never depends on the rows, so it gives none of them away


class OperatingPoints:
    """Rows are flagged from a cut upwards. Sorted once, for any number of cuts."""

    def __init__(self, scores: np.ndarray, is_event: np.ndarray, weights: np.ndarray) -> None:
        self.cuts, position = np.unique_inverse(scores)
        sides = [np.bincount(position, weights * side) for side in (is_event, ~is_event)]
        miss, rejection = (np.r_[0, np.cumsum(side)] for side in sides)
        hit, false_alarm = (np.r_[np.cumsum(side[::-1])[::-1], 0] for side in sides)
        self.tables = TwoByTwo(
            hit, miss, false_alarm, rejection
        )  # from flagging all to flagging none

    def at(self, cuts: np.ndarray) -> TwoByTwo:
        """Return the table for each of `cuts`."""
        index = np.searchsorted(self.cuts, cuts)
        return TwoByTwo(*(cell[index] for cell in self.tables))

    def roc(self) -> tuple[np.ndarray, np.ndarray]:
        """Return false and true positive rates, evenly spaced along the curve."""
        false, true = 1 - specificity(self.tables)[::-1], sensitivity(self.tables)[::-1]
        along = np.linspace(0, 2, POINTS)
        return np.interp(along, false + true, false), np.interp(along, false + true, true)

    def precision_recall(self) -> tuple[np.ndarray, np.ndarray]:
        """Return evenly spaced recalls, and the precision of the highest cut that reaches each."""
        reached, precision = sensitivity(self.tables)[::-1], ppv(self.tables)[::-1]
        recall = np.linspace(0, 1, POINTS)[1:]
        return recall, precision[np.searchsorted(reached, recall - 1e-12)]
