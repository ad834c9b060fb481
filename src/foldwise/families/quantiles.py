"""Which quantile a model predicts. A family's reader takes its parameters, and may find none."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from sklearn.model_selection import ParameterGrid, ParameterSampler
from sklearn.pipeline import Pipeline

from foldwise.engine.family import own_quantile
from foldwise.engine.planner import SelfPlanning, models_of

Settings = Mapping[str, Any]

_WRAPPED = ("final_estimator", "regressor", "estimator")  # the first that it has predicts for it


def quantiles_of(models: Iterable[Any]) -> list[float]:
    """List the distinct quantiles that models predict, through pipelines, searches and wrappers."""
    return sorted({float(level) for model in models for level in _levels(model)})


def _levels(model: Any) -> Iterator[float]:
    if (own := own_quantile(model)) is not None:
        yield from np.ravel(own)
    elif model is not None:
        yield from quantiles_of(_inside(model))


def _inside(model: Any) -> list[Any]:
    if isinstance(model, Pipeline):
        return [model.steps[-1][1]]
    if hasattr(model, "best_estimator_"):
        return [model.best_estimator_]
    if isinstance(model, SelfPlanning):
        return model.models()
    if hasattr(model, "param_grid"):
        return models_of(model.estimator, list(ParameterGrid(model.param_grid)))
    if hasattr(model, "param_distributions"):
        drawn = ParameterSampler(model.param_distributions, 20, random_state=0)
        return models_of(model.estimator, list(drawn))
    return [getattr(model, name) for name in _WRAPPED if hasattr(model, name)][:1]


def linear(settings: Settings) -> Any:
    """Read `QuantileRegressor`."""
    return settings["quantile"]


def dummy(settings: Settings) -> Any:
    """Read `DummyRegressor`."""
    return {"quantile": settings["quantile"], "median": 0.5}.get(settings["strategy"])


def boosting(settings: Settings) -> Any:
    """Read `GradientBoostingRegressor`."""
    return settings["alpha"] if settings["loss"] == "quantile" else None


def histogram_boosting(settings: Settings) -> Any:
    """Read `HistGradientBoostingRegressor`."""
    return settings["quantile"] if settings["loss"] == "quantile" else None


def lightgbm(settings: Settings) -> Any:
    """Read LightGBM, whose objective has five names."""
    names = "objective", "objective_type", "app", "application", "loss"
    return settings.get("alpha", 0.9) if "quantile" in map(settings.get, names) else None


def xgboost(settings: Settings) -> Any:
    """Read XGBoost, which may predict several."""
    return settings.get("quantile_alpha") if settings["objective"] == "reg:quantileerror" else None


def catboost(settings: Settings) -> Any:
    """Read CatBoost, which has it in the loss's name, as in "Quantile:alpha=0.9"."""
    loss = str(settings.get("objective") or settings.get("loss_function"))
    if loss.partition(":")[0] not in ("Quantile", "MultiQuantile"):
        return None
    given = re.search("alpha=([^;]+)", loss)
    return [float(each) for each in given[1].split(",")] if given else 0.5
