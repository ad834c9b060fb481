"""Reads a table from a text file."""

import csv
import io
from pathlib import Path

import chardet
import pandas as pd

from foldwise.errors import FoldwiseError, unknown
from foldwise.notes import first_sentence


def read_table(path: str | Path, target: str | None = None) -> pd.DataFrame:
    """Read a CSV or TSV file. The name of the `target` column helps to find the header."""
    try:
        raw = Path(path).read_bytes()
    except OSError as error:
        raise FoldwiseError(f"{path} can't be read ({error.strerror}); check the name.") from error
    text = raw.decode(chardet.detect(raw)["encoding"] or "utf-8", errors="replace")
    if not text.strip():
        raise FoldwiseError(f"{path} is empty; give a table with a header row.")
    try:
        separator = csv.Sniffer().sniff(text.lstrip().partition("\n")[0], ",;\t|").delimiter
        table = pd.read_csv(io.StringIO(text), sep=separator, float_precision="round_trip")
    except (csv.Error, pd.errors.ParserError) as error:
        raise FoldwiseError(
            f"{path} is not a table ({first_sentence(error)}); save it as CSV."
        ) from error
    table = table.rename(columns=str.strip).dropna(how="all")
    if target is not None and target not in table:
        raise unknown("column", target, table.columns)
    return table
