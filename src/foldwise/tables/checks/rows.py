"""Rows that are not independent: copies, the same person again, a sequence in time."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from foldwise.tables.column import is_numeric
from foldwise.tables.findings import Finding, counted, option, quoted, rows_named
from foldwise.tables.problem import Problem
from foldwise.tables.words import names_a_time


def duplicated(frame: pd.DataFrame) -> np.ndarray:
    """Mark the rows that repeat an earlier one, looking at no more columns than needed."""
    rows, groups = np.arange(len(frame)), np.zeros(len(frame), np.int64)
    for name in frame.columns[np.argsort([kind != "float64" for kind in frame.dtypes])]:
        codes, distinct = pd.factorize(frame[name].iloc[rows], use_na_sentinel=False)
        groups = pd.factorize(groups * len(distinct) + codes)[0]
        has_twin = np.bincount(groups)[groups] > 1
        rows, groups = rows[has_twin], groups[has_twin]
        if not len(rows):
            break
    again = np.zeros(len(frame), bool)
    again[rows] = pd.Index(groups).duplicated()
    return again


def without_row_names(frame: pd.DataFrame, identifiers: tuple[str, ...]) -> pd.DataFrame:
    """Drop the identifiers that differ in every row, and so would hide a copy."""
    return frame.drop(columns=[name for name in identifiers if frame[name].is_unique])


def duplicates(problem: Problem) -> Iterator[Finding]:
    """Find more identical rows than columns with few values would give by chance."""
    if "group" in problem.descriptors:
        return
    if not (
        again := duplicated(frame := without_row_names(problem.rows, problem.identifiers))
    ).any():
        return
    distinct = frame[~again]
    by_chance = len(frame) ** 2 / 2
    for name in frame.columns[:200]:
        # Among the distinct rows, a column of different values gives no pairs at all.
        counts = distinct[name].value_counts(dropna=False).to_numpy(float)
        by_chance *= max(counts @ (counts - 1), 1) / max(len(distinct) * (len(distinct) - 1), 1)
    if again.sum() > 20 * by_chance:
        sentence = (
            f"The table has {counted(again.sum(), 'duplicate row')} "
            f"({rows_named(frame.index[again])}), and a model tested on a copy of a training row "
            "looks too good; unless they are separate cases, add --drop-duplicates."
        )
        yield Finding("duplicates", sentence, (), "--drop-duplicates", is_open=True)


def repeated_identifiers(problem: Problem) -> Iterator[Finding]:
    """Find an identifier that several rows share, where no groups are given."""
    if "group" in problem.descriptors:
        return
    for name in problem.identifiers:
        column = problem.column(name).dropna()
        if (count := column.nunique()) < len(column):
            remedy = option("group", name)
            sentence = (
                f"{quoted(name)} has {count:,} values in {len(column):,} rows, so the same one "
                f"can be in training and in testing; to test on new ones, add {remedy}."
            )
            yield Finding("repeated identifiers", sentence, (name,), remedy, is_open=True)


def time_order(problem: Problem) -> Iterator[Finding]:
    """Find a column of dates or years by which the rows are sorted, where no time is given."""
    if problem.descriptors.keys() & {"time", "fold_column", "site"}:  # these decide the splits
        return
    for name in problem.table.frame:
        is_date = problem.table.kind(name) == "date"
        if name == problem.roles.target or not (is_date or names_a_time(name)):
            continue
        column = problem.column(name).dropna()
        if problem.table.fault(name) and is_date:
            opening = f"{quoted(name)} holds dates"
        elif (is_date or is_numeric(column)) and _is_sorted(column.to_numpy()):
            opening = f"The rows are in the order of {quoted(name)}"
        else:
            continue
        remedy = option("time", name)
        sentence = (
            f"{opening}, and shuffled folds train on later rows than they test; "
            f"to predict the future, add {remedy}."
        )
        yield Finding("time order", sentence, (name,), remedy, is_open=True)
        return


def _is_sorted(times: np.ndarray) -> bool:
    """Allow either direction, and a few restarts, as in one series for each site."""
    rises, falls = (times[1:] > times[:-1]).sum(), (times[1:] < times[:-1]).sum()
    return bool(max(rises, falls) >= max(2, 5 * min(rises, falls)))
