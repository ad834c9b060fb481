"""The model without predictors, on a study's own splits."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from foldwise.calls.study import Grid, Study
from foldwise.data import Data
from foldwise.data.outcome import Constant
from foldwise.engine.path import Path
from foldwise.engine.paths.baseline import Baseline
from foldwise.engine.scores import Scores
from foldwise.metrics import Metric, Truth


@dataclass(frozen=True, eq=False)
class _WithoutPredictors(Study):
    constant: Constant | None = None

    def paths(self, grid: Grid) -> list[Path]:
        return [Baseline(self.constant)]


def without_predictors(data: Data) -> Data:
    """Return the rows as a baseline sees them. A threshold is the model's, not the outcome's."""
    return replace(data, X=_index_only(data.X), outcome=data.outcome.without_threshold(), params={})


def _index_only(X: Any) -> Any:
    return X.iloc[:, :0] if isinstance(X, pd.DataFrame) else None


def best_constant(metric: Metric, data: Data) -> Constant | None:
    """Choose the constant for a metric, on the rows as a fit would weight them."""
    if data.exposure is not None:  # no constant can follow it
        return None
    fitted = data if data.weight_fit else replace(data, weights=None)
    return metric.best_constant(Truth.of(fitted, slice(None)))


def baseline_studies(study: Study) -> list[Study]:
    """Return a study for each constant that is the best for some of the metrics."""
    data, served = without_predictors(study.data), dict[Constant | None, list[Metric]]()
    options = replace(study.options, n_jobs=1, progress=False, checkpoint=None)
    options = replace(options, interval=options.interval and "auto", models=False)
    for metric in study.metrics:
        served.setdefault(best_constant(metric, data), []).append(metric)
    return [
        _WithoutPredictors(None, data, study.scheme, metrics, options, constant=constant)
        for constant, metrics in served.items()
    ]


def baselines_of(study: Study, keep: bool = False) -> dict[str, Scores]:
    """Score the baseline of each metric."""
    found: dict[str, Scores] = {}
    for plain in baseline_studies(study):
        scores = plain.score(plain.paths([{}]), plain.scoring(keep))
        found |= {metric.name: scores for metric in plain.metrics}
    return found
