"""A study's checked input, and the way from there to scores."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from foldwise.calls.cautions import note_blind_searches, note_unseen_classes
from foldwise.calls.failures import explained
from foldwise.calls.leaks import refuse_frozen, refuse_own_rows
from foldwise.calls.options import ROW_KEYWORDS, Options
from foldwise.common import notes
from foldwise.common.errors import FoldwiseError
from foldwise.common.spelling import either, keyword
from foldwise.data import Data
from foldwise.designs import Scheme, resolve_design
from foldwise.engine.path import Path
from foldwise.engine.paths.offsets import is_offset
from foldwise.engine.planner import Outer, SelfPlanning, models_of, plan
from foldwise.engine.run import run
from foldwise.engine.scores import Scores
from foldwise.engine.scoring import Scoring
from foldwise.metrics import Metric, resolve_metrics
from foldwise.metrics.resolve import asks_estimator
from foldwise.metrics.scorers import SeveralScores, by_key, require_predictions
from foldwise.outcomes import data_of

Grid = Sequence[Mapping[str, Any]]
Value = TypeVar("Value")


@dataclass(frozen=True, eq=False)
class Study:
    """An estimator, its rows, their splits, and the metrics, of which the first decides."""

    estimator: Any
    data: Data
    scheme: Scheme
    metrics: Sequence[Metric]
    options: Options
    notes: tuple[str, ...] = ()
    scores_training: bool = False  # on all of each split's training rows

    def __post_init__(self) -> None:
        if any(map(is_offset, self.data.params)):
            require_predictions(self.metrics, "an offset wouldn't reach its predictions")

    @classmethod
    def of(
        cls, estimator: Any, X: Any, y: Any, keywords: Mapping[str, Any], grid: Grid = ({},)
    ) -> "Study":
        """Check a user's call, for the candidates of `grid`."""
        options, models = Options.of(keywords), checked_models(estimator, grid)
        data = data_for(models, X, y, keywords, [estimator])
        return cls.on(estimator, data, options, resolve_metrics(options.metric, data, models))

    @classmethod
    def on(cls, estimator: Any, data: Data, options: Options, metrics: Sequence[Metric]) -> "Study":
        """Split rows that are already checked."""
        with notes.collecting() as log:
            scheme = resolve_design(options.cv, data).apply(data, options.random_state)
            note_unseen_classes(data, scheme)
            note_blind_searches(estimator, data, scheme)
        for metric in metrics:
            if _lacks_pairs(metric, scheme):
                raise FoldwiseError(
                    f"{metric.name} compares rows within a split, and leave-one-out tests one row "
                    f"at a time; use k-fold, such as {keyword('cv', 10)} or "
                    f"{either('fw.folds(5, repeats=10)', '--cv 5 --repeats 10')}."
                )
        return cls(estimator, data, scheme, metrics, options, tuple(log.notes))

    def scored_also_by(self, names: Sequence[str]) -> "Study":
        """Add those of some built-in metrics that every candidate and these splits can have."""
        metrics, models = {each.name: each for each in self.metrics}, models_of(self.estimator)
        for name in names:
            with suppress(FoldwiseError):  # it needs probabilities or a named event
                (metric,) = resolve_metrics(name, self.data, models)
                is_served = all(self.data.outcome.may_give(each, metric.needs) for each in models)
                if is_served and not _lacks_pairs(metric, self.scheme):
                    metrics.setdefault(name, metric)
        return replace(self, metrics=list(metrics.values()))

    def paths(self, grid: Grid) -> list[Path]:
        """Plan the fitting of every setting of `grid`."""
        return plan(self.estimator, grid, self.data, self.outer)

    @property
    def outer(self) -> Outer:
        """What the planner needs to know of this study."""
        is_whole = self.options.models or any(each.asks_estimator for each in self.metrics)
        options, scheme = self.options, self.scheme
        return Outer(scheme.design, self.metrics[0], options.shortcuts, True, is_whole, scheme)

    def scoring(self, keep: bool = False, train: bool = False) -> Scoring:
        """Return the tally for this study's metrics."""
        by_row = self.scheme.leaves_one_out or self.scheme.n_splits == 1
        is_rough = train and not self.scheme.leaves_one_out
        train = is_rough or (self.scores_training and not self.scheme.leaves_one_out)
        in_folds, models = self.scheme.is_partition, self.options.models
        return Scoring(self.metrics, keep, train, by_row, is_rough, in_folds, models)

    def score(self, paths: Sequence[Path], scoring: Scoring, all_rows: bool = False) -> Scores:
        """Run `paths` over the splits. If every candidate fails, raise the first error."""
        observed = run(
            paths, self.data, self.scheme.rounds, scoring, self.options.execution, all_rows
        )
        count = sum(len(path.candidates) for path in paths)
        return some_sound(Scores(observed, scoring, self.data, self.scheme, count))


