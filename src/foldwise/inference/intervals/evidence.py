"""What cross-validation adds to a set of tested rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from foldwise.designs import Design, Scheme
from foldwise.inference.tested import Tested
from foldwise.metrics.influence import Influence

MOST_INFLATION = 2.0
MANY_COLUMNS = 0.2  # for each row


class LinearModel(NamedTuple):
    """A model that ends in a linear step, which sees `columns` predictors."""

    columns: int
    is_penalised: bool
    leaves_out_cheaply: bool  # leave-one-out has a closed form, whether or not that is used


@dataclass(frozen=True, eq=False, kw_only=True)
class Evidence(Tested):
    """One model's held-out predictions under one metric, and the means to get more."""

    scheme: Scheme
    sums: np.ndarray  # the metric's sums on each split's test rows, (splits, s)
    train_value: float  # of the splits' models on their own training rows
    is_tuned: bool
    linear_model: Callable[[], LinearModel | None]  # may fit a pipeline's leading steps
    under: Callable[
        [Design], tuple[Scheme, Tested]
    ]  # the same model and rows, under another design
    moved_to: float | None = None  # an estimate for the fit to all rows, if the score isn't one

    @cached_property
    def score(self) -> float:
        """The metric on all held-out rows."""
        if self.metric.adds_splits:
            return float(self.metric.finish(self.sums.sum(axis=0)))
        return super().score

    @cached_property
    def for_few_groups(self) -> float:
        """The part of the inflation for groups, which a model can overfit with rows to spare."""
        if self.data.groups is None:
            return 1.0
        return min(1 + (12 / int(np.count_nonzero(np.bincount(self.data.groups)))) ** 2, 2.5)

    def inflated(self, variance: float, influence: Influence) -> float:
        """Apply the groups' part to the whole variance, and leave the rest to the metric."""
        part = self.for_few_groups
        return part * self.metric.inflated(variance, influence, self.inflation / part)

    @property
    def fitted_rows(self) -> int:
        """The number of rows that the fit to all of them learns from."""
        weights = self.data.fit_weights
        return self.data.n if weights is None else int(np.count_nonzero(weights))

    @property
    def fold_scores(self) -> np.ndarray:
        """The scores of the splits on which the metric is defined."""
        if self.scheme.leaves_one_out:
            return self.row_losses[self.truth.weights > 0]
        scores = self.metric.finish(self.sums)
        return scores[np.isfinite(scores)]
