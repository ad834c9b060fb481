"""The model without predictors."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

import numpy as np

from foldwise.data import Predictions
from foldwise.data.outcome import Constant
from foldwise.engine.path import Fit, Path
from foldwise.engine.sample import Blocks, Sample
from foldwise.metrics import Metric, Truth
from foldwise.metrics.arithmetic import ratio


class Baseline(Path):
    """Predicts from the training rows' means, and where that suits the metric, by a `constant`.

    Rows that have an exposure get the training rows' overall rate times their own, for any metric.
    """

    candidates = np.zeros(1, int)
    batch, is_threaded, solves_left_out = 1024, True, True

    def __init__(self, constant: Constant | None, chooser: Metric | None = None) -> None:
        """With a `chooser`, each training set has the constant that is best for it by that."""
        self.constant, self.chooser = constant, chooser

    def fit(self, train: Sample) -> Iterable[Fit]:
        if not train.data.outcome.is_scored_as_it_is:  # its weights depend on the training rows
            mass, train = _fitted(train).weights.sum(), Blocks(train.as_scored(())).everything()
            events = _block_totals(train.blocks)[0, 2]  # the rest of the mass may be censored
            totals = np.array([[mass, mass - events, events]])
        else:
            assert train.counts is not None
            totals = (train.counts @ _block_totals(train.blocks))[None]
        chooser = self.chooser if train.data.exposure is None else None
        constant = chooser.best_constant(_fitted(train)) if chooser else self.constant
        point = None if constant is None else np.array([constant.of(*_fitted(train)[:2])])
        return [_ConstantFit(totals, point, lambda tile: np.zeros(len(tile), np.intp))]

    def leave_one_out(self, sample: Sample) -> Sequence[Fit] | None:
        if not sample.data.outcome.is_scored_as_it_is:
            return None
        totals, labels = _block_totals(sample.blocks), sample.blocks.labels
        others = np.zeros_like(totals)  # summed from both ends, since subtracting can cancel
        others[1:] += np.cumsum(totals[:-1], axis=0)
        others[:-1] += np.cumsum(totals[:0:-1], axis=0)[::-1]
        point = None if self.constant is None else self.constant.left_out(*_fitted(sample)[:2])
        return [_ConstantFit(others[labels], point, lambda tile: tile.rows)]

    def reasons(self) -> list[str]:
        return ["The baseline needs only each block's totals."]


def _fitted(sample: Sample) -> Truth:
    """Return a sample's outcomes, with the weights that a fit would get."""
    weights = sample.fit_weights
    return Truth(sample.y, np.ones(len(sample)) if weights is None else weights, sample.data)


def _block_totals(blocks: Blocks) -> np.ndarray:
    """Return each block's weight, and its weighted sums of the outcome's statistics."""

    def compute() -> np.ndarray:
        data = blocks.data
        weights = np.ones(data.n) if data.fit_weights is None else data.fit_weights
        if data.exposure is None:
            summed = 1, *data.outcome.statistics(data.y - data.centre).T
        else:
            summed = data.exposure, data.y
        columns = (weights * each for each in summed)
        return np.column_stack([np.bincount(blocks.labels, each, blocks.count) for each in columns])

    return blocks.shared(Baseline, compute)


class _ConstantFit(Fit):
    candidates = Baseline.candidates

    def __init__(
        self, totals: np.ndarray, point: np.ndarray | None, whose: Callable[[Sample], np.ndarray]
    ) -> None:
        self.means, self.point, self.whose = ratio(totals[:, 1:], totals[:, :1]), point, whose

    def with_estimator(self, use: Callable[[Any, Sample], Any], sample: Sample) -> Any:
        return np.zeros((1, 2))  # there is none, and so no sums

    def predict(self, sample: Sample, wanted: Collection[str]) -> Predictions:
        data, whose = sample.data.scored, self.whose(sample)
        if data.exposure is not None:
            return data.outcome.from_means(
                (self.means[whose] * data.exposure[sample.rows, None])[None]
            )
        predicted = data.outcome.from_means((data.centre + self.means[whose])[None])
        if self.point is not None:
            predicted[data.outcome.point] = self.point[whose][None]
        return predicted
