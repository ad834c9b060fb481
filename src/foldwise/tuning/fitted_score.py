"""Scores a fitted model as scikit-learn's scorers do, so that greater is better."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from foldwise.engine.paths.refit import EstimatorFit
from foldwise.engine.sample import Blocks
from foldwise.metrics import HeldOut, resolve_metrics
from foldwise.outcomes import data_of


@dataclass(frozen=True, eq=False)
class FittedScore:
    """A function of (estimator, X, y) for the one at `position` of the metrics that are `given`."""

    given: Any
    position: int
    keywords: Mapping[str, Any]  # the event, threshold and horizon

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        keywords = {**self.keywords, "sample_weight": sample_weight}
        data = data_of([estimator], X, y, is_fitted=True, **keywords)
        metric = resolve_metrics(self.given, data, [estimator])[self.position]
        if metric.asks_estimator:
            return float(metric.finish(metric.sums_of_estimator(estimator, X, y, data.weights))[0])
        rows, fit = Blocks(data).everything(), EstimatorFit(np.zeros(1, int), estimator)
        predicted = data.outcome.predictions(partial(fit.predict, rows), [metric.needs])
        return -float(metric.badness(metric.score(HeldOut.of(data, rows.rows, predicted)))[0])
