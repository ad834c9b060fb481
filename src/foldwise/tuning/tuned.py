"""An estimator that picks its own parameters by cross-validation."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from functools import partial
from os import PathLike
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin
from sklearn.metrics import accuracy_score, r2_score
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, column_or_1d

from foldwise.calls.manual import RUNNING, with_keywords
from foldwise.calls.options import Keywords, Options, seed_of
from foldwise.calls.study import Study
from foldwise.common.errors import FoldwiseError
from foldwise.data import Data, Predictions
from foldwise.engine.path import Path
from foldwise.engine.paths.as_scored import as_scored
from foldwise.engine.paths.offsets import call
from foldwise.engine.paths.refit import EstimatorFit, fit_model
from foldwise.engine.planner import Outer, SelfPlanning, models_of
from foldwise.engine.sample import Blocks
from foldwise.engine.steps import Step
from foldwise.engine.tasks import all_rows_of
from foldwise.metrics import HeldOut, resolve_metrics
from foldwise.outcomes import data_of
from foldwise.outcomes.survival.risks import gives_risk, risk_of
from foldwise.tuning.curve import curve_of
from foldwise.tuning.grid import Flexibility, expand
from foldwise.tuning.nested import Nested, check_rule


def _offers(method: str) -> Callable[["Tuned"], bool]:
    def offers(tuned: "Tuned") -> bool:
        models = [tuned.best_estimator_] if hasattr(tuned, "best_estimator_") else tuned.models()
        return all(hasattr(model, method) for model in models)

    return offers


@with_keywords(f"cv metric event threshold horizon weight_fit train {RUNNING}")
class Tuned(SelfPlanning, MetaEstimatorMixin, BaseEstimator):
    """Picks parameters from `param_grid` by cross-validation, then refits on all rows.

    Assessing a `Tuned` is nested cross-validation; `cv` and `metric` then follow the outer study's
    unless they are set. `groups`, `time`, `sample_weight` and fit parameters go to `fit`.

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

    Attributes
    ----------
    best_params_ : dict
    best_estimator_ : estimator
        Fitted to all rows.
    curve_ : Curve
        Every candidate's scores.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> model = Tuned(Ridge(), {"alpha": [0.001, 0.1, 10]}, cv="loo", rule="one_se")
    >>> model.fit(*load_diabetes(return_X_y=True)).best_params_
    {'alpha': 0.1}
    """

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
        event: Any = None,
        threshold: float | None = None,
        horizon: float | None = None,
        weight_fit: bool = True,
        train: bool = True,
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

    def _keywords(self) -> dict[str, Any]:
        return {
            name: value for name, value in vars(self).items() if name in Keywords.__annotations__
        }

    def fit(
        self,
        X: Any,
        y: Any,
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
        study = Study.of(
            self.estimator, X, y, self._keywords() | of_rows | {"random_state": seed}, grid
        )
        check_rule(self.rule, Flexibility.of(self.estimator, grid, self.simpler))
        curve = curve_of(study, grid, self.simpler)
        chosen = curve.one_se if self.rule == "one_se" and curve.one_se is not None else curve.best
        everything = all_rows_of(study.data, study.options.execution)
        if study.data.outcome.fits_scored(models_of(self.estimator, [chosen])[0]):
            everything = as_scored(everything)
        self.best_estimator_ = fit_model(Step("", self.estimator, chosen), everything)
        self.best_params_, self.curve_, self._outcome = chosen, curve, study.data.outcome
        return self

    def models(self) -> list[Any]:
        return models_of(self.estimator, expand(self.param_grid, self.n_iter))

    def as_path(self, position: int, prefix: str, data: Data, outer: Outer) -> Path:
        options = Options.of(self._keywords())
        grid = expand(self.param_grid, self.n_iter, options.random_state)
        return Nested(self, grid, options, position, prefix, data, outer)

    def _best(self) -> Any:
        check_is_fitted(self, "best_estimator_")
        return self.best_estimator_

    def predict(self, X: Any, **params: Any) -> np.ndarray:
        """Predict with the chosen model, at `threshold` if there is one. `params`: an offset."""
        if self.threshold is None:
            return call(self._best(), "predict", X, params)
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

    @available_if(lambda tuned: all(map(gives_risk, tuned.models())))
    def predict_risk(self, X: Any, horizon: float | None = None) -> np.ndarray:
        """Return the chosen model's risk of the event by `horizon`, by default the tuning's."""
        if (horizon := self.horizon if horizon is None else horizon) is None:
            raise FoldwiseError("A risk needs the time by which to predict it; give horizon.")
        return risk_of(self._best(), X, horizon)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Score by `metric`, negated where less is better, or without one by accuracy or R²."""
        self._best()
        if self.metric is None and self._outcome.is_scored_as_it_is:
            measure = {"label": accuracy_score, "value": r2_score}[self._outcome.point]
            return float(measure(y, self.predict(X), sample_weight=sample_weight))
        keywords = {
            "event": self.event,
            "threshold": self.threshold,
            "horizon": self.horizon,
            "sample_weight": sample_weight,
        }
        data = data_of([self._best()], X, y, is_fitted=True, **keywords)
        metric = resolve_metrics(self.metric, data, [self._best()])[0]
        rows, fit = Blocks(data).everything(), EstimatorFit(np.zeros(1, int), self._best())
        predicted = data.outcome.predictions(partial(fit.predict, rows), [metric.needs])
        return -float(metric.badness(metric.score(HeldOut.of(data, rows.rows, predicted)))[0])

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

    def __sklearn_tags__(self) -> Tags:
        tags, inner = super().__sklearn_tags__(), deepcopy(get_tags(self.estimator))
        tags.input_tags = inner.input_tags
        if inner.estimator_type is None:  # the grid supplies the model
            inner = deepcopy(get_tags(self.models()[0]))
        tags.estimator_type = inner.estimator_type
        tags.classifier_tags, tags.regressor_tags = inner.classifier_tags, inner.regressor_tags
        tags.target_tags.required = True
        tags.target_tags.multi_output = inner.target_tags.multi_output
        return tags
