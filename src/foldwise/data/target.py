"""The classes of a target, and which of them is the event."""

from typing import Any

import numpy as np
import pandas as pd

from foldwise.data.columns import numbers
from foldwise.errors import FoldwiseError, listing


def class_codes(
    target: np.ndarray, known: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted classes and each row's position among them."""
    if known is not None:
        classes, codes = class_codes(np.array([*known.tolist(), *target.tolist()], dtype=object))
        return classes, codes[len(known) :]
    if target.dtype == object:
        target = _plainly_typed(target)
    if target.dtype.kind == "f" and (numbers("y", target) % 1).any():
        raise FoldwiseError(
            "y is continuous but the estimator is a classifier; use a regressor, or give labels."
        )
    codes, classes = pd.factorize(target, sort=True)
    if len(classes) < 2:
        raise FoldwiseError(
            f"y has only one class, {classes.tolist()[0]!r}; give rows of at least two classes."
        )
    return np.asarray(classes, dtype=target.dtype), codes


def _plainly_typed(target: np.ndarray) -> np.ndarray:
    kind = pd.api.types.infer_dtype(target)
    if kind in ("boolean", "integer", "floating", "mixed-integer-float"):
        return np.array(target.tolist())
    if kind != "string":
        raise FoldwiseError("Unknown label type: y mixes kinds of label; make them all text.")
    return target


def event_position(classes: np.ndarray, event: Any) -> int | None:
    """Find the positive class. Unless named, it is known only for 0/1, booleans and yes/no."""
    labels = classes.tolist()
    if event is not None:
        if event not in labels:
            choices = listing(map(repr, labels))
            raise FoldwiseError(f"event is {event!r}, which is no class; choose from {choices}.")
        return int(labels.index(event))
    words = [str(label).strip().casefold().removesuffix(".0") for label in labels]
    for absent, present in (("0", "1"), ("false", "true"), ("no", "yes")):
        if sorted(words) == [absent, present]:
            return words.index(present)
    return None
