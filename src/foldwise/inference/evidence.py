"""What an interval rule is given."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from foldwise.designs import Scheme
from foldwise.metrics import MeanLoss, Metric, Predictions, Truth
from foldwise.metrics.losses import wrong

MOST_INFLATION = 2.0


class RowLosses(NamedTuple):
    """Each tested row's loss, averaged over repeats. Rows without weight are left out."""

    rows: np.ndarray
    losses: np.ndarray
    weights: np.ndarray

    @property
    def mean(self) -> float:
        """The weighted mean loss."""
        return float(self.weights @ self.losses / self.weights.sum())

    @property
    def effective_size(self) -> float:
        """The number of equally weighted rows that would be as informative (Kish's)."""
        return float(self.weights.sum() ** 2 / (self.weights @ self.weights))


@dataclass(frozen=True, eq=False)
class Evidence:
    """One model's held-out predictions under one metric."""

    metric: Metric
    scheme: Scheme
    rows: np.ndarray
    splits: np.ndarray
    truth: Truth
    predictions: Predictions
    sums: np.ndarray  # the metric's sums on each split's test rows, (splits, s)
    train_sums: np.ndarray  # and on its training rows; under leave-one-out, on all rows
    is_tuned: bool

    @property
    def is_zero_one(self) -> bool:
        """Whether each row is simply right or wrong."""
        return self.metric.function is wrong

    @cached_property
    def row_losses(self) -> RowLosses:
        """The losses of a metric that is a mean loss."""
        losses = self.metric.function(self.truth, self.predictions)[0]
        weights = np.bincount(self.rows, self.truth.weights)
        rows = np.flatnonzero(weights)
        totals = np.bincount(self.rows, self.truth.weights * losses)
        return RowLosses(rows, totals[rows] / weights[rows], weights[rows])

    @property
    def inflation(self) -> float:
        """The factor on the variance of a mean loss.

        Held-out losses are correlated through the fitted model, more so the more it overfits.
        The gap between training and held-out loss measures that. This is a heuristic.
        """
        assert isinstance(self.metric, MeanLoss)
        held_out, trained = self.row_losses.mean, self.metric.mean(self.train_sums).mean()
        if self.is_tuned or not np.isfinite(trained):
            return MOST_INFLATION
        return (
            float(np.clip(1 + 2 * (1 - trained / held_out), 1, MOST_INFLATION)) if held_out else 1.0
        )
