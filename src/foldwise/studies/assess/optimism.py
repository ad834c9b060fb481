"""The extra scoring that a bootstrap assessment needs."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np

from foldwise.engine.path import Fit
from foldwise.engine.sample import Sample
from foldwise.engine.scores import Scores
from foldwise.engine.scoring import Scored, Scoring
from foldwise.engine.tally import ALL_ROWS
from foldwise.inference.intervals.bootstrap_estimates import BootstrapEstimates
from foldwise.metrics import Metric, Truth


class OnAllRows(NamedTuple):
    """A draw's sums on all the rows, by metric, with the fit's own detail."""

    sums: Sequence[np.ndarray]
    detail: Any


@dataclass(frozen=True)
class DrawScoring(Scoring):
    """Also scores each draw's fit on all rows, and keeps the predictions of the fit to all rows."""

    @classmethod
    def like(cls, scoring: Scoring) -> "DrawScoring":
        """Extend a study's tally."""
        return cls(**{each.name: getattr(scoring, each.name) for each in fields(scoring)})

    def _scored(self, fit: Fit, split: int, train: Sample, test: Sample) -> Scored:
        everything = train.blocks.shared(DrawScoring, train.blocks.everything)
        whole = self._measure(fit, everything, hold=True)
        if split == ALL_ROWS:
            return Scored(whole, None, fit.detail)
        assert whole.predictions is not None
        # Every row is now predicted, so the draw's own rows and the rest need only be picked out.
        left_out = whole.predictions.take(test.rows)
        tested = self._reduce(test.truth, left_out, self.by_row)
        if self.holds_predictions:
            tested = tested._replace(rows=test.rows, predictions=left_out)
        trained = self._reduce(train.truth, whole.predictions.take(train.rows), False)
        return Scored(tested, trained, OnAllRows(whole.sums, fit.detail))


def bootstrap_estimates(scores: Scores, metric: Metric) -> BootstrapEstimates:
    """Read one model's estimates from what came of `DrawScoring`."""
    index, details = scores.scoring.metrics.index(metric), scores.details()
    on_all = np.concatenate([d[0].sums[index] for split, d in details.items() if split != ALL_ROWS])
    gaps = metric.finish(scores.sums(metric, "train")[0]) - metric.finish(on_all)
    whole = next(each.value.test for each in scores.observed.entries if each.split == ALL_ROWS)
    assert whole.predictions is not None
    truth, out_of_bag = Truth.of(scores.data, whole.rows), float(scores.pooled(metric)[0])
    return BootstrapEstimates.of(metric, out_of_bag, gaps, truth, whole.predictions)
