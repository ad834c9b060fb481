"""The kinds of outcome. Nothing outside this package tests which kind it has."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import is_classifier

from foldwise.common.errors import FoldwiseError
from foldwise.data import Data, Outcome, checked_data
from foldwise.outcomes.classes import Classes
from foldwise.outcomes.numbers import Numbers
from foldwise.outcomes.several import Several
from foldwise.outcomes.survival.outcome import Survival
from foldwise.outcomes.survival.target import is_survival

__all__ = [
    "Classes",
    "Numbers",
    "Several",
    "Survival",
    "data_of",
    "kind_asked_by",
    "kind_for",
    "outcome_with",
]


def kind_for(models: Sequence[Any]) -> type[Classes] | type[Numbers]:
    """Say what models predict, by what they declare or, once fitted, by their classes."""
    kinds = {Classes if _classifies(model) else Numbers for model in models}
    if len(kinds) > 1:
        raise FoldwiseError("The models mix classifiers and regressors; use one kind.")
    return kinds.pop()


def outcome_with(classes: Sequence[Any] | None, event: Any = None) -> Outcome:
    """Return the outcome that a table or a model file describes: with classes, or of numbers."""
    if classes is None:
        return Numbers()
    labels = np.array(classes, dtype=object if isinstance(classes[0], str) else None)
    return Classes.of(labels).with_event(event, None)


def kind_asked_by(models: Iterable[Any], needs: Iterable[str]) -> str | None:
    """Name the kind that a classifier asks for, or else the first of some metrics' responses."""
    if any(map(_classifies, models)):
        return Classes.kind
    return next((Numbers.kind if each in Numbers.methods else Classes.kind for each in needs), None)


def data_of(
    models: Sequence[Any],
    X: Any,
    y: Any,
    *,
    is_fitted: bool = False,
    event: Any = None,
    threshold: float | None = None,
    horizon: float | None = None,
    **of_rows: Any,
) -> Data:
    """Check the rows that `models` are to be fitted to, or if one `is_fitted`, tested on."""
    fitted = models[0] if is_fitted else None

    def encode(n: int) -> tuple[Outcome, np.ndarray]:
        if y is None:
            raise FoldwiseError(
                "This requires y to be passed, but the target y is None; give one, or for a model "
                "without a target use scikit-learn's own searches."
            )
        if is_survival(y):
            return Survival.read(y, n)
        kind = kind_for(models)
        shape = y.shape if hasattr(y, "shape") else np.asarray(y, dtype=object).shape
        if len(shape) == 2 and shape[1] > 1:
            return Several.read(y, n, of_classes=kind is Classes)
        return kind.read(y, n, fitted)

    data = checked_data(X, encode, **of_rows)
    outcome = data.outcome.with_horizon(horizon, data).with_event(event, threshold)
    outcome.check_models(models)
    if any(getattr(model, "has_exposure", False) for model in models):
        data = replace(data, exposure=np.asarray(data.X, np.float64)[:, 0].copy())
    return replace(data, outcome=outcome)


def _classifies(model: Any) -> bool:
    if hasattr(model, "__sklearn_tags__") and is_classifier(model):
        return True
    is_declared = getattr(model, "_estimator_type", None) == "classifier"
    return is_declared or (
        (classes := getattr(model, "classes_", None)) is not None and len(classes) > 1
    )