def some_sound(scores: Scores) -> Scores:
    """Raise the first error if every candidate failed."""
    if np.all(scores.failed):
        raise explained(scores.errors[0], scores.data)
    return scores


def _lacks_pairs(metric: Metric, scheme: Scheme) -> bool:
    return metric.compares_rows and scheme.split_sizes[1].max() == 1


def checked_models(estimator: Any, grid: Grid = ({},)) -> list[Any]:
    """Refuse what can't be cross-validated, and list the models of a grid's candidates."""
    if isinstance(estimator, type):
        raise FoldwiseError(f"The estimator is a class; give an instance, {estimator.__name__}().")
    if not all(hasattr(estimator, name) for name in ("fit", "get_params")):
        raise FoldwiseError(
            f"A {type(estimator).__name__} is not an estimator; give a scikit-learn model first, "
            "then X and y."
        )
    refuse_frozen([estimator, grid])
    models = models_of(estimator, grid)
    for model in models:
        # A stack has no `predict` until it is fitted, but its tags say what it is.
        is_tagged = hasattr(model, "__sklearn_tags__") and get_tags(model).estimator_type
        if not (hasattr(model, "predict") or is_tagged):
            raise FoldwiseError(
                f"This {type(estimator).__name__} doesn't predict; end a pipeline with a model. "
                "For a model without a target, use scikit-learn's own searches."
            )
    return models


def data_for(
    models: Sequence[Any], X: Any, y: Any, keywords: Mapping[str, Any], wholes: Sequence[Any] = ()
) -> Data:
    """Check the rows for the models' kind of outcome. `wholes` are the estimators around them."""
    data = data_of(models, X, y, **row_keywords(keywords, wholes))
    refuse_own_rows(data)
    return data


def row_keywords(keywords: Mapping[str, Any], estimators: Sequence[Any]) -> dict[str, Any]:
    """Pick those about the rows. A study without a horizon takes the one its models tune at."""
    of_rows = {name: keywords[name] for name in ROW_KEYWORDS if name in keywords}
    if of_rows.get("horizon") is not None:
        return of_rows
    if len(horizons := {_own_horizon(each) for each in estimators} - {None}) > 1:
        raise FoldwiseError("The models are tuned at different horizons; give them all the same.")
    return of_rows | {"horizon": next(iter(horizons), None)}


def _own_horizon(estimator: Any) -> float | None:
    if isinstance(estimator, Pipeline):
        return _own_horizon(estimator.steps[-1][1])
    return estimator.horizon if isinstance(estimator, SelfPlanning) else None


def by_each_score(
    study: Callable[[Mapping[str, Any]], Value], keywords: Mapping[str, Any]
) -> Value:
    """Run a study. If its scorer turns out to give a dict, start again with a metric a key."""
    try:
        return study(keywords)
    except SeveralScores as found:
        if not asks_estimator(keywords.get("metric")):
            raise
        return study({**keywords, "metric": by_key(keywords["metric"], found.keys)})
