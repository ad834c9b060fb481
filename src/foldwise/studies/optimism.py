"""The extra scoring that a bootstrap assessment needs."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np

from foldwise.engine.path import Fit
from foldwise.engine.run import ALL_ROWS
from foldwise.engine.sample import Sample
from foldwise.engine.scores import Scores
from foldwise.engine.scoring import Scored, Scoring
from foldwise.inference.bootstrap_estimates import BootstrapEstimates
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

    def observe(self, fit: Fit, split: int, train: Sample, test: Sample) -> Scored:
        if split == ALL_ROWS:
            return Scored(self._measure(fit, test, hold=True), None, fit.detail)
        everything = train.blocks.shared(DrawScoring, train.blocks.everything)
        detail = OnAllRows(self._measure(fit, everything).sums, fit.detail)
        return super().observe(fit, split, train, test)._replace(detail=detail)


def bootstrap_estimates(scores: Scores, metric: Metric) -> BootstrapEstimates:
    """Read one model's estimates from the outcome of `DrawScoring`."""
    index, details = scores.scoring.metrics.index(metric), scores.details()
    on_all = np.concatenate([d[0].sums[index] for split, d in details.items() if split != ALL_ROWS])
    gaps = metric.finish(scores.sums(metric, "train")[0]) - metric.finish(on_all)
    whole = next(each.value.test for each in scores.outcome.entries if each.split == ALL_ROWS)
    assert whole.predictions is not None
    truth, out_of_bag = Truth.of(scores.data, whole.rows), float(scores.pooled(metric)[0])
    return BootstrapEstimates.of(metric, out_of_bag, gaps, truth, whole.predictions)
