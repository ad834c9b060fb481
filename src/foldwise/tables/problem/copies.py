"""Tells copies of a row from rows that agree by chance."""

from itertools import islice

import numpy as np
import pandas as pd

from foldwise.tables.parse.column import SAMPLE

UNSEEN = 0.25  # other rows that a value is taken to have where it has none
RARE = 0.05  # other rows that chance would make the same as a row
BEYOND_CHANCE = 10  # times as many repeated rows as chance would give
MOST_COMPARED = 60  # columns; more only make a coincidence less likely still


def first_alike(frame: pd.DataFrame) -> np.ndarray:
    """Return the position of the first row equal to each, reading no more columns than needed."""
    rows, groups = np.arange(len(frame)), np.zeros(len(frame), np.int64)
    for name in frame.columns[np.argsort([kind != "float64" for kind in frame.dtypes])]:
        codes, distinct = pd.factorize(frame[name].iloc[rows], use_na_sentinel=False)
        groups = pd.factorize(groups * len(distinct) + codes)[0]
        has_twin = np.bincount(groups)[groups] > 1
        rows, groups = rows[has_twin], groups[has_twin]
        if not len(rows):
            break
    first = np.arange(len(frame))
    first[rows] = pd.Series(rows).groupby(groups).transform("first")
    return first


def duplicated(frame: pd.DataFrame) -> np.ndarray:
    """Mark the rows that repeat an earlier one."""
    return first_alike(frame) != np.arange(len(frame))


def without_row_names(frame: pd.DataFrame, identifiers: tuple[str, ...]) -> pd.DataFrame:
    """Drop the identifiers that differ in every row, and so would hide a copy."""
    return frame.drop(columns=[name for name in identifiers if frame[name].is_unique])


def originals(frame: pd.DataFrame) -> np.ndarray:
    """Return the position of the row that each is a copy of, or else its own.

    Keeping a coincidence in one fold would hide from the model the very rows that tell most
    about it, so the score would be too low.
    """
    first, own = first_alike(frame), np.arange(len(frame))
    distinct = np.flatnonzero(first == own)
    if len(distinct) == len(frame):
        return own
    is_repeated = np.bincount(first)[distinct] > 1
    columns = (frame[name].iloc[distinct] for name in frame)
    varying = (pd.factorize(each, sort=True)[0] + 1 for each in columns)
    codes = np.array(list(islice(filter(np.ptp, varying), MOST_COMPARED)))
    if len(codes) < 2:
        return own
    expected = len(distinct) * _chances(codes)
    is_rare = expected < RARE
    is_copied = is_repeated & is_rare
    if is_copied.sum() <= BEYOND_CHANCE * expected[is_rare].sum():
        return own
    if _near_twins_explain(codes, is_rare, is_copied):
        return own
    return np.where(np.isin(first, distinct[is_copied]), first, own)


def _chances(codes: np.ndarray) -> np.ndarray:
    """Return for each of the distinct rows the chance that a new row is the same."""
    count = codes.shape[1]
    with np.errstate(all="ignore"):
        likeness = np.nan_to_num(np.corrcoef(codes[:, :: count // SAMPLE + 1])) ** 2
    # A column that follows an earlier one agrees more often, once that one has agreed.
    freedom = np.sqrt((1 - np.tril(likeness, -1).max(axis=1)).clip(1e-12))
    chances = np.ones(count)
    for column, free in zip(codes, freedom, strict=True):
        sizes = np.bincount(column)[column]
        # A row counts towards its own value's share as far as values recur in this column.
        others = sizes - 1 + max(np.mean(sizes > 1), UNSEEN)
        chances *= np.minimum(others / count / free, 1)
    return chances


def _near_twins_explain(codes: np.ndarray, is_rare: np.ndarray, is_copied: np.ndarray) -> bool:
    """Judge by rows that differ in one column only: chance makes many, and copying makes none."""
    rng = np.random.default_rng(0)
    keys = [rng.integers(2**56, size=column.max() + 1)[column] for column in codes]
    whole, has_twin, by_chance = sum(keys), np.zeros(len(is_rare), bool), 0.0
    for column, key in zip(codes, keys, strict=True):
        is_near = pd.Index(whole - key).duplicated(keep=False)
        same = np.square(np.bincount(column) / len(column)).sum()
        pairs = (is_near & is_rare).sum() / 2 - 1  # one pair may itself be a copy with a slip
        by_chance = max(by_chance, pairs * min(same / (1 - same), 1))
        if 1.25 * (column.max() + 1) < len(column):  # a fine measurement would not agree by chance
            has_twin |= is_near
    return bool(has_twin[is_copied].mean() > 0.5 or is_copied.sum() < 3 * by_chance)
