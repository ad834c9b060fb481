"""What fitted models of a time to an event predict: ours, and scikit-survival's."""

from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from foldwise.data.dataset import count_rows, take_rows

MOST_CELLS = 2**22  # of rows × times that scikit-survival is asked for at once


def final_step(model: Any) -> Any:
    """Return the model inside pipelines and searches."""
    inner = model[-1] if isinstance(model, Pipeline) else model
    if any(hasattr(model, name) for name in ("param_grid", "param_distributions")):
        inner = getattr(model, "best_estimator_", model.estimator)
    return model if inner is model else final_step(inner)


def gives_risk(model: Any) -> bool:
    """Say whether a model predicts the risk by a given time."""
    names = "predict_risk", "predict_survival_function"
    return any(hasattr(final_step(model), name) for name in names)


def risk_of(model: Any, X: Any, horizon: float) -> np.ndarray:
    """Return each row's chance of the event by the horizon."""
    if isinstance(model, Pipeline):
        return risk_of(model[-1], model[:-1].transform(X) if len(model) > 1 else X, horizon)
    if hasattr(model, "best_estimator_"):
        return risk_of(model.best_estimator_, X, horizon)
    if hasattr(model, "predict_risk"):
        return np.asarray(model.predict_risk(X, horizon))
    n, times = count_rows(X), model.unique_times_
    if (step := np.searchsorted(times, horizon, side="right") - 1) < 0:
        return np.zeros(n)
    tiles = np.array_split(np.arange(n), n * len(times) // MOST_CELLS + 1)
    curves = (model.predict_survival_function(take_rows(X, t), return_array=True) for t in tiles)
    return 1 - np.concatenate([each[:, step].copy() for each in curves])


def hazard_score_of(model: Any, X: Any) -> np.ndarray:
    """Return what is higher for an earlier event, even from a model that predicts times."""
    is_risk = getattr(final_step(model), "_predict_risk_score", True)
    return np.asarray(model.predict(X), np.float64) * (1 if is_risk else -1)
