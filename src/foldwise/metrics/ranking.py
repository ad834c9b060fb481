"""Metrics of how well events are ranked above non-events."""

from collections.abc import Iterable, Iterator

import numpy as np

from foldwise.data import Data, Predictions
from foldwise.metrics.arithmetic import mean_of_defined, ratio
from foldwise.metrics.held_out import HeldOut, Truth
from foldwise.metrics.influence import Term, ratio_of_sums
from foldwise.metrics.metric import Metric, Share

FEW_EVENTS = 15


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


class Ranking(Share):
    """`function(scores, events, others)` for the event, or its average over several classes."""

    compares_rows = True

    def sides(self, truth: Truth, predicted: Predictions) -> Iterator[tuple[np.ndarray, ...]]:
        """Yield for each positive class its scores (c, m), its rows' weights and the others'."""
        for positive in truth.data.outcome.positives:
            events = truth.weights * (truth.y == positive)
            yield predicted[self.needs][..., positive], events, truth.weights - events

    def no_information(self, truth: Truth, fitted: Predictions) -> float:
        return float(self.finish(self.sums(truth, fitted.take(np.zeros(len(truth.y), int))))[0])

    def caution(self, held_out: HeldOut) -> str | None:
        data = held_out.truth.data
        classes = data.y[np.flatnonzero(np.bincount(held_out.rows, held_out.truth.weights))]
        events = np.bincount(classes, minlength=data.n_classes)[data.outcome.positives]
        return caution_for(events, len(classes))


def caution_for(events: np.ndarray, rows: int) -> str | None:
    """Say if some class has too few of the rows, or leaves too few, for a ranking's interval."""
    fewest = min(events[events > 0].min(initial=rows), rows - events.max())
    return f"a class has fewer than {FEW_EVENTS} tested rows" if fewest < FEW_EVENTS else None


class WithinSplitPairs(Ranking):
    """AUC from pairs within a split only, since each split's model has its own offset."""

    adds_splits, counts_pairs, rule = True, True, "delong"

    def sums(self, truth: Truth, predicted: Predictions) -> np.ndarray:
        columns = []
        for scores, events, others in self.sides(truth, predicted):
            right = self.function(scores, events, others)
            columns += [right, np.full(len(right), events.sum() * others.sum())]
        return np.column_stack(columns)

    def finish(self, sums: np.ndarray) -> np.ndarray:
        return mean_of_defined(ratio(sums[..., 0::2], sums[..., 1::2]))

    def terms(self, held_out: HeldOut, units: np.ndarray) -> Iterable[Term]:
        _, splits, (y, weights, data, _), predicted = held_out
        for k in data.outcome.positives:
            yield auc_term(predicted[self.needs][0, :, k], y == k, weights, splits, units)


class AveragePrecision(Ranking):
    """It is taken on all held-out rows together, since small folds would inflate it."""

    rule = "delta"

    def on(self, data: Data) -> Metric:
        return self.with_event(data)

    def pooled(self, truth: Truth, predicted: Predictions, splits: np.ndarray) -> np.ndarray:
        each = [self.function(*side) for side in self.sides(truth, predicted)]
        return mean_of_defined(np.column_stack(each))

    def terms(self, held_out: HeldOut, units: np.ndarray) -> Iterable[Term]:
        _, _, (y, weights, data, _), predicted = held_out
        for k in data.outcome.positives:
            yield average_precision_term(predicted[self.needs][0, :, k], y == k, weights)


def auc_term(
    scores: np.ndarray,
    is_event: np.ndarray,
    weights: np.ndarray,
    splits: np.ndarray,
    units: np.ndarray,
) -> Term:
    """Give one class's AUC within splits, with each prediction's part in it."""
    ranks = np.unique_inverse(scores)[1]
    right, pairs = _pairs_of_each(ranks, is_event, weights, splits)
    total = pairs.sum() / 2
    value = float(np.clip(ratio(right.sum() / 2, total), 0, 1))
    is_mixed = np.bincount(units, is_event) * np.bincount(units, ~is_event) > 0
    if is_mixed.any():  # a pair inside one unit leaves with it once, not twice
        cells = np.unique_inverse(splits * len(is_mixed) + units)[1]
        own_right, own_pairs = _pairs_of_each(ranks, is_event, weights, cells)
        right, pairs = right - own_right / 2, pairs - own_pairs / 2
    return value, ratio(right - value * pairs, total), ratio(pairs, total)


def _pairs_of_each(
    ranks: np.ndarray, is_event: np.ndarray, weights: np.ndarray, cells: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Weigh each row's rightly ranked pairs within its cell, and all its pairs there."""
    ties = np.unique_inverse(cells * len(ranks) + ranks)[1]

    def below_and_all(side: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        of_tie, of_cell = np.bincount(ties, side), np.bincount(cells, side)
        earlier = np.cumsum(of_cell) - of_cell
        return (np.cumsum(of_tie) - of_tie / 2)[ties] - earlier[cells], of_cell[cells]

    events_below, events = below_and_all(weights * is_event)
    others_below, others = below_and_all(weights * ~is_event)
    right = np.where(is_event, others_below, events - events_below)
    return weights * right, weights * np.where(is_event, others, events)


def average_precision_term(scores: np.ndarray, is_event: np.ndarray, weights: np.ndarray) -> Term:
    """Give one class's average precision, with each prediction's part in it."""
    ranks = np.unique_inverse(-scores)[1]
    events = np.bincount(ranks, weights * is_event)
    flagged = np.cumsum(np.bincount(ranks, weights))
    precision = np.nan_to_num(ratio(np.cumsum(events), flagged))
    value, gradients, shares = ratio_of_sums(
        weights * is_event * precision[ranks], weights * is_event
    )
    # A row also counts in the precision at every event that ranks no higher.
    reach = np.nan_to_num(ratio(events, flagged * events.sum()))
    raised, diluted = (np.cumsum(each[::-1])[::-1][ranks] for each in (reach, reach * precision))
    return value, gradients + weights * (is_event * raised - diluted), shares


RANKING = (
    WithinSplitPairs("auc", concordance, "ranking", "high"),
    # As scikit-learn's scorer of this name does, it takes decision values where there are both.
    AveragePrecision("average_precision", average_precision, "decision_first", "high"),
)
