"""Checks and encodes inputs that have one value for each row."""

from typing import Any

import numpy as np
import pandas as pd

from foldwise.common.errors import FoldwiseError


def as_column(name: str, values: Any, n: int | None = None) -> np.ndarray:
    """Return one value for each of `n` rows, none of them missing."""
    column = np.asarray(values)
    if column.dtype.kind == "U" and isinstance(values, list | tuple):
        column = np.asarray(values, dtype=object)  # else a NaN among labels becomes "nan"
    if column.ndim == 2 and column.shape[1] == 1:
        column = column[:, 0]
    if column.ndim == 0:
        raise FoldwiseError(f"{name} is {values!r}; give the values themselves, one for each row.")
    if column.ndim != 1:
        raise FoldwiseError(f"{name} has shape {column.shape}; give a single column of values.")
    if n is not None and len(column) != n:
        raise FoldwiseError(
            f"X has {n} rows but {name} has {len(column)}; give one value for each row."
        )
    if column.dtype.kind == "c":
        raise FoldwiseError(f"Complex data not supported in {name}; give real values.")
    _refuse(pd.isna(column), name, "missing (NaN)")
    return column


def numbers(name: str, column: np.ndarray, remedy: str = "convert them first") -> np.ndarray:
    """Return finite float64 values."""
    if column.dtype.kind in "mM":
        raise FoldwiseError(f"{name} holds dates or durations; give numbers, such as days.")
    try:
        values = np.asarray(column, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise FoldwiseError(f"{name} has values that are not numbers; {remedy}.") from error
    _refuse(np.isinf(values), name, "infinite")
    return values


def labelled(name: str, values: Any, n: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's position among the distinct labels, and those labels in sorted order."""
    return pd.factorize(as_column(name, values, n), sort=True)


def label_codes(name: str, values: Any, n: int | None = None) -> np.ndarray:
    """Number the distinct labels from zero, in sorted order."""
    return labelled(name, values, n)[0]


def timed(values: Any, n: int) -> tuple[np.ndarray, pd.DatetimeIndex | None]:
    """Number the distinct times from zero, earliest first, and list them if they are dates."""
    kind = getattr(values, "dtype", None)
    column = as_column("time", values, n)
    if isinstance(kind, pd.CategoricalDtype) and kind.ordered:
        column = pd.Categorical(values).codes
    elif pd.api.types.infer_dtype(column).startswith(("string", "mixed")):
        try:
            column = pd.to_datetime(column, format="ISO8601", utc=True).tz_localize(None).to_numpy()
        except (TypeError, ValueError) as error:
            raise FoldwiseError(
                "time is text whose order is unclear; give numbers, dates, or text like 2024-03-31."
            ) from error
    codes, times = labelled("time", column)
    return codes, _dates(pd.Index(times))


def _dates(times: pd.Index) -> pd.DatetimeIndex | None:
    if isinstance(times, pd.PeriodIndex):
        return times.to_timestamp()
    if isinstance(times, pd.DatetimeIndex):
        return times
    return pd.to_datetime(times, utc=True) if times.inferred_type.startswith("date") else None


def _refuse(bad: np.ndarray, name: str, what: str) -> None:
    if bad.any():
        raise FoldwiseError(
            f"{name} has {what} values in {bad.sum()} of its rows, first at row {bad.argmax()}; "
            "drop those rows or replace the values."
        )
