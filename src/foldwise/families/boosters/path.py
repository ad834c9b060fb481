"""The three libraries over the number of trees, where a small model is the start of a large one."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np

from foldwise.common import threads
from foldwise.engine.paths.offsets import expectation_of, from_expected, inverse_link, unknown_link
from foldwise.engine.paths.refit import fit_model
from foldwise.engine.paths.stopping import rounds_of
from foldwise.engine.sample import Blocks, Sample
from foldwise.engine.steps import Step
from foldwise.families.boosters import parameters
from foldwise.families.boosters.containers import matrix_of, pool_of
from foldwise.families.ensembles.path import Ensemble

FEW_TREES, FEW_COLUMNS = 200, 20  # below these, CatBoost has quicker defaults
ROWS_FOR_A_LINK = 32  # whose own predictions show how a model turns raw scores into them


def _settings(step: Step) -> dict[str, Any]:
    given = {**step.estimator.get_params(deep=False), **step.changes}
    return {name: value for name, value in given.items() if value is not None}


class Booster(Ensemble):
    """These estimators take any keyword, so every setting that is made must be a known one."""

    name = "boosting"
    default_size: ClassVar[int]
    any_value: ClassVar[str]  # the settings that are understood, whatever their value
    some_values: ClassVar[Mapping[str, Collection[str]]]

    @classmethod
    def size_of(cls, step: Step) -> Any:
        settings = _settings(step)
        given = [settings[name] for name in cls.axes if name in settings] or [cls.default_size]
        return given[0] if len(given) == 1 else None

    @classmethod
    def objection(cls, steps: Sequence[Step]) -> str | None:
        (step,), understood = steps, {*cls.axes, *cls.any_value.split()}
        kind = type(step.estimator).__name__
        for name, value in _settings(step).items():
            if name in ("objective", "loss_function") and not cls.serves(step.estimator, value):
                return f"{kind} has an objective that its shortcut doesn't cover"
            if name not in understood and value not in cls.some_values.get(name, ()):
                return f"{kind} has {name}={value!r}, which its shortcut doesn't cover"
        return None

    @classmethod
    def serves(cls, model: Any, objective: Any) -> bool:
        """Say whether an objective is covered. A classifier's own gives no probabilities."""
        return isinstance(objective, str) or not hasattr(model, "predict_proba")

    def grow(self, step: Step, train: Sample, sizes: np.ndarray) -> tuple[Any, np.ndarray]:
        model = fit_model(step, train)
        return model, _best_rounds(model, sizes)

    def offset_of(self, sample: Sample) -> Any:
        """Return the rows' offsets, if they have any."""
        step = self.steps[-1]
        of_rows = sample.data.params_for(sample.rows, step.prefix, only_of_rows=True)
        return of_rows.get(step.family.offset or "")


def _best_rounds(model: Any, sizes: np.ndarray) -> np.ndarray:
    """Return the rounds that each size would keep: the best so far, if the model stops early."""
    if (rounds := rounds_of(model)) is None:
        return sizes
    watched = [each for name, each in model.evals_result_.items() if name != "learn"]
    curves = [np.array(curve) for by_metric in watched for curve in by_metric.values()]
    if len(curves) == 1 and np.isfinite(curves[0]).all():
        for losses in (curves[0], -curves[0]):
            if losses.argmin() + 1 == rounds.kept:
                return np.array([losses[:size].argmin() + 1 for size in sizes])
    return np.where(sizes == sizes.max(), rounds.kept, 0)


class _Summed(Booster):
    """Adds up the raw scores of the trees between sizes, so that each tree is walked once."""

    def read(self, model: Any, sample: Sample) -> Any:
        """Return the predictors in the form that is quickest to predict from again and again."""
        return sample.X()

    def raw(self, model: Any, X: Any, start: int, stop: int) -> np.ndarray:
        """Return the raw scores of some of the trees."""
        raise NotImplementedError

    def expected(self, model: Any, X: Any, size: int) -> np.ndarray:
        """Return the model's own values or probabilities at one size."""
        raise NotImplementedError

    def stages(self, model: Any, sample: Sample, method: str, sizes: np.ndarray) -> np.ndarray:
        X, offset, ends = self.read(model, sample), self.offset_of(sample), sizes.tolist()
        raw = np.cumsum([self.raw(model, X, *run) for run in pairwise([0, *ends])], axis=0)
        moved = raw if offset is None else raw + np.reshape(offset, raw.shape[1:])
        if method == "decision_function":
            return moved
        few = self.read(model, sample.select(sample.rows[:ROWS_FOR_A_LINK]))
        link = inverse_link(raw[-1, :ROWS_FOR_A_LINK], self.expected(model, few, ends[-1]))
        if link is None and offset is not None:
            raise unknown_link(model)
        stages = map(link, moved) if link else (self.expected(model, X, size) for size in ends)
        return np.array([from_expected(model, method, each) for each in stages])


