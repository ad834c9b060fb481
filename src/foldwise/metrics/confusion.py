"""Metrics of predicted labels, from each class's two-by-two table against the rest."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from foldwise.data import Data, Predictions
from foldwise.metrics.arithmetic import mean_of_defined, ratio
from foldwise.metrics.held_out import HeldOut, Truth
from foldwise.metrics.influence import Term, ratio_of_sums
from foldwise.metrics.metric import Metric, Share


class TwoByTwo(NamedTuple):
    """The weight in each cell of the table."""

    hit: np.ndarray
    miss: np.ndarray
    false_alarm: np.ndarray
    rejection: np.ndarray


class FromTable(Share):
    """`function(cells)` for the event, or its average over several classes."""

    adds_rows, rule = True, "wilson"

    def on(self, data: Data) -> Metric:
        return self.with_event(data)

    def positives(self, truth: Truth) -> list[int]:
        """List the classes whose tables are averaged."""
        return truth.data.outcome.positives

    def sums(self, truth: Truth, predicted: Predictions) -> np.ndarray:
        tables = []
        for positive in self.positives(truth):
            is_event = truth.y == positive
            sides = np.column_stack([is_event, ~is_event]) * truth.weights[:, None]
            said = predicted[self.needs] == positive
            yes, no = said @ sides, ~said @ sides
            tables += [yes[:, 0], no[:, 0], yes[:, 1], no[:, 1]]
        return np.column_stack(tables)

    def finish(self, sums: np.ndarray) -> np.ndarray:
        cells = TwoByTwo(*(sums[..., cell::4] for cell in range(4)))
        values = self.function(cells)
        if values.shape[-1] > 1:  # never predicting a class that occurs must not raise the average
            values = np.where(np.isnan(values) & (cells.miss > 0), 0, values)
        return mean_of_defined(values)

    def terms(self, held_out: HeldOut, units: np.ndarray) -> Iterable[Term]:
        truth, labels = held_out.truth, held_out.predictions[self.needs][0]
        positives = self.positives(truth)
        for positive in positives:
            is_event, said = truth.y == positive, labels == positive
            top, bottom = parts_of_ratio(self.function, is_event, said)
            if not truth.weights @ bottom and len(positives) > 1:
                bottom = is_event & ~said  # a class that is never predicted scores zero
            yield ratio_of_sums(truth.weights * top, truth.weights * bottom)


def parts_of_ratio(
    function: Callable[[TwoByTwo], np.ndarray], is_event: np.ndarray, said: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return what each prediction adds to the top and the bottom of a table's ratio."""
    right = function(TwoByTwo(*np.eye(4)))  # by cell: 1, 0, or NaN where it doesn't count
    counted = 1.0 * ~np.isnan(right)
    counted[0] *= 2 if function is f1 else 1
    cells = 2 * ~is_event + ~said
    return (counted * (right == 1))[cells], counted[cells]


class OverAllClasses(FromTable):
    """An average over every class, which needs no event."""

    def on(self, data: Data) -> Metric:
        return self

    def positives(self, truth: Truth) -> list[int]:
        return list(range(truth.data.n_classes))


def sensitivity(cells: TwoByTwo) -> np.ndarray:
    """The share of events that are predicted."""
    return ratio(cells.hit, cells.hit + cells.miss)


def specificity(cells: TwoByTwo) -> np.ndarray:
    """The share of non-events that are predicted as such."""
    return ratio(cells.rejection, cells.rejection + cells.false_alarm)


def ppv(cells: TwoByTwo) -> np.ndarray:
    """The share of predicted events that are events."""
    return ratio(cells.hit, cells.hit + cells.false_alarm)


def npv(cells: TwoByTwo) -> np.ndarray:
    """The share of predicted non-events that are non-events."""
    return ratio(cells.rejection, cells.rejection + cells.miss)


def f1(cells: TwoByTwo) -> np.ndarray:
    """The harmonic mean of sensitivity and positive predictive value."""
    return ratio(2 * cells.hit, 2 * cells.hit + cells.miss + cells.false_alarm)


CONFUSION = (
    OverAllClasses("balanced_accuracy", sensitivity, "label", "high"),
    *(FromTable(f.__name__, f, "label", "high") for f in (sensitivity, specificity, ppv, npv, f1)),
)
