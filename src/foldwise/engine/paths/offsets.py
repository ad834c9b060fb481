"""Takes a row's offset, such as a logarithm of exposure, to predicting as well as to fitting."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit, softmax
from sklearn.pipeline import Pipeline

from foldwise.common.errors import FoldwiseError
from foldwise.engine.family import families, family_of
from foldwise.metrics.metric import takes

_INVERSE_LINKS: tuple[Any, ...] = (np.positive, np.exp, expit)


def is_offset(name: str) -> bool:
    """Say whether a fit parameter is some family's offset."""
    return any(each.offset == name.rpartition("__")[2] for each in families())


def call(model: Any, method: str, X: Any, of_rows: Mapping[str, Any]) -> Any:
    """Call a fitted model's method, with those fit parameters `of_rows` that bear on predicting."""
    if of_rows and isinstance(model, Pipeline) and any(map(is_offset, of_rows)):
        *leading, (name, last) = model.steps
        for _, step in leading:  # a sampler has no `transform`, and no part in predicting
            X = step.transform(X) if hasattr(step, "transform") else X
        return call(last, method, X, {k.removeprefix(f"{name}__"): v for k, v in of_rows.items()})
    function, family = getattr(model, method), family_of(model.__class__)
    passed = {
        k: v
        for k, v in of_rows.items()
        if k != "sample_weight" and takes(function, k, family.forwards)
    }
    lost = [name for name in of_rows if is_offset(name) and name not in passed]
    if not lost:
        return function(X, **passed)
    if lost != [family.offset] or family.raw_scores is None:
        raise FoldwiseError(
            f"{type(model).__name__} can't pass {lost[0]} on when it predicts, so its predictions "
            "would lack the offset; give the model itself, in a Pipeline or in Tuned."
        )
    return _with_offset(model, method, X, np.asarray(of_rows[lost[0]]), family.raw_scores)


def _with_offset(
    model: Any, method: str, X: Any, offset: np.ndarray, raw_scores: Mapping[str, Any]
) -> np.ndarray:
    """Add the offset to raw scores. The link is the one that gives the model's own predictions."""
    raw = np.asarray(model.predict(X, **raw_scores))
    moved = raw + offset.reshape(raw.shape)
    if method == "decision_function":
        return moved
    plain = getattr(model, expectation_of(model))(X)
    if (link := inverse_link(raw, plain)) is None:
        raise unknown_link(model)
    return from_expected(model, method, link(moved))


def expectation_of(model: Any) -> str:
    """Name the method that gives a model's raw scores through its inverse link."""
    return "predict_proba" if hasattr(model, "predict_proba") else "predict"


def inverse_link(raw: np.ndarray, expected: np.ndarray) -> Callable[[Any], np.ndarray] | None:
    """Find the function that makes a model's values or probabilities of its raw scores."""
    # Softmax goes first, since others can match it on scores that are still the classes' priors.
    of_several: list[Any] = [partial(softmax, axis=1)] if raw.ndim == 2 else []
    for link in (*of_several, *_INVERSE_LINKS):
        whole = partial(_of_two_classes, link) if expected.ndim > raw.ndim else link
        with np.errstate(over="ignore"):
            found = whole(raw)
        if found.shape == expected.shape and np.allclose(found, expected, rtol=1e-6, atol=1e-12):
            return whole
    return None


def unknown_link(model: Any) -> FoldwiseError:
    """Build the error for an offset that can't be added without the link."""
    return FoldwiseError(
        f"It isn't known how this {type(model).__name__}'s objective would use an offset in "
        "predicting; use another objective, or drop the offset."
    )


def _of_two_classes(link: Callable[[Any], np.ndarray], raw: np.ndarray) -> np.ndarray:
    second = link(raw)
    return np.column_stack([1 - second, second])


def from_expected(model: Any, method: str, expected: np.ndarray) -> np.ndarray:
    """Return what `predict` or `predict_proba` gives, from the values or the probabilities."""
    return expected if method == expectation_of(model) else model.classes_[expected.argmax(axis=1)]
