"""One model's predictions for test rows: all that most interval rules need."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from foldwise.inference.influence import Influence, influence_of
from foldwise.inference.scale import LOG, LOGIT, PLAIN, Scale
from foldwise.metrics import MeanLoss, Metric, Predictions, Truth
from foldwise.metrics.confusion import FromTable
from foldwise.metrics.losses import (
    EPSILON,
    RootMeanLoss,
    ShareExplained,
    squared_probability,
    surprise,
    wrong,
)
from foldwise.metrics.metric import BuiltIn

Bounds = tuple[float, float]


class NoInterval(Exception):
    """These predictions can't support an interval. The message completes "because ..."."""


@dataclass(frozen=True, eq=False)
class Tested:
    """Predictions for `rows` of `truth.data`, each from the model of its entry in `splits`.

    Rules work with the metric's *value*: the mean loss, 1 - R², or else the score itself.
    """

    metric: Metric
    rows: np.ndarray
    splits: np.ndarray
    truth: Truth
    predictions: Predictions
    inflation: float = 1.0  # the factor on the variance; 1 for a model that never saw these rows
    in_order: bool = False  # the rows' order is their time

    @cached_property
    def score(self) -> float:
        """The metric on all these rows."""
        return float(self.metric.pooled(self.truth, self.predictions, self.splits)[0])

    @property
    def groups(self) -> np.ndarray | None:
        """Each prediction's group, if rows have groups."""
        groups = self.truth.data.groups
        return None if groups is None else groups[self.rows]

    @property
    def times(self) -> np.ndarray | None:
        """Each prediction's time, if rows have times."""
        time = self.truth.data.time
        return time[self.rows] if time is not None else self.rows if self.in_order else None

    def influence(self, units: np.ndarray) -> Influence:
        """Measure the pull of each unit, given each prediction's."""
        found = influence_of(self.metric, self.truth, self.predictions, self.splits, units)
        if found.count < 2:
            raise NoInterval("only one row, group or time was tested")
        return found

    @cached_property
    def by_row(self) -> Influence:
        """The pull of each row, over all the splits that test it."""
        return self.influence(self.rows)

    def inflated(self, variance: float, influence: Influence) -> float:
        """Allow for the shared model in a variance on the metric's scale."""
        if not (isinstance(self.metric, ShareExplained) and influence.value):
            return self.inflation * variance
        # The model moves only the squared error, which a weak model's R² hardly shows.
        weights = influence.weights / influence.weights.sum()
        of_error = influence.pulls[0] / influence.value + influence.shares[0] - weights
        return variance + (self.inflation - 1) * float(np.sum(of_error**2 / (1 - weights)))

    @property
    def scale(self) -> Scale:
        """The scale that frees the value of its limits."""
        return scale_of(self.metric)

    @property
    def worst_loss(self) -> float:
        """The largest loss that a row can have."""
        if self.metric.function is squared_probability:
            return 1.0 if self.truth.data.n_classes == 2 else 2.0
        return float(-np.log(EPSILON)) if self.metric.function is surprise else self.scale.most


def is_share(metric: Metric) -> bool:
    """Say whether the metric counts the rows that are labelled rightly or wrongly."""
    return isinstance(metric, FromTable) or metric.function is wrong


def scale_of(metric: Metric) -> Scale:
    """Return the scale for a metric's value."""
    if not isinstance(metric, BuiltIn) or not isinstance(metric.best, str):
        return PLAIN
    return LOG if isinstance(metric, MeanLoss) and not is_share(metric) else LOGIT


def value_of(metric: Metric, score: Any) -> Any:
    """Turn scores into the values that rules work with."""
    if isinstance(metric, RootMeanLoss):
        return np.square(score)
    return 1 - score if isinstance(metric, MeanLoss) and metric.best == "high" else score


def score_of(metric: Metric, value: Any) -> Any:
    """Turn values back into scores."""
    if isinstance(metric, ShareExplained):
        return 1 - value
    return metric.from_mean(value, np.empty(0)) if isinstance(metric, MeanLoss) else value


def tested_on(
    metric: Metric,
    truth: Truth,
    predicted: Predictions,
    rows: np.ndarray | None = None,
    splits: np.ndarray | None = None,
    inflation: float = 1.0,
) -> Tested:
    """Gather one model's predictions for `rows` of `truth.data`, by default all of them in order.

    The rows' weights, groups and times count. `splits` says which fit made each prediction.
    """
    rows = np.arange(len(truth.y)) if rows is None else rows
    splits = np.zeros(len(rows), np.intp) if splits is None else splits.astype(np.intp)
    return Tested(metric, rows, splits, truth, predicted, inflation)
