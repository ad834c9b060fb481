"""Metrics of predicted labels, from each class's two-by-two table against the rest."""

from typing import NamedTuple

import numpy as np

from foldwise.data import Data
from foldwise.metrics.metric import Additive, Predictions, Truth, mean_of_defined, ratio


class Cells(NamedTuple):
    """The weight in each cell of the table."""

    hit: np.ndarray
    miss: np.ndarray
    false_alarm: np.ndarray
    rejection: np.ndarray


class FromTable(Additive):
    """`function(cells)` for the event, or its average over several classes."""

    adds_rows = True

    def check(self, data: Data) -> None:
        self.require_event(data)

    def positives(self, truth: Truth) -> list[int]:
        """List the classes whose tables are averaged."""
        return truth.positives

    def sums(self, truth: Truth, predicted: Predictions) -> np.ndarray:
        tables = []
        for positive in self.positives(truth):
            is_event = truth.y == positive
            sides = np.column_stack([is_event, ~is_event]) * truth.weights[:, None]
            said = predicted.point == positive
            yes, no = said @ sides, ~said @ sides
            tables += [yes[:, 0], no[:, 0], yes[:, 1], no[:, 1]]
        return np.column_stack(tables)

    def finish(self, sums: np.ndarray) -> np.ndarray:
        cells = Cells(*(sums[..., cell::4] for cell in range(4)))
        values = self.function(cells)
        if values.shape[-1] > 1:  # never predicting a class that occurs must not raise the average
            values = np.where(np.isnan(values) & (cells.miss > 0), 0, values)
        return mean_of_defined(values)


class OverAllClasses(FromTable):
    """An average over every class, which needs no event."""

    def check(self, data: Data) -> None:
        """Accept any classes."""

    def positives(self, truth: Truth) -> list[int]:
        return list(range(truth.data.n_classes))


def sensitivity(cells: Cells) -> np.ndarray:
    """The share of events that are predicted."""
    return ratio(cells.hit, cells.hit + cells.miss)


def specificity(cells: Cells) -> np.ndarray:
    """The share of non-events that are predicted as such."""
    return ratio(cells.rejection, cells.rejection + cells.false_alarm)


def ppv(cells: Cells) -> np.ndarray:
    """The share of predicted events that are events."""
    return ratio(cells.hit, cells.hit + cells.false_alarm)


def npv(cells: Cells) -> np.ndarray:
    """The share of predicted non-events that are non-events."""
    return ratio(cells.rejection, cells.rejection + cells.miss)


def f1(cells: Cells) -> np.ndarray:
    """The harmonic mean of sensitivity and positive predictive value."""
    return ratio(2 * cells.hit, 2 * cells.hit + cells.miss + cells.false_alarm)


CONFUSION = (
    OverAllClasses("balanced_accuracy", sensitivity, "label", "high"),
    *(FromTable(f.__name__, f, "label", "high") for f in (sensitivity, specificity, ppv, npv, f1)),
)
