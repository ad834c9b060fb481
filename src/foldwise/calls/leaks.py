"""Refuses a model that has seen the rows on which it would be tested."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.frozen import FrozenEstimator
from sklearn.utils import get_tags

from foldwise.common.errors import FoldwiseError
from foldwise.data import Data
from foldwise.data.dataset import is_per_row
from foldwise.engine.family import parts_of


def refuse_frozen(candidates: Any) -> None:
    """Refuse a frozen part that learnt from outcomes. A frozen scaler or embedding may stay."""
    frozen = (each for each in parts_of(candidates) if isinstance(each, FrozenEstimator))
    for part in parts_of([each.estimator for each in frozen]):
        is_supervised = hasattr(part, "__sklearn_tags__") and get_tags(part).target_tags.required
        if is_supervised or hasattr(part, "predict") or hasattr(part, "score_func"):
            raise FoldwiseError(
                f"A frozen {type(part).__name__} is never refitted, so no row would be held out "
                "from it; unfreeze it, or score the fitted model on new rows with validate."
            )


def refuse_own_rows(data: Data) -> None:
    """Refuse a fit parameter, such as an `eval_set`, that holds the study's own rows."""
    for name, value in data.params.items():
        for table in _tables_in(value):
            # A column that is split with the rows shows a fit only its own.
            is_split = table is value and is_per_row(value, data.n)
            if _shares_rows(table, data.X) or (not is_split and _shares_rows(table, data.target)):
                raise FoldwiseError(
                    f"{name} holds rows of this study, so the model would see rows that it is "
                    "tested on; drop it, and early stopping gets rows from each training set."
                )


def _tables_in(value: Any) -> Iterator[Any]:
    if hasattr(value, "get_label"):  # a boosting library's own container
        yield np.asarray(value.get_label())
    elif len(getattr(value, "shape", ())) > 0:
        yield value
    elif isinstance(value, list | tuple):
        for each in value:
            yield from _tables_in(each)


def _shares_rows(table: Any, own: Any) -> bool:
    """Say whether more rows are the same as one of `own` than chance would make so."""
    if table.shape[1:] != own.shape[1:] or len(own.shape) > 2:
        return False
    theirs, ours = _digests(table), _digests(own)
    if np.array_equal(theirs, ours):
        return True
    chance = pd.Series(ours).duplicated(keep=False).mean()
    share, sizes = np.isin(theirs, ours).mean(), 1 / len(theirs) + 1 / len(ours)
    return bool(share > chance + 4 * np.sqrt((chance * (1 - chance) + sizes) * sizes))


def _digests(table: Any) -> np.ndarray:
    if sparse.issparse(table):
        return table @ np.random.default_rng(0).normal(size=table.shape[1])
    frame = pd.DataFrame(np.asarray(table)).infer_objects()
    frame = frame.apply(lambda each: each.astype(float if each.dtype.kind in "fiub" else str))
    return pd.util.hash_pandas_object(frame, index=False).to_numpy()