class LightGBM(_Summed):
    covers = "LightGBM's regressor and classifier, over `n_estimators`"
    pattern = r"lightgbm\.LGBM(Regressor|Classifier)"
    axes = tuple(parameters.LIGHTGBM_SIZE.split())
    any_value = parameters.LIGHTGBM
    some_values: ClassVar = {
        **dict.fromkeys(("boosting_type", "boosting", "boost"), ("gbdt", "gbrt", "goss")),
        **dict.fromkeys(("device_type", "device"), ("cpu",)),
    }
    fit_parameters = parameters.LIGHTGBM_FIT.split()

    @classmethod
    def size_of(cls, step: Step) -> Any:
        settings = _settings(step)  # an alias overrides `n_estimators`, which is always set
        aliases = [settings[name] for name in cls.axes[1:] if name in settings]
        given = aliases or [settings.get("n_estimators")]
        return given[0] if len(given) == 1 else None

    def grow(self, step: Step, train: Sample, sizes: np.ndarray) -> tuple[Any, np.ndarray]:
        if len(sizes) == 1:
            return fit_model(step, train), sizes
        # A round that finds no split adds no tree, though a later one on other rows may.
        trees: list[int] = []
        counting = {
            f"{step.prefix}callbacks": [lambda at: trees.append(at.model.current_iteration())]
        }
        data = replace(train.data, params={**train.data.params, **counting})
        model, rounds = super().grow(
            step, Sample(Blocks(data), None, train.rows, train.seed), sizes
        )
        return model, np.minimum(rounds, np.take(trees, sizes - 1, mode="clip"))

    def raw(self, model: Any, X: Any, start: int, stop: int) -> np.ndarray:
        return model.predict(X, raw_score=True, start_iteration=start, num_iteration=stop - start)

    def expected(self, model: Any, X: Any, size: int) -> np.ndarray:
        return getattr(model, expectation_of(model))(X, num_iteration=size)


class XGBoost(Booster):
    covers = "XGBoost's regressor and classifier, over `n_estimators`"
    pattern = r"xgboost\.XGB(Regressor|Classifier)"
    axes, default_size = ("n_estimators",), 100
    any_value = parameters.XGBOOST
    some_values: ClassVar = {"booster": ("gbtree",), "device": ("cpu",)}
    fit_parameters = parameters.XGBOOST_FIT.split()

    @classmethod
    def serves(cls, model: Any, objective: Any) -> bool:
        gives_shares = objective in ("binary:logistic", "multi:softprob")
        return gives_shares or not hasattr(model, "predict_proba")

    def stages(self, model: Any, sample: Sample, method: str, sizes: np.ndarray) -> np.ndarray:
        rows, booster = matrix_of(sample.X(), model, self.offset_of(sample)), model.get_booster()
        # The booster keeps these rows' sums, and goes on from where the last size left off.
        stages = [booster.predict(rows, iteration_range=(0, size)) for size in sizes.tolist()]
        if hasattr(model, "predict_proba") and stages[0].ndim == 1:
            stages = [np.column_stack([1 - each, each]) for each in stages]
        return np.array([from_expected(model, method, each) for each in stages])


class CatBoost(_Summed):
    covers = "CatBoost's regressor and classifier with a set `learning_rate`, over `iterations`"
    method = (
        f"{Ensemble.method} Models of under {FEW_TREES} trees share a second fit, where CatBoost "
        "gives them other defaults."
    )
    pattern = r"catboost\.CatBoost(Regressor|Classifier)"
    axes, default_size = tuple(parameters.CATBOOST_SIZE.split()), 1000
    any_value = parameters.CATBOOST
    some_values: ClassVar = {"task_type": ("CPU",)}
    fit_parameters = parameters.CATBOOST_FIT.split()

    @classmethod
    def objection(cls, steps: Sequence[Step]) -> str | None:
        if _settings(steps[-1]).keys().isdisjoint(parameters.CATBOOST_FIXED_RATE.split()):
            return "CatBoost's learning_rate, unless it is set, depends on the number of trees"
        return super().objection(steps)

    def grow(self, step: Step, train: Sample, sizes: np.ndarray) -> tuple[Any, np.ndarray]:
        model, rounds = super().grow(step, train, sizes)
        if len(sizes) == 1:
            return model, rounds
        used = model.get_all_params()
        if not used["use_best_model"]:  # as when the validation rows all have one outcome
            rounds = np.minimum(sizes, model.tree_count_)
        if sizes.max() >= FEW_TREES and _has_defaults_for_many_trees(model, used):
            rounds = np.where(sizes < FEW_TREES, 0, rounds)
        return model, rounds

    def read(self, model: Any, sample: Sample) -> Any:
        return pool_of(sample.X(), {"cat_features": model.get_cat_feature_indices()})

    def raw(self, model: Any, X: Any, start: int, stop: int) -> np.ndarray:
        return model.predict(X, "RawFormulaVal", start, stop, threads.for_a_fit() or -1)

    def expected(self, model: Any, X: Any, size: int) -> np.ndarray:
        predict = getattr(model, expectation_of(model))
        return predict(X, ntree_end=size, thread_count=threads.for_a_fit() or -1)


def _has_defaults_for_many_trees(model: Any, used: Mapping[str, Any]) -> bool:
    """Say whether CatBoost would have set a smaller model up otherwise."""
    bears = {
        "leaf_estimation_iterations": len(model.feature_names_) < FEW_COLUMNS,
        "max_ctr_complexity": bool(model.get_cat_feature_indices()),
    }
    asked = model.get_params()
    return any(bears[k] and asked.get(k) is None and used.get(k, 1) > 1 for k in bears)
