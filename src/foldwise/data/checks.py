"""Turns what the user passed into `Data`, or says why it can't be used."""

from collections.abc import Callable, Mapping, Sequence
from numbers import Number
from typing import Any

import narwhals as nw
import numpy as np
from narwhals import dependencies as frames
from scipy import sparse

from foldwise.common.errors import FoldwiseError
from foldwise.common.spelling import keyword
from foldwise.data.columns import as_column, labelled, numbers, timed
from foldwise.data.dataset import Data, count_rows, is_frame
from foldwise.data.outcome import Outcome


def checked_data(
    X: Any,
    encode: Callable[[int], tuple[Outcome, np.ndarray]],
    *,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    weight_fit: bool = True,
    params: Mapping[str, Any] | None = None,
) -> Data:
    """Check a study's rows. `encode` checks and encodes the target, given their number."""
    X = checked_predictors(X)
    n = count_rows(X)
    if X.shape[1:] == (0,):
        raise FoldwiseError(
            f"X has 0 feature(s) (shape={X.shape}) while a minimum of 1 is required; add a column."
        )
    if n < 2:
        raise FoldwiseError(
            f"{keyword('X')} has {n} sample{'s' * (n != 1)}; give at least two rows."
        )
    outcome, target = encode(n)
    group_codes, group_labels = (None, None) if groups is None else labelled("groups", groups, n)
    time_codes, dates = (None, None) if time is None else timed(time, n)
    return Data(
        X,
        target,
        outcome,
        weights=None if sample_weight is None else _weights(sample_weight, n),
        weight_fit=weight_fit,
        groups=group_codes,
        group_labels=group_labels,
        time=time_codes,
        dates=dates,
        params={k: v.tocsr() if sparse.issparse(v) else v for k, v in (params or {}).items()},
    )


def checked_predictors(X: Any) -> Any:
    """Return X in a container whose rows can be taken."""
    if sparse.issparse(X):
        return X.tocsr()
    if frames.is_polars_lazyframe(X):
        raise FoldwiseError("X is a lazy frame; call its collect() first.")
    if is_frame(X):
        return X
    if isinstance(X, np.ma.MaskedArray):
        return np.ma.filled(X.astype(float), np.nan)
    array = _from_list(X) if isinstance(X, list | tuple) else np.asarray(X)
    if array.ndim == 0:
        raise FoldwiseError(f"X is a {type(X).__name__}; give an array or a frame of predictors.")
    return array


def _from_list(rows: Sequence[Any]) -> np.ndarray:
    """Keep text and lists of tokens as they are, where NumPy would pad them or refuse."""
    try:
        cells = np.array(rows, dtype=object)
    except ValueError:  # arrays whose shapes differ in a later axis
        return np.fromiter(rows, object)
    is_numeric = all(isinstance(each, Number | np.bool_) for each in cells.flat)
    return np.array(rows) if is_numeric else cells


def _weights(sample_weight: Any, n: int) -> np.ndarray:
    weights = numbers("sample_weight", as_column("sample_weight", sample_weight, n))
    if weights.min() < 0:
        raise FoldwiseError("sample_weight has negative values; give weights of zero or more.")
    if not weights.any():
        raise FoldwiseError("Every sample weight is zero; give some rows a positive weight.")
    return weights


def infinite_columns(data: Data) -> list[Any]:
    """List the columns of X that hold an infinity, by name or else by position."""
    X = data.X
    if sparse.issparse(X):
        return np.unique(X.indices[np.isinf(X.data)]).tolist()
    if frames.is_into_dataframe(X):
        columns = (each for each in nw.from_native(X).iter_columns() if each.dtype.is_float())
        return [each.name for each in columns if np.isinf(each.to_numpy().astype(float)).any()]
    return [] if data.matrix is None else np.flatnonzero(np.isinf(data.matrix).any(axis=0)).tolist()
