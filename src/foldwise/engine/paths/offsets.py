"""Takes a row's offset, such as a logarithm of exposure, to predicting as well as to fitting."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import expit, softmax
from sklearn.pipeline import Pipeline

from foldwise.common.errors import FoldwiseError
from foldwise.engine.family import families, family_of
from foldwise.metrics.metric import takes

_INVERSE_LINKS = (np.positive, np.exp, expit, lambda raw: softmax(np.atleast_2d(raw), axis=1))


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
    has_shares = hasattr(model, "predict_proba")
    plain = model.predict_proba(X) if has_shares else model.predict(X)
    for link in _INVERSE_LINKS:
        with np.errstate(over="ignore"):
            before, after = link(raw), link(moved)
        if has_shares and raw.ndim == 1:
            before, after = (np.column_stack([1 - each, each]) for each in (before, after))
        if before.shape == plain.shape and np.allclose(before, plain, rtol=1e-6, atol=1e-12):
            return (
                model.classes_[after.argmax(axis=1)]
                if has_shares and method == "predict"
                else after
            )
    raise FoldwiseError(
        f"It isn't known how this {type(model).__name__}'s objective would use an offset in "
        "predicting; use another objective, or drop the offset."
    )
