"""Reads the `metric` keyword."""

import inspect
from dataclasses import replace
from functools import partial
from typing import Any

from sklearn.metrics import average_precision_score, get_scorer, get_scorer_names, roc_auc_score

from foldwise.data import Data
from foldwise.display import settings
from foldwise.errors import FoldwiseError, unknown
from foldwise.metrics.calibration import CALIBRATION
from foldwise.metrics.confusion import CONFUSION
from foldwise.metrics.losses import LOSSES
from foldwise.metrics.metric import Metric
from foldwise.metrics.ranking import RANKING

BUILT_IN: dict[str, Metric] = {m.name: m for m in (*LOSSES, *CONFUSION, *RANKING, *CALIBRATION)}

# scikit-learn's names for the same things: of its scorers, and of the functions inside them.
_SYNONYMS = {
    "mean_squared_error": "mse",
    "root_mean_squared_error": "rmse",
    "mean_absolute_error": "mae",
    "zero_one_loss": "error",
    "brier_score": "brier",
    "brier_score_loss": "brier",
    "roc_auc": "auc",
    "roc_auc_ovr": "auc",
    "recall": "sensitivity",
    "precision": "ppv",
}


def canonical_name(name: str) -> str:
    """Return foldwise's name for a metric. Scores are never negated, so `neg_` goes."""
    name = name.strip().casefold().removeprefix("neg_")
    return _SYNONYMS.get(name, name)


def resolve_metrics(metric: Any, data: Data, estimator: Any) -> tuple[Metric, ...]:
    """Return the metrics that `metric` names, checked against the data and the estimator."""
    if metric is None and data.classes is None:
        metric = "mse"
    elif metric is None:
        metric = "log_loss" if hasattr(estimator, "predict_proba") else "error"
    if data.threshold is not None and not hasattr(estimator, "predict_proba"):
        raise FoldwiseError(
            "threshold needs probabilities, which this estimator doesn't give; drop it."
        )
    wanted = metric if isinstance(metric, list | tuple) else [metric]
    if not wanted:
        raise FoldwiseError("metric is an empty list; name at least one, or leave it out.")
    metrics: dict[str, Metric] = {}
    for each in (_one(entry, data) for entry in wanted):
        if each.name in metrics and isinstance(each.function, partial) and each.function.keywords:
            each = replace(each, name=f"{each.name} ({settings(each.function.keywords)})")
        if metrics.setdefault(each.name, each) != each:
            raise FoldwiseError(f"Two metrics are called {each.name!r}; name them with fw.Metric.")
        _check_task(each, data, estimator)
        each.check(data)
    return tuple(metrics.values())


def _one(entry: Any, data: Data) -> Metric:
    if isinstance(entry, Metric):
        return entry
    if isinstance(entry, str):
        name = canonical_name(entry)
        if name in BUILT_IN:
            return BUILT_IN[name]
        for spelling in (name, f"neg_{name}"):
            if spelling in get_scorer_names():
                return _from_scorer(get_scorer(spelling), name, data)
        raise unknown("metric", entry, [*BUILT_IN, *get_scorer_names()])
    if hasattr(entry, "_score_func"):
        return _from_scorer(entry, None, data)
    if callable(entry) and _required_arguments(entry) == 2:
        return Metric(_name_of(entry), entry, _point_kind(data))
    raise FoldwiseError(
        f"The metric {_name_of(entry)!r} isn't a function of (y, prediction); give a name, "
        "a scorer from make_scorer, or fw.Metric(name, function, needs=..., best=...)."
    )


def _from_scorer(scorer: Any, name: str | None, data: Data) -> Metric:
    """Unpack a scorer, which has no public way to score predictions that are already made."""
    function, keywords = scorer._score_func, scorer._kwargs
    best = "high" if scorer._sign > 0 else "low"
    methods = scorer._response_method
    methods = {methods} if isinstance(methods, str) else set(methods)
    ranks = "decision_function" in methods or function in (roc_auc_score, average_precision_score)
    needs = "ranking" if ranks else "probability"
    needs = _point_kind(data) if "predict" in methods else needs
    if name is None:
        name = _name_of(function)
        twin = BUILT_IN.get(canonical_name(name.removesuffix("_score")))
        is_plain = not keywords and getattr(function, "__module__", "").startswith("sklearn.")
        kinds = (needs, "ranking") if needs == "probability" else (needs,)
        if twin and is_plain and twin.best == best and twin.needs in kinds:
            return twin
    if "predict" not in methods and data.classes is not None and data.n_classes == 2:
        keywords = _for_events_as_ones(
            keywords, data.classes[1 if data.event is None else data.event]
        )
    return Metric(name, partial(function, **keywords), needs, best)


def _for_events_as_ones(keywords: dict[str, Any], event: Any) -> dict[str, Any]:
    """Drop the keywords that spell out labels, since the function will be given 0 and 1."""
    if keywords.get("pos_label") not in (None, event):
        raise FoldwiseError(
            f"The scorer's pos_label isn't the event; pass event={keywords['pos_label']!r} too."
        )
    return {name: value for name, value in keywords.items() if name not in ("pos_label", "labels")}


def _check_task(metric: Metric, data: Data, estimator: Any) -> None:
    if (metric.needs == "value") != (data.classes is None):
        kind, example = ("regressor", "mse") if data.classes is None else ("classifier", "error")
        raise FoldwiseError(
            f"The metric {metric.name!r} doesn't apply to a {kind}; choose one such as {example!r}."
        )
    sources = {"probability": ["predict_proba"], "ranking": ["predict_proba", "decision_function"]}
    if metric.needs in sources and not any(hasattr(estimator, m) for m in sources[metric.needs]):
        raise FoldwiseError(
            f"The metric {metric.name!r} needs probabilities, which this estimator doesn't give; "
            "choose a metric of labels such as 'error', or use CalibratedClassifierCV."
        )


def _point_kind(data: Data) -> str:
    return "value" if data.classes is None else "label"


def _name_of(function: Any) -> str:
    return str(getattr(function, "__name__", type(function).__name__))


def _required_arguments(function: Any) -> int:
    parameters = inspect.signature(function).parameters.values()
    return sum(
        each.default is each.empty and each.kind <= each.POSITIONAL_OR_KEYWORD
        for each in parameters
    )
