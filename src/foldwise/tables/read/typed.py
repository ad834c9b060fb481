"""Reads formats whose columns have types already: Parquet, SPSS, Stata and data frames."""

from collections.abc import Callable, Collection
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd

from foldwise.common.errors import FoldwiseError
from foldwise.common.installing import install_command
from foldwise.tables.read.cells import Cells
from foldwise.tables.read.header import column_names
from foldwise.tables.read.source import Source, check_shape, damaged


def frame_cells(frame: pd.DataFrame, expected: Collection[str], format: str) -> Cells:
    """Take a frame's columns, and its index where that has a name. The frame is not changed."""
    is_named = any(name is not None and name not in frame for name in frame.index.names)
    frame = frame.reset_index(drop=not is_named, allow_duplicates=True)
    names, unnamed, findings = column_names(list(frame.columns), frame.shape[1], expected)
    frame = frame.set_axis(names, axis=1).set_axis(pd.RangeIndex(1, len(frame) + 1))
    for name, dtype in frame.dtypes.items():
        if isinstance(dtype, pd.ArrowDtype):
            plain = _from_arrow(import_module("pyarrow").table({name: frame[name]}))
            frame[name] = plain[name].array
            dtype = frame[name].dtype
        if dtype.kind == "f" and dtype.itemsize == 4:
            frame[name] = _as_typed(frame[name].to_numpy(np.float32, na_value=np.nan))
    return Cells(frame, format, findings, frozenset("."), is_typed=True, unnamed=unnamed)


def _as_typed(values: np.ndarray) -> np.ndarray:
    """Widen four-byte numbers to the decimals that were typed: 5.7, and not 5.6999998."""

    def widened(some: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        wide, is_short = some.astype(float), ~np.isfinite(some) | (some == 0)
        power = np.floor(np.log10(np.abs(np.where(is_short, 1, wide))))
        for digits in (6, 7):
            scale = 10.0 ** np.clip(digits - 1 - power, 0, 22)
            rounded = (wide * scale).round() / scale
            fits = ~is_short & (rounded.astype(np.float32) == some)
            wide, is_short = np.where(fits, rounded, wide), is_short | fits
        return wide, is_short

    # Computed numbers have no short spelling, and are left as they are.
    return widened(values)[0] if widened(values[:100])[1].mean() > 0.75 else values


def from_polars(frame: Any) -> pd.DataFrame:
    """Convert a polars frame, which by itself needs pyarrow and makes floats of whole numbers."""

    def converted(column: Any) -> Any:
        if str(column.dtype).startswith(("Categorical", "Enum")):
            is_enum = str(column.dtype).startswith("Enum")
            return pd.Categorical(column.to_list(), [*column.dtype.categories] if is_enum else None)
        if column.dtype.is_integer() and column.null_count():
            return pd.array(column.to_list())
        is_number = column.dtype.is_integer() or column.dtype.is_float()
        return column.to_numpy() if is_number else column.to_list()

    return pd.DataFrame({column.name: converted(column) for column in frame.get_columns()})


def _from_arrow(table: Any) -> pd.DataFrame:
    arrow = import_module("pyarrow")
    whole = {arrow.int64(): pd.Int64Dtype(), arrow.uint64(): pd.UInt64Dtype()}  # not as floats
    has_gaps = any(column.null_count and column.type in whole for column in table.columns)
    return table.to_pandas(date_as_object=False, types_mapper=whole.get if has_gaps else None)


def read_typed(source: Source, expected: Collection[str], format: str) -> Cells:
    """Read a Parquet, SPSS or Stata file."""
    try:
        frame = _READERS[format](source)
    except ImportError as error:
        command = install_command("pyarrow" if format == "Parquet" else "pyreadstat")
        raise FoldwiseError(
            f"Reading {format} files needs another package; run {command}"
        ) from error
    except (FoldwiseError, MemoryError):
        raise
    except Exception as error:  # each library has errors of its own for a damaged file
        raise damaged(source.name, error) from error
    return frame_cells(frame, expected, format)


def _parquet(source: Source) -> pd.DataFrame:
    with source.open() as stream:
        file = import_module("pyarrow.parquet").ParquetFile(stream)
        check_shape(source.name, file.metadata.num_rows, file.metadata.num_columns)
        table = file.read()
    frame = _from_arrow(table)
    # Parquet itself keeps only categories of text.
    for column in (table.schema.pandas_metadata or {}).get("columns", ()):
        if column["pandas_type"] == "categorical" and column["name"] in frame:
            frame[column["name"]] = frame[column["name"]].astype("category")
    return frame


def _spss(source: Source) -> pd.DataFrame:
    def read(**keywords: Any) -> Any:
        with source.open() as stream:
            return import_module("pyreadstat").read_sav(stream, **keywords)

    _, about = read(metadataonly=True)
    check_shape(source.name, about.number_rows or 0, about.number_columns)
    return _with_labels(read()[0], about.variable_value_labels)


def _stata(source: Source) -> pd.DataFrame:
    with source.open() as stream:
        frame, about = import_module("pyreadstat").read_dta(stream)
    short = [name for name, kind in about.readstat_variable_types.items() if kind == "float"]
    frame = frame.astype(dict.fromkeys(short, np.float32))
    return _with_labels(frame, about.variable_value_labels)


def _with_labels(frame: pd.DataFrame, labels: dict[str, dict[Any, str]]) -> pd.DataFrame:
    """Spell out codes where each has a label. A scale with labelled ends stays numbers."""
    for name, meanings in labels.items():
        if frame[name].dropna().isin(list(meanings)).all():
            order = dict.fromkeys(meanings[code] for code in sorted(frame[name].dropna().unique()))
            frame[name] = pd.Categorical(frame[name].map(meanings), [*order])
    return frame


_READERS: dict[str, Callable[[Source], pd.DataFrame]] = {
    "Parquet": _parquet,
    "SPSS": _spss,
    "Stata": _stata,
}
