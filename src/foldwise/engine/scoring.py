"""The tally that scores predictions where they are made."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from foldwise.data import Data, Predictions
from foldwise.engine.path import CandidateFailed, Fit
from foldwise.engine.predicting import by_tile, predict
from foldwise.engine.sample import Sample
from foldwise.engine.tally import ALL_ROWS, EACH_ROW
from foldwise.metrics import Metric, Truth

MOST_TRAINED = 1000  # of a split's training rows, unless it tests more
FEWEST_PROBED, MOST_PROBED = 500, 20_000  # rows in all folds together; between these, a tenth


def probed_rows(data: Data) -> np.ndarray:
    """Choose the rows that tell how far k folds' models overfit, with enough of each class."""
    share, codes = (
        np.clip(0.1, FEWEST_PROBED / data.n, MOST_PROBED / data.n),
        data.scored.class_codes,
    )
    if codes is not None:
        counts = np.bincount(codes)
        share = max(share, FEWEST_PROBED / 4 / counts[counts > 0].min())
    return np.random.default_rng(0).random(data.n) < share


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
    model: Any = None


@dataclass(frozen=True)
class Scoring:
    """Scores each fit on its test rows, in tiles, so that rows × candidates is rarely held."""

    metrics: Sequence[Metric]
    keep: bool = False  # hold the test rows' predictions, with those that frames show
    train: bool = False  # also score each split's own training rows
    by_row: bool = False  # there are no folds to take a standard error from, so rows must serve
    # Where a rough training score will do, a split scores some of its training rows. In k folds
    # those are of the next fold, so that each is seen once from inside and once from outside.
    is_rough: bool = False
    in_folds: bool = False
    keeps_models: bool = False

    def __getstate__(self) -> dict[str, Any]:
        # What is cached along the way must not change a checkpoint's key.
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def observe(self, fit: Fit, split: int, train: Sample, test: Sample) -> Scored:
        scored = self._scored(fit, split, train, test)
        if self.keeps_models:
            return scored._replace(model=fit.with_estimator(lambda model, _: model, test))
        return scored

    def _scored(self, fit: Fit, split: int, train: Sample, test: Sample) -> Scored:
        if split == ALL_ROWS:
            return Scored(self._measure(fit, test), None, fit.detail)
        tested = self._measure(fit, test, self.holds_predictions, self.by_row)
        if not self.train or split == EACH_ROW:
            return Scored(tested, None, fit.detail)
        if self.is_rough and self.in_folds:
            block = (int(test.blocks.labels[test.rows[0]]) + 1) % test.blocks.count
            rows = test.blocks.rows_between(block, block + 1)
            train = train.select(rows[train.data.once(probed_rows, probed_rows)[rows]])
            return Scored(
                tested, self._measure(fit, train, True) if len(train) else None, fit.detail
            )
        if self.is_rough and len(train) > (most := max(MOST_TRAINED, len(test))):
            picked = np.random.default_rng(split).choice(len(train), most, False)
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

    @cached_property
    def _asks_estimator(self) -> bool:
        return any(metric.asks_estimator for metric in self.metrics)

    def _measure(
        self, fit: Fit, sample: Sample, hold: bool = False, by_row: bool = False
    ) -> Measured:
        measured = self._of_predictions(fit, sample, hold, by_row)
        if not self._asks_estimator:
            return measured
        sums = [
            fit.with_estimator(partial(_scored_by, each), sample) if each.asks_estimator else own
            for each, own in zip(self.metrics, measured.sums, strict=True)
        ]
        return measured._replace(sums=sums)

    def _of_predictions(self, fit: Fit, sample: Sample, hold: bool, by_row: bool) -> Measured:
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
                summed = np.empty(0) if metric.asks_estimator else metric.sums(truth, predicted)
            sums.append(summed)
            row_sums.append(of_rows)
        return Measured(sums, row_sums, predicted.undefined)


def _scored_by(metric: Metric, model: Any, sample: Sample) -> np.ndarray:
    weights = None if sample.data.weights is None else sample.data.weights[sample.rows]
    try:
        return metric.sums_of_estimator(model, sample.X(), sample.target, weights)
    except Exception as error:
        raise CandidateFailed from error
