"""The tally that scores predictions where they are made."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from foldwise.data import Predictions
from foldwise.engine.path import Fit
from foldwise.engine.predicting import by_tile, predict
from foldwise.engine.sample import Sample
from foldwise.engine.tally import ALL_ROWS, EACH_ROW
from foldwise.metrics import Metric, Truth


class Measured(NamedTuple):
    """One fit's predictions for one sample, reduced."""

    sums: Sequence[np.ndarray]  # by metric, (c, s)
    row_sums: Sequence[np.ndarray]  # by metric, (c, 3): count, sum and sum of squares of row losses
    broken: np.ndarray  # (c,): some prediction was not a number
    rows: np.ndarray | None = None
    predictions: Predictions | None = None


class Scored(NamedTuple):
    """What `Scoring` keeps of one fit."""

    test: Measured
    train: Measured | None
    detail: Any


@dataclass(frozen=True)
class Scoring:
    """Scores each fit on its test rows, in tiles, so that rows × candidates is rarely held."""

    metrics: Sequence[Metric]
    keep: bool = False  # hold the test rows' predictions, with those that frames show
    train: bool = False  # also score each split's own training rows
    by_row: bool = False  # there are no folds to take a standard error from, so rows must serve
    most_trained: int | None = None  # training rows to score, where a rough figure will do

    def observe(self, fit: Fit, split: int, train: Sample, test: Sample) -> Scored:
        if split == ALL_ROWS:
            return Scored(self._measure(fit, test), None, fit.detail)
        tested = self._measure(fit, test, self.holds_predictions, self.by_row)
        if not self.train or split == EACH_ROW:
            return Scored(tested, None, fit.detail)
        if self.most_trained is not None and len(train) > self.most_trained:
            picked = np.random.default_rng(split).choice(len(train), self.most_trained, False)
            train = train.select(train.rows[np.sort(picked)])
        return Scored(tested, self._measure(fit, train), fit.detail)

    @cached_property
    def holds_predictions(self) -> bool:
        """Whether held-out predictions are kept, on request or because a metric needs them all."""
        adds = (m.has_row_losses if self.by_row else m.adds_splits for m in self.metrics)
        return self.keep or not all(adds)

    @cached_property
    def _only_squared(self) -> bool:
        return all(metric.is_squared_error for metric in self.metrics)

    def _measure(
        self, fit: Fit, sample: Sample, hold: bool = False, by_row: bool = False
    ) -> Measured:
        is_quick = self._only_squared and not (hold or by_row)
        if is_quick and (errors := fit.squared_error(sample)) is not None:
            truth = sample.truth
            sums = [metric.sums_from_total(errors, truth) for metric in self.metrics]
            return Measured(sums, [], np.zeros(len(errors), bool))
        needed, outcome = [metric.needs for metric in self.metrics], sample.data.outcome
        if hold or not all(metric.adds_rows for metric in self.metrics):
            kept = ([outcome.point, *needed], outcome.shown) if hold and self.keep else (needed, ())
            predicted = predict(fit, sample, *kept)
            measured = self._reduce(sample.truth, predicted, by_row)
            return measured._replace(rows=sample.rows, predictions=predicted) if hold else measured
        parts = by_tile(fit, sample, needed, (), lambda t, p: self._reduce(t.truth, p, by_row))
        if len(parts) == 1:
            return parts[0]
        return Measured(
            [np.sum(each, axis=0) for each in zip(*(part.sums for part in parts), strict=True)],
            [np.sum(each, axis=0) for each in zip(*(part.row_sums for part in parts), strict=True)],
            np.logical_or.reduce([part.broken for part in parts]),
        )

    def _reduce(self, truth: Truth, predicted: Predictions, by_row: bool) -> Measured:
        sums, row_sums = [], []
        for metric in self.metrics:
            of_rows = np.zeros((predicted.shape[0], 3))
            if by_row and metric.has_row_losses:
                (summed, losses), counted = (
                    metric.sums_and_losses(truth, predicted),
                    truth.weights > 0,
                )
                losses = losses if counted.all() else losses[:, counted]
                of_rows[:, 0], of_rows[:, 1] = counted.sum(), losses.sum(axis=1)
                of_rows[:, 2] = np.einsum("cm,cm->c", losses, losses)
            else:
                summed = metric.sums(truth, predicted)
            sums.append(summed)
            row_sums.append(of_rows)
        return Measured(sums, row_sums, predicted.undefined)
