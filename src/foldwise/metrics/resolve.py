"""Reads the `metric` keyword."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from sklearn.metrics import get_scorer, get_scorer_names

from foldwise.common.display import settings
from foldwise.common.errors import FoldwiseError, unknown
from foldwise.data import Data, Outcome
from foldwise.metrics.amounts import AMOUNTS
from foldwise.metrics.calibration import CALIBRATION
from foldwise.metrics.concordance import CONCORDANCE
from foldwise.metrics.confusion import CONFUSION
from foldwise.metrics.ici import ICI
from foldwise.metrics.losses import LOSSES
from foldwise.metrics.matthews import MCC
from foldwise.metrics.metric import Metric
from foldwise.metrics.observed_expected import OBSERVED_EXPECTED
from foldwise.metrics.ranking import RANKING
from foldwise.metrics.scorers import OfEstimator, Scorer

BUILT_IN: dict[str, Metric] = {
    m.name: m
    for m in (
        *LOSSES,
        *AMOUNTS,
        *CONFUSION,
        MCC,
        *RANKING,
        *CALIBRATION,
        CONCORDANCE,
        OBSERVED_EXPECTED,
        ICI,
    )
}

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


def resolve_metrics(
    metric: Any, data: Data, models: Sequence[Any], defaults: Sequence[str] = ()
) -> tuple[Metric, ...]:
    """Return the metrics that `metric` names, checked against the rows and the candidate models.

    The default is the first of `defaults`, or of the outcome's own, that every model can serve.
    """
    outcome = data.outcome
    if metric is None:
        *preferred, metric = defaults or outcome.default_metrics
        served = (
            m for m in preferred if all(outcome.may_give(e, BUILT_IN[m].needs) for e in models)
        )
        metric = next(served, metric)
    metrics: dict[str, Metric] = {}
    for each in _listed(metric, outcome):
        if each.name in metrics and isinstance(each, Scorer) and each.keywords:
            each = replace(each, name=f"{each.name} ({settings(each.keywords)})")
        known = metrics.setdefault(each.name, each)
        if known != each and not (known.rule and type(known) is type(each)):
            raise FoldwiseError(f"Two metrics are called {each.name!r}; name them with fw.Metric.")
    metrics = {name: each.for_models(models, outcome) for name, each in metrics.items()}
    for each in metrics.values():
        if each.needs not in (*outcome.methods, *outcome.either):
            raise FoldwiseError(
                f"The metric {each.name!r} doesn't apply to a {outcome.model_noun}; "
                f"choose one such as {outcome.default_metrics[-1]!r}."
            )
    for response in (outcome.point, *(each.needs for each in metrics.values())):
        if not any(outcome.may_give(model, response) for model in models):
            raise outcome.lacks(response)
    scored = (each if each.asks_estimator else outcome.scored_by(each) for each in metrics.values())
    return tuple(each.on(data if each.asks_estimator else data.scored) for each in scored)


def _listed(metric: Any, outcome: Outcome) -> list[Metric]:
    if isinstance(metric, Mapping | list | tuple) and not metric:
        kind = "dict" if isinstance(metric, Mapping) else "list"
        raise FoldwiseError(f"metric is an empty {kind}; name at least one, or leave it out.")
    if not isinstance(metric, Mapping):
        entries = metric if isinstance(metric, list | tuple) else [metric]
        return [_one(entry, outcome) for entry in entries]
    if not all(isinstance(name, str) and name for name in metric):
        raise FoldwiseError("metric's keys are names; give text, as in {'mine': 'mae'}.")
    return [replace(_one(entry, outcome), name=name) for name, entry in metric.items()]


def _one(entry: Any, outcome: Outcome) -> Metric:
    if isinstance(entry, Metric):
        return entry
    if isinstance(entry, str):
        name = entry.strip().casefold().removeprefix("neg_")
        if name != "roc_auc" and canonical_name(name) in BUILT_IN:
            return BUILT_IN[canonical_name(name)]
        for spelling in (name, f"neg_{name}"):
            if spelling in get_scorer_names():
                return _of_scorer(get_scorer(spelling), name, outcome)
        raise unknown("metric", entry, [*BUILT_IN, *get_scorer_names()])
    if hasattr(entry, "_score_func"):
        return _of_scorer(entry, _name_of(entry._score_func), outcome)
    if asks_estimator(entry):
        return OfEstimator(_name_of(entry), entry, outcome.point, "high")
    if callable(entry) and _required_arguments(entry) == 2:
        return Metric(_name_of(entry), entry, outcome.point)
    raise FoldwiseError(
        f"The metric {_name_of(entry)!r} isn't a function of (y, prediction); give a name, "
        "a scorer from make_scorer, or fw.Metric(name, function, needs=..., best=...)."
    )


def asks_estimator(entry: Any) -> bool:
    """Say whether something given as a metric is a function of (estimator, X, y)."""
    if not callable(entry) or hasattr(entry, "_score_func"):
        return False
    names = [*inspect.signature(entry).parameters]
    is_estimators_own = type(entry).__name__ == "_PassthroughScorer"  # from `check_scoring`
    # Its `y` may have a default.
    return is_estimators_own or _required_arguments(entry) == 3 or names[1:3] == ["X", "y"]


def _of_scorer(scorer: Any, name: str, outcome: Outcome) -> Metric:
    # Each fit numbers its clusters in its own way, so their predictions can't be pooled.
    if getattr(scorer._score_func, "__module__", "").startswith("sklearn.metrics.cluster"):
        return OfEstimator(name, scorer, outcome.point, "high")
    return _built_in_for(Scorer.of(scorer, name, outcome), outcome)


def _built_in_for(scorer: Scorer, outcome: Outcome) -> Metric:
    """Replace a scorer by the built-in metric, with its interval, that gives the same scores."""
    twin = BUILT_IN.get(canonical_name(_name_of(scorer.function).removesuffix("_score")))
    is_standard = getattr(scorer.function, "__module__", "").startswith("sklearn.")
    if twin and is_standard and not scorer.keywords and twin.best == scorer.best:
        # A ranking is the same measure of whichever scores the scorer asks for.
        ranks = twin.needs in outcome.either and scorer.needs != outcome.point
        if ranks or twin.needs == scorer.needs:
            return replace(twin, needs=scorer.needs)
    return scorer


def _name_of(function: Any) -> str:
    return str(getattr(function, "__name__", type(function).__name__))


def _required_arguments(function: Any) -> int:
    parameters = inspect.signature(function).parameters.values()
    return sum(
        each.default is each.empty and each.kind <= each.POSITIONAL_OR_KEYWORD
        for each in parameters
    )
