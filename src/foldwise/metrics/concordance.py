"""Harrell's concordance: how often the row with the earlier event is ranked as the riskier."""

from collections.abc import Iterable

import numpy as np

from foldwise.common.errors import FoldwiseError
from foldwise.common.spelling import either
from foldwise.data import Data, Predictions
from foldwise.data.outcome import Constant
from foldwise.metrics.arithmetic import ratio, rows_by_label
from foldwise.metrics.held_out import HeldOut, Truth
from foldwise.metrics.influence import Term
from foldwise.metrics.metric import Metric, Share
from foldwise.metrics.ranking import FEW_EVENTS


def pairs_of_each(
    scores: np.ndarray, followup: np.ndarray, cells: np.ndarray | None = None, as_event: bool = True
) -> tuple[np.ndarray, np.ndarray]:
    """Weigh each row's rightly ranked pairs (c, m), and all its pairs (m,), within its cell.

    A row counts either `as_event`, or as the one that outlasted an event. A row that is censored at
    the time of an event outlasts it, and tied events make no pair.
    """
    from foldwise.linalg.pairs import weight_before

    is_event, weights = followup["event"], np.ascontiguousarray(followup["weight"])
    lateness = np.ascontiguousarray(followup["stage"])
    stages, asks, gives = -lateness, weights * is_event, weights
    if not as_event:
        stages, scores, asks, gives = lateness, -scores, gives, asks
    if cells is not None:  # rows of earlier cells then rank above all, and so never count
        span = 2 * (lateness.max() + len(stages))
        stages = stages + span * cells
        scores = np.unique_inverse(scores[0])[1][None] - float(span) * cells
    rows = np.argsort(stages)
    stages, scores, gives = stages[rows], scores.take(rows, 1), gives[rows]
    right, pairs = np.empty(scores.shape), np.empty(len(rows))
    found = weight_before(scores, np.argsort(scores), stages, asks[rows], gives)
    right[:, rows], pairs[rows] = found
    if cells is not None:
        totals = np.bincount(cells[rows], gives)
        pairs -= (np.cumsum(totals) - totals)[cells]
    return right * asks, pairs * asks


class Concordance(Share):
    """From pairs within a split only. It takes all the follow-up, whatever the horizon."""

    adds_splits = compares_rows = counts_pairs = counts_censored = True
    rule = "delta"

    def on(self, data: Data) -> Metric:
        if data.followup is None:
            remedy = either("make y with fw.survival", "add --followup")
            raise FoldwiseError(f"concordance is for a time to an event; {remedy}, or use 'auc'.")
        return self

    def sums(self, truth: Truth, predicted: Predictions) -> np.ndarray:
        right, pairs = self.function(predicted[self.needs][..., 1], truth.followup)
        return np.column_stack([right.sum(axis=1), np.full(len(right), pairs.sum())])

    def finish(self, sums: np.ndarray) -> np.ndarray:
        return ratio(sums[..., 0], sums[..., 1])

    def no_information(self, truth: Truth, fitted: Predictions) -> float:
        return 0.5

    def best_constant(self, truth: Truth) -> Constant | None:
        return None

    def terms(self, held_out: HeldOut, units: np.ndarray) -> Iterable[Term]:
        scores, followup = held_out.predictions[self.needs][:1, :, 1], held_out.truth.followup
        right, pairs = np.zeros((2, len(units)))
        for rows in rows_by_label(held_out.splits):
            for side in (True, False):
                found = self.function(scores[:, rows], followup[rows], None, side)
                right[rows], pairs[rows] = right[rows] + found[0][0], pairs[rows] + found[1]
        total = pairs.sum() / 2
        value = float(np.clip(ratio(right.sum() / 2, total), 0, 1))
        distinct, cells = np.unique_inverse(held_out.splits * (units.max() + 1) + units)
        for side in (True, False) if len(distinct) < len(units) else ():
            # A pair inside one unit leaves with it once, not twice.
            own_right, own_pairs = self.function(scores, followup, cells, side)
            right, pairs = right - own_right[0] / 2, pairs - own_pairs / 2
        return [(value, ratio(right - value * pairs, total), ratio(pairs, total))]

    def caution(self, held_out: HeldOut) -> str | None:
        events = np.unique(held_out.rows[held_out.truth.followup["event"]])
        return f"fewer than {FEW_EVENTS} events were tested" if len(events) < FEW_EVENTS else None


CONCORDANCE = Concordance("concordance", pairs_of_each, "decision_first", "high")
