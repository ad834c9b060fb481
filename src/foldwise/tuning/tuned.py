"""An estimator that picks its own parameters by cross-validation."""

from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from functools import partial
from os import PathLike
from time import perf_counter
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, column_or_1d

from foldwise.calls.manual import RUNNING, with_keywords
from foldwise.calls.options import Keywords, Options, checks_names, seed_of
from foldwise.calls.study import Study
from foldwise.common.display import as_html, number, settings, wrapped
from foldwise.common.errors import FoldwiseError, unknown
from foldwise.data import Data, Predictions
from foldwise.engine.path import Path
from foldwise.engine.paths.as_scored import as_scored
from foldwise.engine.paths.offsets import call
from foldwise.engine.paths.refit import fit_model
from foldwise.engine.planner import Outer, SelfPlanning, models_of
from foldwise.engine.scores import Scores
from foldwise.engine.steps import Step
from foldwise.engine.tasks import all_rows_of
from foldwise.metrics.resolve import asks_estimator
from foldwise.metrics.scorers import SeveralScores, by_key
from foldwise.outcomes.survival.risks import gives_risk, risk_of
from foldwise.tuning.curve import curve_of
from foldwise.tuning.cv_results import column_names, cv_results, picked_by
from foldwise.tuning.fitted_score import FittedScore
from foldwise.tuning.grid import expand
from foldwise.tuning.nested import Nested
from foldwise.tuning.search import Search


def _offers(method: str) -> Callable[["Tuned"], bool]:
    def offers(tuned: "Tuned") -> bool:
        models = [tuned.best_estimator_] if hasattr(tuned, "best_estimator_") else tuned.models()
        return all(hasattr(model, method) for model in models)

    return offers


def _gives_risk(tuned: "Tuned") -> bool:
    horizon = tuned._outcome.horizon if hasattr(tuned, "_outcome") else tuned.horizon
    is_classified = horizon is not None and _offers("predict_proba")(tuned)
    return is_classified or all(map(gives_risk, tuned.models()))


