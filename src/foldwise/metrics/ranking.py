"""Metrics of how well events are ranked above non-events."""

import numpy as np

from foldwise.data import Data
from foldwise.metrics.metric import Additive, BuiltIn, Predictions, Truth, mean_of_defined, ratio


def _running_weight(ordered: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return, along sorted scores (c, m), the weight strictly before and up to each row's tie."""
    through = np.cumsum(weights, axis=1)
    edges = np.ones((len(ordered), ordered.shape[1] + 1), bool)
    edges[:, 1:-1] = ordered[:, 1:] != ordered[:, :-1]
    before = np.maximum.accumulate(np.where(edges[:, :-1], through - weights, 0), axis=1)
    ends = np.where(edges[:, 1:], through, np.inf)
    return before, np.minimum.accumulate(ends[:, ::-1], axis=1)[:, ::-1]


def concordance(scores: np.ndarray, events: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Sum the weight of the pairs in which the event ranks higher; a tie counts half."""
    order = np.argsort(scores, axis=1)
    before, through = _running_weight(np.take_along_axis(scores, order, 1), others[order])
    return np.einsum("cm,cm->c", events[order], before + through) / 2


def average_precision(scores: np.ndarray, events: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Average the precision at each event's score."""
    order = np.argsort(-scores, axis=1)
    ordered = np.take_along_axis(scores, order, 1)
    found = _running_weight(ordered, events[order])[1]
    flagged = _running_weight(ordered, (events + others)[order])[1]
    return ratio(np.nansum(events[order] * ratio(found, flagged), axis=1), events.sum())


def _sides(truth: Truth, positive: int) -> tuple[np.ndarray, np.ndarray]:
    return truth.weights * (truth.y == positive), truth.weights * (truth.y != positive)


class WithinSplitPairs(Additive):
    """AUC from pairs within a split only, since each split's model has its own offset."""

    def sums(self, truth: Truth, predicted: Predictions) -> np.ndarray:
        columns = []
        for positive in truth.positives:
            events, others = _sides(truth, positive)
            right = self.function(predicted.of_class(positive), events, others)
            columns += [right, np.full(len(right), events.sum() * others.sum())]
        return np.column_stack(columns)

    def finish(self, sums: np.ndarray) -> np.ndarray:
        return mean_of_defined(ratio(sums[..., 0::2], sums[..., 1::2]))


class PooledRanking(BuiltIn):
    """A ranking metric on all held-out rows together, since small folds would inflate it."""

    def check(self, data: Data) -> None:
        self.require_event(data)

    def pooled(self, truth: Truth, predicted: Predictions, splits: np.ndarray) -> np.ndarray:
        each = [self.function(predicted.of_class(k), *_sides(truth, k)) for k in truth.positives]
        return mean_of_defined(np.column_stack(each))


RANKING = (
    WithinSplitPairs("auc", concordance, "ranking", "high"),
    PooledRanking("average_precision", average_precision, "ranking", "high"),
)
