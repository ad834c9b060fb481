"""Reads formats whose columns have types already: Parquet, SPSS, Stata and data frames."""

from collections.abc import Callable, Collection
from importlib import import_module
from typing import Any

import pandas as pd

from foldwise.errors import FoldwiseError
from foldwise.tables.cells import Cells
from foldwise.tables.header import column_names
from foldwise.tables.source import Source, check_shape, damaged


def frame_cells(frame: pd.DataFrame, expected: Collection[str], format: str) -> Cells:
    """Take a frame's columns, and its index where that has a name. The frame is not changed."""
    is_named = any(name is not None and name not in frame for name in frame.index.names)
    frame = frame.reset_index(drop=not is_named, allow_duplicates=True)
    names, unnamed, findings = column_names(list(frame.columns), frame.shape[1], expected)
    frame = frame.set_axis(names, axis=1).set_axis(pd.RangeIndex(1, len(frame) + 1))
    return Cells(frame, format, findings, frozenset("."), is_typed=True, unnamed=unnamed)


def read_typed(source: Source, expected: Collection[str], format: str) -> Cells:
    """Read a Parquet, SPSS or Stata file."""
    try:
        frame = _READERS[format](source)
    except ImportError as error:
        raise FoldwiseError(
            f'Reading {format} files needs another package; run pip install "foldwise[formats]".'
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
        return file.read().to_pandas()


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
    return _with_labels(frame, about.variable_value_labels)


def _with_labels(frame: pd.DataFrame, labels: dict[str, dict[Any, str]]) -> pd.DataFrame:
    """Spell out codes where each has a label. A scale with labelled ends stays numbers."""
    for name, meanings in labels.items():
        if frame[name].dropna().isin(list(meanings)).all():
            frame[name] = frame[name].map(meanings).astype("category")
    return frame


_READERS: dict[str, Callable[[Source], pd.DataFrame]] = {
    "Parquet": _parquet,
    "SPSS": _spss,
    "Stata": _stata,
}
