"""The tally that scores predictions where they are made."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from foldwise.data import Data
from foldwise.engine.path import Fit, Want
from foldwise.engine.sample import Sample, tile_rows
from foldwise.engine.tally import ALL_ROWS, EACH_ROW
from foldwise.metrics import MeanLoss, Metric, Predictions, Truth
from foldwise.metrics.losses import squared
from foldwise.threads import spread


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
    keep: bool = False  # hold the test rows' predictions
    probabilities: bool = False  # and with them the probabilities, whatever the metrics need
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
        if self.by_row:
            return self.keep or not all(isinstance(metric, MeanLoss) for metric in self.metrics)
        return self.keep or not all(metric.adds_splits for metric in self.metrics)

    @cached_property
    def _only_squared(self) -> bool:
        return all(metric.function is squared for metric in self.metrics)

    def _want(self, data: Data) -> Want:
        needs = {metric.needs for metric in self.metrics}
        if data.classes is None:
            return Want.POINT
        if data.threshold is not None:
            return Want.PROBABILITY
        if needs == {"label"}:
            return Want.BOTH if self.keep and self.probabilities else Want.POINT
        return Want.BOTH if self.keep or "label" in needs else Want.PROBABILITY

    def _measure(
        self, fit: Fit, sample: Sample, hold: bool = False, by_row: bool = False
    ) -> Measured:
        count = len(fit.candidates)
        if (
            self._only_squared
            and not (hold or by_row)
            and (errors := fit.squared_error(sample)) is not None
        ):
            truth = sample.truth
            sums = [
                m.sums_from_total(errors, truth) for m in self.metrics if isinstance(m, MeanLoss)
            ]
            return Measured(sums, [], np.zeros(count, bool))
        data, want = sample.data, self._want(sample.data)
        columns = data.matrix.shape[1] if fit.tiled and data.matrix is not None else 1
        outputs = count * max(1, data.n_classes)
        tiles = sample.tiles(tile_rows(max(outputs, columns))) if fit.tiled else [sample]
        work = len(sample) * (outputs + 20) * (columns + 20)

        def predict(tile: Sample) -> Predictions:
            predicted = fit.predict(tile, want)
            if want is Want.POINT:  # paths may offer more, but all must give the same
                return Predictions(predicted.point)
            return _thresholded(predicted, data)

        if hold or not all(metric.adds_rows for metric in self.metrics):
            predicted = Predictions.join(spread(predict, tiles, work))
            measured = self._reduce(sample.truth, predicted, by_row)
            return measured._replace(rows=sample.rows, predictions=predicted) if hold else measured
        parts = spread(lambda tile: self._reduce(tile.truth, predict(tile), by_row), tiles, work)
        if len(parts) == 1:
            return parts[0]
        return Measured(
            [np.sum(each, axis=0) for each in zip(*(part.sums for part in parts), strict=True)],
            [np.sum(each, axis=0) for each in zip(*(part.row_sums for part in parts), strict=True)],
            np.logical_or.reduce([part.broken for part in parts]),
        )

    def _reduce(self, truth: Truth, predicted: Predictions, by_row: bool) -> Measured:
        count = len(predicted.point)
        if predicted.probability is None:
            broken = ~np.isfinite(predicted.point).all(axis=1)
        else:
            broken = np.isnan(predicted.probability).any(axis=(1, 2))
        sums, row_sums = [], []
        for metric in self.metrics:
            of_rows = np.zeros((count, 3))
            if by_row and isinstance(metric, MeanLoss):
                losses, counted = metric.function(truth, predicted), truth.weights > 0
                sums.append(metric.sums_from_total(losses @ truth.weights, truth))
                losses = losses if counted.all() else losses[:, counted]
                of_rows[:, 0], of_rows[:, 1] = counted.sum(), losses.sum(axis=1)
                of_rows[:, 2] = np.einsum("cm,cm->c", losses, losses)
            else:
                sums.append(metric.sums(truth, predicted))
            row_sums.append(of_rows)
        return Measured(sums, row_sums, broken)


def _thresholded(predicted: Predictions, data: Data) -> Predictions:
    if data.threshold is None or predicted.probability is None:
        return predicted
    return predicted._replace(point=labels_at(predicted.probability, data.event, data.threshold))


def labels_at(probability: np.ndarray, event: Any, threshold: float) -> np.ndarray:
    """Predict the event from `threshold` up, and otherwise the likeliest other class."""
    others = probability.copy()
    others[..., event] = -np.inf
    return np.where(probability[..., event] >= threshold, event, others.argmax(axis=-1))
