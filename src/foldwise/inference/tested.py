"""One model's predictions for test rows: all that most interval rules need."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from foldwise.data import Data
from foldwise.metrics import HeldOut, Metric, Truth
from foldwise.metrics.influence import Influence
from foldwise.metrics.scale import Scale

Bounds = tuple[float, float]


class NoInterval(Exception):
    """These predictions can't support an interval. The message completes "because ..."."""


@dataclass(frozen=True, eq=False)
class Tested:
    """One model's held-out predictions, under one metric."""

    metric: Metric
    held_out: HeldOut
    inflation: float = 1.0  # the factor on the variance; 1 for a model that never saw these rows
    in_order: bool = False  # the rows' order is their time

    @cached_property
    def score(self) -> float:
        """The metric on all these rows."""
        return float(self.metric.score(self.held_out)[0])

    @property
    def rows(self) -> np.ndarray:
        """Each prediction's row."""
        return self.held_out.rows

    @property
    def truth(self) -> Truth:
        """Each prediction's outcome and weight."""
        return self.held_out.truth

    @property
    def data(self) -> Data:
        """All the rows, tested or not."""
        return self.truth.data

    @property
    def groups(self) -> np.ndarray | None:
        """Each prediction's group, if rows have groups."""
        return None if self.data.groups is None else self.data.groups[self.rows]

    @property
    def times(self) -> np.ndarray | None:
        """Each prediction's time, if rows have times."""
        time = self.data.time
        return time[self.rows] if time is not None else self.rows if self.in_order else None

    @property
    def scale(self) -> Scale:
        """The scale that frees the metric's value of its limits."""
        return self.metric.scale

    @property
    def worst(self) -> float:
        """The largest value that there can be."""
        return self.metric.worst(self.data.outcome)

    @property
    def row_losses(self) -> np.ndarray:
        """Each prediction's loss, for a metric that has them."""
        return self.metric.sums_and_losses(self.truth, self.held_out.predictions)[1][0]

    def influence(self, units: np.ndarray) -> Influence:
        """Measure the influence of each unit, given each prediction's unit."""
        found = self.metric.influence(self.held_out, units)
        if found.count < 2:
            raise NoInterval("only one row, group or time was tested")
        return found

    @cached_property
    def by_row(self) -> Influence:
        """The influence of each row, over all the splits that test it."""
        return self.influence(self.rows)

    def inflated(self, variance: float, influence: Influence) -> float:
        """Allow for the shared model in a variance on the metric's scale."""
        return self.metric.inflated(variance, influence, self.inflation)