@with_keywords(f"cv metric event threshold horizon weight_fit {RUNNING}")
class Tuned(SelfPlanning, MetaEstimatorMixin, BaseEstimator):
    """Picks parameters from `param_grid` by cross-validation, then refits on all rows.

    Assessing a `Tuned` is nested cross-validation. Unless `cv` and `metric` are set, it then tunes
    on the study's other folds, by the study's metric.

    `groups`, `time`, `sample_weight` and fit parameters go to `fit`.

    Parameters
    ----------
    estimator : estimator
        Any scikit-learn compatible estimator or pipeline. It is never changed.
    param_grid : dict or list of dicts
        What `GridSearchCV` takes.
    rule : {"best", "one_se"}, default="best"
        "one_se" picks the simplest candidate within one standard error of the best.
    n_iter : int, optional
        Draws that many candidates from lists or distributions.
    simpler : dict, optional
        `{"name": "low"}` or `"high"`: which end of an uncommon parameter is simpler.
    race : bool, default=False
        True stops fitting a candidate once the splits so far show that it can't win.
    refit : bool, str or callable, default=True
        False skips the fit to all rows. A name says which of several metrics decides. A function
        of `cv_results_` returns the position of the candidate to choose.
    train : bool, optional
        Whether `curve_` has training scores. By default it has where they take no further fits.
        True also puts each split's in `cv_results_`.

    Attributes
    ----------
    best_params_ : dict
    best_estimator_ : estimator
        Fitted to all rows.
    curve_ : Curve
        Every candidate's scores in their natural units, and when a race dropped it.
    cv_results_ : dict
        As `GridSearchCV` has it, so greater is better. Ranks go by `pooled_test_score`.
    best_index_ : int
    best_score_ : float
        The chosen candidate's `mean_test_score`. It flatters, since it was chosen.
    scorer_ : callable or dict of them
        Scores `(estimator, X, y)` in the units of `cv_results_`.
    n_splits_ : int
    refit_time_ : float

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> model = Tuned(Ridge(), {"alpha": [0.001, 0.1, 10]}, cv="loo", rule="one_se")
    >>> model.fit(*load_diabetes(return_X_y=True)).best_params_
    {'alpha': 0.1}
    """

    __metadata_request__fit = {"groups": True, "time": True}  # noqa: RUF012

    @checks_names
    def __init__(
        self,
        estimator: Any,
        param_grid: Any,
        *,
        cv: Any = None,
        metric: Any = None,
        rule: str = "best",
        n_iter: int | None = None,
        simpler: Mapping[str, str] | None = None,
        race: bool = False,
        refit: bool | str | Callable[[dict[str, Any]], int] = True,
        event: Any = None,
        threshold: float | None = None,
        horizon: float | None = None,
        weight_fit: bool = True,
        train: bool | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
        shortcuts: bool = True,
        progress: bool | str = "auto",
        checkpoint: str | PathLike[str] | None = None,
    ) -> None:
        self.estimator = estimator
        self.param_grid = param_grid
        self.cv = cv
        self.metric = metric
        self.rule = rule
        self.n_iter = n_iter
        self.simpler = simpler
        self.race = race
        self.refit = refit
        self.event = event
        self.threshold = threshold
        self.horizon = horizon
        self.weight_fit = weight_fit
        self.train = train
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.shortcuts = shortcuts
        self.progress = progress
        self.checkpoint = checkpoint

    def _keywords(self, keys: Sequence[str] | None = None) -> dict[str, Any]:
        own = {k: v for k, v in vars(self).items() if k in Keywords.__annotations__}
        return own | {"metric": self._metrics(keys)}

    def _metrics(self, keys: Sequence[str] | None = None) -> Any:
        """Return `metric`, with the one that `refit` names in the first place.

        `keys` are those of a scorer that gives a dict. Unless they are given, `refit` is one.
        """
        metric, first = self.metric, self.refit
        if keys is None and isinstance(first, str) and asks_estimator(metric):
            keys = [first]
        metric = by_key(metric, keys) if keys else metric
        if isinstance(first, bool | np.bool_) or callable(first):
            return metric
        if not isinstance(first, str):
            raise FoldwiseError(
                f"refit is {first!r}; give True, False, a metric's name or a function."
            )
        if not isinstance(metric, Mapping | list | tuple):
            return metric
        if first not in metric:
            raise unknown("metric for refit", first, map(str, metric))
        if isinstance(metric, Mapping):
            return {first: metric[first], **metric}
        return [first, *(each for each in metric if each != first)]

    def own_rule(self, grid: list[dict[str, Any]]) -> Callable[[Scores], int] | None:
        """Return the choice that `refit` makes, if it is a function."""
        if not callable(self.refit):
            return None
        if self.race or self.rule != "best":
            raise FoldwiseError(
                "A function as refit chooses from every candidate's scores; drop race and rule."
            )
        return partial(picked_by, self.refit, self.metric, grid)

    def fit(
        self,
        X: Any,
        y: Any = None,
        *,
        groups: Any = None,
        time: Any = None,
        sample_weight: Any = None,
        **params: Any,
    ) -> Self:
        """Choose, then refit. `params` go to the estimator's `fit`."""
        if np.asarray(y).shape[1:] == (1,):
            y = column_or_1d(y, warn=True)
        of_rows = {"groups": groups, "time": time, "sample_weight": sample_weight, "params": params}
        seed = seed_of(self.random_state)
        grid = expand(self.param_grid, self.n_iter, seed)

        def searched(keys: Sequence[str]) -> Study:
            keywords = self._keywords(keys) | of_rows | {"random_state": seed}
            study = Study.of(self.estimator, X, y, keywords, grid)
            study = replace(study, scores_training=bool(self.train))
            search, paths = Search.of(self, grid, study.metrics[0]), study.paths(grid)
            train = not any(path.fits(1) for path in paths) if self.train is None else self.train
            self.record(search, study, paths, search.scores(study, paths, study.outer, train))
            return study

        try:
            study = searched(())
        except SeveralScores as found:
            if not asks_estimator(self.metric):
                raise
            study = searched(found.keys)
        self.__dict__.pop("best_estimator_", None)
        if self.refit:
            start, everything = perf_counter(), all_rows_of(study.data, study.options.execution)
            if study.data.outcome.fits_scored(models_of(self.estimator, [self.best_params_])[0]):
                everything = as_scored(everything)
            self.best_estimator_ = fit_model(
                Step("", self.estimator, self.best_params_), everything
            )
            self.refit_time_ = perf_counter() - start
        return self

    def record(self, search: Search, study: Study, paths: Sequence[Path], scores: Scores) -> None:
        """Set the attributes that come of the search, whether `fit` or a study ran it."""
        given = self._metrics(())
        names = column_names(given, study.metrics)
        self.multimetric_ = isinstance(given, Mapping | list | tuple) or len(names) > 1
        self._names = names
        self.curve_ = curve_of(study, search.grid, search.flexibility, paths, scores)
        self.cv_results_, self.n_splits_ = (
            cv_results(scores, search.grid, names),
            study.scheme.n_splits,
        )
        self.best_index_, self._outcome = search.choose(scores), study.data.outcome
        self.best_params_ = search.grid[self.best_index_]
        self.best_score_ = float(self.cv_results_[f"mean_test_{names[0]}"][self.best_index_])

    def models(self) -> list[Any]:
        return models_of(self.estimator, expand(self.param_grid, self.n_iter))

    def as_path(self, position: int, prefix: str, data: Data, outer: Outer) -> Path:
        options = Options.of(self._keywords())
        if callable(self.refit) and isinstance(self.metric, Mapping | list | tuple):
            raise FoldwiseError(
                "Inside a study, Tuned scores only the deciding metric; "
                "give a function as refit one metric to read."
            )
        grid = expand(self.param_grid, self.n_iter, options.random_state)
        return Nested(self, grid, options, position, prefix, data, outer)

    def _best(self) -> Any:
        unfitted = None if self.refit else "This %(name)s has refit=False, and so no model to ask."
        check_is_fitted(self, "best_estimator_", msg=unfitted)
        return self.best_estimator_

    def predict(self, X: Any, **params: Any) -> np.ndarray:
        """Predict with the chosen model, at `threshold` if there is one. `params`: an offset."""
        if self.threshold is None:
            return call(self._best(), "predict", X, params)
        if self._outcome.horizon is not None:
            return (self.predict_risk(X) >= self.threshold).astype(int)
        given = self.predict_proba(X, **params)
        shares = Predictions(probability=self._outcome.encode_response("probability", given, self))
        return self._outcome.decode(self._outcome.predictions(lambda _: shares, ["label"])["label"])

    @available_if(_offers("predict_proba"))
    def predict_proba(self, X: Any, **params: Any) -> np.ndarray:
        """Return the chosen model's class probabilities."""
        return call(self._best(), "predict_proba", X, params)

    @available_if(_offers("decision_function"))
    def decision_function(self, X: Any, **params: Any) -> np.ndarray:
        """Return the chosen model's decision values."""
        return call(self._best(), "decision_function", X, params)

    @available_if(_offers("predict_log_proba"))
    def predict_log_proba(self, X: Any, **params: Any) -> np.ndarray:
        """Return the logarithms of the chosen model's class probabilities."""
        return call(self._best(), "predict_log_proba", X, params)

    @available_if(_offers("score_samples"))
    def score_samples(self, X: Any) -> np.ndarray:
        """Return the chosen model's score for each row."""
        return self._best().score_samples(X)

    @available_if(_offers("transform"))
    def transform(self, X: Any) -> Any:
        """Transform with the chosen model."""
        return self._best().transform(X)

    @available_if(_offers("inverse_transform"))
    def inverse_transform(self, X: Any) -> Any:
        """Undo `transform`."""
        return self._best().inverse_transform(X)

    @available_if(_gives_risk)
    def predict_risk(self, X: Any, horizon: float | None = None) -> np.ndarray:
        """Return the chosen model's risk of the event by `horizon`, by default the tuning's."""
        model, own = self._best(), self._outcome.horizon
        if (horizon := own if horizon is None else horizon) is None:
            raise FoldwiseError("A risk needs the time by which to predict it; give horizon.")
        if not self._outcome.fits_scored(model):
            return risk_of(model, X, horizon)
        if horizon != own:
            raise FoldwiseError(
                f"This classifier learned the risk by {number(own)} alone; "
                f"fit it again with horizon={horizon!r}."
            )
        return model.predict_proba(X)[:, 1]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Score by `metric`, negated where less is better, or without one by accuracy or R²."""
        model = self._best()
        if self.metric is None and self._outcome.is_scored_as_it_is:
            measure = {"label": accuracy_score, "value": r2_score}[self._outcome.point]
            return float(measure(y, self.predict(X), sample_weight=sample_weight))
        return self._scorer(0)(model, X, y, sample_weight)

    def _scorer(self, position: int) -> FittedScore:
        keys = self._names if self.multimetric_ and asks_estimator(self.metric) else None
        rows = {"event": self.event, "threshold": self.threshold, "horizon": self._outcome.horizon}
        return FittedScore(self._metrics(keys), position, rows)

    @property
    def scorer_(self) -> FittedScore | dict[str, FittedScore]:
        """What scores `(estimator, X, y)` as `cv_results_` does, by name if there are several."""
        check_is_fitted(self, "cv_results_")
        scorers = {name: self._scorer(position) for position, name in enumerate(self._names)}
        return scorers if self.multimetric_ else scorers["score"]

    @property
    def classes_(self) -> np.ndarray:
        """The chosen model's classes."""
        return self._best().classes_

    @property
    def n_features_in_(self) -> int:
        """The number of columns seen in `fit`."""
        return self._best().n_features_in_

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The names of the columns seen in `fit`."""
        return self._best().feature_names_in_

    def _choice(self) -> list[str]:
        if not hasattr(self, "best_params_"):
            return []
        curve = self.curve_
        return [
            f"Chose {settings(self.best_params_)}, of {len(curve.params):,} tried. Its "
            f"{curve.metric} by {curve.design} is {number(curve.scores[self.best_index_], 4)}, "
            "which flatters, since it was chosen."
        ]

    def __str__(self) -> str:
        return "\n\n".join([repr(self), *map(wrapped, self._choice())])

    def _repr_mimebundle_(self, **keywords: Any) -> dict[str, str]:
        shown = super()._repr_mimebundle_(**keywords) | {"text/plain": str(self)}
        if "text/html" in shown:
            shown["text/html"] += as_html(self._choice())
        return shown

    def __sklearn_tags__(self) -> Tags:
        tags, inner = super().__sklearn_tags__(), deepcopy(get_tags(self.estimator))
        tags.input_tags = inner.input_tags
        if inner.estimator_type is None:  # the grid supplies the model
            inner = deepcopy(get_tags(self.models()[0]))
        tags.estimator_type = inner.estimator_type
        tags.classifier_tags, tags.regressor_tags = inner.classifier_tags, inner.regressor_tags
        tags.transformer_tags = inner.transformer_tags
        tags.target_tags.required = True
        tags.target_tags.multi_output = inner.target_tags.multi_output
        return tags
