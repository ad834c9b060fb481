"""A regressor that gives an interval for each prediction."""

from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin, RegressorMixin
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted, column_or_1d, has_fit_parameter

from foldwise.calls.failures import explained
from foldwise.calls.manual import with_keywords
from foldwise.calls.options import Keywords
from foldwise.calls.study import Study
from foldwise.common.errors import FoldwiseError, check_share
from foldwise.data import Data
from foldwise.data.checks import checked_predictors
from foldwise.designs import Round
from foldwise.engine.path import Fit, WithoutBlocks
from foldwise.engine.paths.offsets import call
from foldwise.engine.paths.refit import Refit, fit_model
from foldwise.engine.predicting import not_a_number
from foldwise.engine.run import run
from foldwise.engine.sample import Blocks, Sample
from foldwise.engine.steps import Candidate, Step
from foldwise.engine.tasks import all_rows_of
from foldwise.inference.cv_plus import HeldOutErrors

CELLS = 2**21  # models × rows that are predicted at a time


@with_keywords("random_state n_jobs shortcuts progress")
class Conformal(RegressorMixin, MetaEstimatorMixin, BaseEstimator):
    """Adds `predict_interval` to a regressor, by CV+ or jackknife+.

    It keeps each fold's model and its errors on the rows that it had not seen.

    Parameters
    ----------
    estimator : estimator
        Any scikit-learn compatible regressor, pipeline or `Tuned`. It is never changed.
    cv : design, int or splitter, optional
        Folds that test every row: 10 shuffled ones by default, or "loo" for jackknife+.

    Attributes
    ----------
    estimator_ : estimator
        Fitted to all rows. `predict` is its own.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import LinearRegression
    >>> X, y = load_diabetes(return_X_y=True)
    >>> low, high = Conformal(LinearRegression(), cv="loo").fit(X[1:], y[1:]).predict_interval(X)
    >>> bool(low[0] < y[0] < high[0])
    True
    """

    def __init__(
        self,
        estimator: Any,
        cv: Any = None,
        *,
        random_state: Any = 0,
        n_jobs: int | None = None,
        shortcuts: bool = True,
        progress: bool | str = "auto",
    ) -> None:
        self.estimator = estimator
        self.cv = cv
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.shortcuts = shortcuts
        self.progress = progress

    def fit(
        self, X: Any, y: Any, *, groups: Any = None, sample_weight: Any = None, **params: Any
    ) -> Self:
        """Fit to all rows, and without each fold.

        Parameters
        ----------
        X : array, sparse matrix or data frame
        y : array
            One number for each row.
        groups : array, optional
            A group's rows stay in one fold, so the intervals are for rows of new groups.
        sample_weight : array, optional
            Sampling weights, for the fits and for the errors.
        **params
            Passed to the estimator's `fit`.
        """
        if np.asarray(y, dtype=object).shape[1:] == (1,):
            y = column_or_1d(y, warn=True)
        keywords = {k: v for k, v in vars(self).items() if k in Keywords.__annotations__}
        of_rows = {"groups": groups, "sample_weight": sample_weight, "params": params}
        study = Study.of(self.estimator, X, y, keywords | of_rows)
        _check(study)
        (path,), data = study.paths([{}]), _with_inner_groups(study)
        rounds: list[_FoldModels] = []
        errors, models = [], []
        for each in study.scheme.rounds:
            shared = path.without_each_block(Blocks(study.data, each.labels, each.n_blocks))
            folds, predicted = _FoldModels.of(study, data, each, shared)
            errors.append(data.y - predicted)
            models.append(folds.positions[each.labels] + sum(map(len, rounds)))
            rounds.append(folds)
        weights = np.ones(data.n) if data.weights is None else data.weights
        self._errors = HeldOutErrors.of(
            _finite(np.hstack(errors)),
            np.hstack(models),
            np.tile(weights, len(errors)),
            len(errors),
        )
        everything = all_rows_of(data, study.options.execution)
        self.estimator_ = fit_model(Step("", self.estimator, {}), everything)
        self._outcome, self._folds = data.outcome, rounds
        return self

    def predict(self, X: Any, **params: Any) -> np.ndarray:
        """Predict with the model that was fitted to all rows. `params`: an offset."""
        check_is_fitted(self, "estimator_")
        return call(self.estimator_, "predict", X, params)

    def predict_interval(
        self, X: Any, level: float = 0.9, **params: Any
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the range in which each row's outcome should lie.

        Parameters
        ----------
        X : array, sparse matrix or data frame
        level : float, default=0.9
            The share of new outcomes that should lie in their intervals.
        **params
            An offset, if the estimator was fitted with one.

        Returns
        -------
        low, high : arrays
            Infinite if there were fewer than `level / (1 - level)` training rows.
        """
        check_share("level", level)
        predicted = self.predict(X, **params)  # which refuses rows that the estimator can't take
        data = Data(checked_predictors(X), predicted, self._outcome, params=params)
        ends = [
            self._errors.ends(_finite(np.vstack([f.predict(tile) for f in self._folds])), level)
            for tile in Blocks(data).everything().tiles(CELLS // sum(map(len, self._folds)) + 1)
        ]
        low, high = np.hstack(ends)
        return low, high

    @property
    def n_features_in_(self) -> int:
        """The number of columns seen in `fit`."""
        return self.estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> np.ndarray:
        """The names of the columns seen in `fit`."""
        return self.estimator_.feature_names_in_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if hasattr(self.estimator, "__sklearn_tags__"):
            inner = deepcopy(get_tags(self.estimator))
            tags.input_tags = inner.input_tags
            tags.regressor_tags = inner.regressor_tags or tags.regressor_tags
            tags.target_tags.positive_only = inner.target_tags.positive_only
        return tags


@dataclass(frozen=True, eq=False)
class _FoldModels:
    """The models without each block of one round: first a shortcut's, then the refitted ones."""

    fits: list[Fit]
    positions: np.ndarray  # of each block's model among their predictions

    @classmethod
    def of(
        cls, study: Study, data: Data, folds: Round, shared: WithoutBlocks | None
    ) -> tuple["_FoldModels", np.ndarray]:
        """Refit for the blocks that `shared` lacks. Also return each row's held-out prediction."""
        solved = np.zeros(0, int) if shared is None else shared.fit.candidates
        left = np.setdiff1d(np.arange(folds.n_blocks), solved)
        fits, predicted = [], np.full(data.n, np.nan)
        if shared is not None:
            fits, predicted = [shared.fit], shared.held_out
            folds = replace(folds, splits=[folds.splits[block] for block in left])
        path = Refit(Candidate(0, (Step("", study.estimator, {}),)))
        observed = run([path], data, [folds], _Keeping(), study.options.execution)
        for error in observed.errors.values():
            raise explained(error, data)
        for fit, rows, values in (entry.value for entry in observed.entries):
            fits.append(fit)
            predicted[rows] = values
        return cls(fits, np.argsort(np.r_[solved, left])), predicted

    def __len__(self) -> int:
        return len(self.positions)

    def predict(self, sample: Sample) -> np.ndarray:
        return np.vstack([fit.predict(sample, ["value"])["value"] for fit in self.fits])


class _Keeping:
    """The tally that keeps each fit, with its test rows and its predictions for them."""

    def observe(
        self, fit: Fit, split: int, train: Sample, test: Sample
    ) -> tuple[Fit, np.ndarray, np.ndarray]:
        return fit, test.rows, fit.predict(test, ["value"])["value"][0]


def _check(study: Study) -> None:
    study.data.outcome.require("Conformal", "numbers")
    if not study.scheme.is_partition:
        raise FoldwiseError(
            "Conformal needs folds that each train on all the other rows; give cv a number of "
            "folds, 'loo' or a splitter such as KFold."
        )
    model = study.estimator
    if hasattr(model, "__sklearn_tags__") and get_tags(model).input_tags.pairwise:
        raise FoldwiseError(
            "Conformal can't split a precomputed kernel or distances; give the predictors instead."
        )


def _with_inner_groups(study: Study) -> Data:
    """Hand the groups to a model that splits its own rows, as `Tuned` does."""
    model, prefix, data = study.estimator, "", study.data
    while isinstance(model, Pipeline):
        name, model = model.steps[-1]
        prefix += f"{name}__"
    if data.groups is None or not has_fit_parameter(model, "groups"):
        return data
    return replace(data, params={**data.params, f"{prefix}groups": data.groups})


def _finite(values: np.ndarray) -> np.ndarray:
    if not np.isfinite(values).all():
        raise not_a_number()
    return values
