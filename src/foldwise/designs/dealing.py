"""Deals rows, or whole groups, into parts that are alike in size and in classes."""

import numpy as np

from foldwise.common.errors import FoldwiseError
from foldwise.data import Data
from foldwise.designs.design import units_of

PLACED_ONE_BY_ONE = 2000  # the largest groups decide the balance; the rest are dealt in turn


def shuffled(n: int, strata: np.ndarray | None, rng: np.random.Generator) -> np.ndarray:
    """Order `n` things at random, keeping each stratum together."""
    order = rng.permutation(n)
    return order if strata is None else order[np.argsort(strata[order], kind="stable")]


def deal(data: Data, k: int, strata: np.ndarray | None, rng: np.random.Generator) -> np.ndarray:
    """Give each row one of `k` folds, none of them empty."""
    units = units_of(data)
    count = int(units.max()) + 1
    if k > count:
        kind = "rows" if data.groups is None else "groups"
        remedy = f"use at most {count} folds" if count > 1 else f"give at least two {kind}"
        raise FoldwiseError(f"{k} folds can't be made from {count} {kind}; {remedy}.")
    folds = np.empty(count, np.min_scalar_type(k))
    if data.groups is None:
        folds[shuffled(count, strata, rng)] = np.arange(count) % k
        return folds
    table = composition(units, strata)
    # Roughly largest first: that packs well, and repeats still differ.
    order = np.argsort(-table.sum(axis=1) * rng.uniform(0.5, 1, count))
    first, rest = np.split(order, [max(PLACED_ONE_BY_ONE, k)])
    shares = table / np.maximum(table.sum(axis=0), 1)
    load = np.zeros((k, table.shape[1]))
    for turn, group in enumerate(first):
        fold = turn if turn < k else np.argmin(load @ shares[group] + 1e-12 * load.sum(axis=1))
        folds[group] = fold
        load[fold] += shares[group]
    folds[rest[np.argsort(table[rest].argmax(axis=1), kind="stable")]] = np.arange(len(rest)) % k
    return folds[units]


def composition(units: np.ndarray, strata: np.ndarray | None) -> np.ndarray:
    """Count the rows of each unit in each stratum."""
    if strata is None:
        return np.bincount(units)[:, None]
    width = int(strata.max()) + 1
    cells = np.bincount(units * width + strata, minlength=(int(units.max()) + 1) * width)
    return cells.reshape(-1, width)
