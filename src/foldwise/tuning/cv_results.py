"""A search's scores and times, laid out as `GridSearchCV` does."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from foldwise.common.errors import FoldwiseError, is_count
from foldwise.engine.scores import Scores
from foldwise.engine.tally import ALL_ROWS
from foldwise.metrics import Metric
from foldwise.metrics.arithmetic import mean_of_defined


def column_names(given: Any, metrics: Sequence[Metric]) -> list[str]:
    """Name the metrics as the user spelled them, or "score" if only one was `given`."""
    if not isinstance(given, Mapping | list | tuple):
        return ["score"] if len(metrics) == 1 else [each.name for each in metrics]
    is_spelled = len(given) == len(metrics) and all(isinstance(each, str) for each in given)
    return [*given] if is_spelled else [each.name for each in metrics]


def picked_by(
    rule: Callable[[dict[str, Any]], Any], given: Any, grid: list[dict[str, Any]], scores: Scores
) -> int:
    """Have a function of the columns choose a candidate."""
    index = rule(cv_results(scores, grid, column_names(given, scores.scoring.metrics)))
    if not (is_count(index, 0) and index < len(grid)):
        raise FoldwiseError(
            f"refit returned {index!r}; have it return a position from 0 to {len(grid) - 1}."
        )
    if scores.failed[index]:
        raise FoldwiseError(
            f"refit chose candidate {index}, which failed and has no score; have it pass over NaN."
        )
    return int(index)


def cv_results(scores: Scores, grid: list[dict[str, Any]], names: Sequence[str]) -> dict[str, Any]:
    """Return the columns, in which greater is better. `names` are those of the metrics."""
    results = _times(scores)
    for name in dict.fromkeys(name for setting in grid for name in setting):
        results[f"param_{name}"] = _column(grid, name)
    results["params"] = grid
    for name, metric in zip(names, scores.scoring.metrics, strict=True):
        results |= _scores(scores, metric, name)
    return results


def _times(scores: Scores) -> dict[str, Any]:
    """Share each fit's time among the candidates that it served."""
    columns = 1 if scores.scheme.leaves_one_out else scores.scheme.n_splits
    seconds = np.full((scores.count, 2, columns), np.nan)
    for split, candidates, timing in scores.observed.timings:
        if split != ALL_ROWS:
            place = np.s_[candidates, :, max(split, 0) % columns]
            each = np.array(timing) / len(candidates) * columns / scores.scheme.n_splits
            seconds[place] = np.nan_to_num(seconds[place]) + each
    return {
        f"{figure}_{work}_time": np.nan_to_num(values)
        for index, work in enumerate(("fit", "score"))
        for figure, values in _mean_and_deviation(seconds[:, index]).items()
    }


def _mean_and_deviation(by_split: np.ndarray) -> Mapping[str, np.ndarray]:
    mean = mean_of_defined(by_split)
    with np.errstate(invalid="ignore"):
        return {"mean": mean, "std": np.sqrt(mean_of_defined((by_split - mean[:, None]) ** 2))}


def _column(grid: Sequence[Mapping[str, Any]], name: str) -> np.ma.MaskedArray:
    values = [setting[name] for setting in grid if name in setting]
    is_numeric = all(isinstance(value, int | float) for value in values)
    column = np.ma.masked_all(len(grid), np.array(values).dtype if is_numeric else object)
    for index, setting in enumerate(grid):
        if name in setting:
            column[index] = setting[name]
    return column


def _scores(scores: Scores, metric: Metric, name: str) -> dict[str, np.ndarray]:
    def signed(values: np.ndarray) -> np.ndarray:
        return values if metric.best is None else -metric.badness(values)

    pooled, by_split = signed(scores.pooled(metric)), scores.by_split(metric)
    splits = pooled[:, None] if by_split is None else signed(by_split)
    results = {f"split{k}": each for k, each in enumerate(splits.T) if by_split is not None}
    # A dropped candidate's few splits may have been the easy ones.
    results |= _mean_and_deviation(np.where(scores.is_sound[:, None], splits, np.nan))
    ranks = np.searchsorted(np.sort(-pooled), -pooled).astype(np.int32) + 1
    results |= {"rank": ranks, "pooled": pooled}
    results = {f"{figure}_test_{name}": values for figure, values in results.items()}
    if scores.scoring.train:
        trained = signed(metric.finish(scores.sums(metric, "train")))
        figures = {f"split{k}": each for k, each in enumerate(trained.T)}
        figures |= _mean_and_deviation(np.where(scores.is_sound[:, None], trained, np.nan))
        results |= {f"{figure}_train_{name}": values for figure, values in figures.items()}
    return results
