"""The model without predictors."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from foldwise.engine.path import Fit, Path, Want
from foldwise.engine.sample import Blocks, Sample
from foldwise.metrics import Predictions
from foldwise.metrics.metric import ratio


class Baseline(Path):
    """Predicts the training rows' mean or class shares.

    Its label is the majority of all rows: a training set's own majority tends to be the test
    set's minority, which would make the baseline look worse than guessing.
    """

    candidates = np.zeros(1, int)
    batch = 1024

    def fit(self, train: Sample) -> Iterable[Fit]:
        assert train.counts is not None
        totals = train.counts @ _block_totals(train.blocks)
        return [_MeanFit(train.blocks, lambda sample: totals[None])]

    def leave_one_out(self, sample: Sample) -> Sequence[Fit]:
        blocks = sample.blocks
        totals = _block_totals(blocks)
        others = np.zeros_like(totals)  # summed from both ends, since subtracting can cancel
        others[1:] += np.cumsum(totals[:-1], axis=0)
        others[:-1] += np.cumsum(totals[:0:-1], axis=0)[::-1]
        return [_MeanFit(blocks, lambda tile: others[blocks.labels[tile.rows]])]

    def reasons(self) -> list[str]:
        return ["The baseline needs only each block's totals."]


def _block_totals(blocks: Blocks) -> np.ndarray:
    """Return each block's weight by class; for a numeric target, its weight and weighted sum."""

    def compute() -> np.ndarray:
        data, count = blocks.data, blocks.count
        weights = np.ones(data.n) if data.fit_weights is None else data.fit_weights
        if data.classes is None:
            columns = [weights, weights * (data.y - data.centre)]
        else:
            columns = [weights * (data.y == each) for each in range(data.n_classes)]
        return np.column_stack([np.bincount(blocks.labels, each, count) for each in columns])

    return blocks.shared(Baseline, compute)


class _MeanFit(Fit):
    candidates = Baseline.candidates

    def __init__(self, blocks: Blocks, totals_for: Callable[[Sample], np.ndarray]) -> None:
        self.blocks, self.totals_for = blocks, totals_for

    def predict(self, sample: Sample, want: Want) -> Predictions:
        blocks, totals = self.blocks, self.totals_for(sample)
        copies = len(sample) // len(totals)  # one row of totals, or one for each row
        if blocks.data.classes is None:
            means = blocks.data.centre + ratio(totals[:, 1], totals[:, 0])
            return Predictions(means.repeat(copies)[None])
        majority = blocks.shared("majority", lambda: _block_totals(blocks).sum(axis=0).argmax())
        shares = ratio(totals, totals.sum(axis=1, keepdims=True))
        return Predictions(np.full((1, len(sample)), majority), shares.repeat(copies, axis=0)[None])
