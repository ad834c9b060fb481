"""Predictors that restate a numeric target: one in other terms, or several through a formula."""

from collections.abc import Iterator
from dataclasses import replace
from math import log

import numpy as np
import pandas as pd

from foldwise.tables.checks.formula import parts_of
from foldwise.tables.checks.giveaway import CHANCE, log_orders, refusal, suspicion
from foldwise.tables.findings import Finding, named, quoted
from foldwise.tables.parse.column import FEW
from foldwise.tables.problem.problem import Problem
from foldwise.tables.problem.words import names_a_measure, names_a_time

FEWEST_ROWS = 20
ROWS_TRIED = 600
CLUMPED = 4  # times the step within a band, from which a step between bands is a real gap


def restatements(problem: Problem) -> Iterator[Finding]:
    """Stop for predictors from which the target follows; point to one that nearly is the target."""
    n, target = len(problem.y), quoted(problem.roles.target)
    numeric = [index for index, name in enumerate(problem.frame) if name not in problem.levels]
    if problem.roles.features or not numeric or n < FEWEST_ROWS:
        return
    rows = np.random.default_rng(0).choice(n, min(n, ROWS_TRIED), replace=False)
    rows = rows[np.argsort(problem.y[rows])]
    X, y, names = problem.X[rows][:, numeric], problem.y[rows], problem.frame.columns[numeric]
    close = _correlations(X, y)
    in_step = [j for j in np.flatnonzero(close > 0.1) if _is_in_step(X[:, j], y, len(names))]
    is_series = bool(in_step) and _follows_time(problem, rows)
    is_sorted = bool(in_step) and _is_monotonic(pd.Series(problem.y))
    certain = [
        names[j] for j in in_step if not (is_series or _may_be_real(names[j], X[:, j], is_sorted))
    ]
    cause = f"{'' if len(certain) == 1 else 'Each of '}{named(certain)} restates {target}"
    if certain:
        cause += ", as one is the other in other units or on another scale"
    elif certain := list(names[parts_of(X, y)]):
        cause = f"{target} can be worked out from {named(certain)}, up to rounding"
    if certain and problem.frame.shape[1] > 1:  # a lone predictor is plainly the one that is meant
        raise refusal(problem, certain, cause)
    if possible := [*certain, *names[in_step], *names[close > 0.9999]]:
        yield suspicion(problem, list(dict.fromkeys(possible)))


def restated_rates(problem: Problem) -> Iterator[Finding]:
    """Do the same for the rate, which gives the count away once the exposure is known."""
    if (exposure := problem.descriptors.get("exposure")) is not None:
        roles = replace(problem.roles, target=f"{problem.roles.target} / {problem.roles.exposure}")
        yield from restatements(replace(problem, roles=roles, y=problem.y / exposure))


def _correlations(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return the size of each column's correlation with `y`, over the rows that it has."""
    known = ~np.isnan(X)
    with np.errstate(all="ignore"):
        a, b = (np.where(known, each, 0) for each in (X, y[:, None]))
        a, b = ((each - each.sum(axis=0) / known.sum(axis=0)) * known for each in (a, b))
        found = np.abs((a * b).sum(axis=0)) / np.sqrt((a * a).sum(axis=0) * (b * b).sum(axis=0))
    return np.where(known.sum(axis=0) >= max(FEWEST_ROWS, len(y) / 2), found, 0)


def _is_in_step(x: np.ndarray, y: np.ndarray, among: int) -> bool:
    """Say whether `x` only rises, or only falls, along the sorted `y`, and not by chance."""
    x, y = x[~np.isnan(x)], y[~np.isnan(x)]
    x = x if x[-1] >= x[0] else -x
    x = x[np.lexsort((x, y))]
    if (x[1:] < x[:-1]).any():
        return False
    ties = (np.unique_counts(each)[1].tolist() for each in (x, y))
    if min(map(log_orders, ties)) < log(2 * among / CHANCE):
        return False
    # Bands cut from the target meet; groups that really differ in it lie apart.
    is_step = np.diff(y) > 0
    steps, is_between = np.diff(y)[is_step], np.diff(x)[is_step] > 0
    edges = np.flatnonzero(is_between[1:] != is_between[:-1])
    if not len(edges):
        return bool(is_between.any())
    ratios = (steps[edges] / steps[edges + 1]) ** np.where(is_between[edges], 1, -1)
    bands = len(np.unique(x))
    return bool(np.median(ratios) <= CLUMPED or (bands > FEW and is_between.mean() > 0.9))


def _follows_time(problem: Problem, rows: np.ndarray) -> bool:
    """Say whether the rows, sorted by the target, are also sorted by a date or a year."""
    times = (
        problem.column(name).iloc[rows].dropna()
        for name in problem.table.frame
        if name != problem.roles.target
        and (problem.table.kind(name) == "date" or names_a_time(name))
    )
    return any(each.nunique() > FEW and _is_monotonic(each) for each in times)


def _is_monotonic(column: pd.Series) -> bool:
    return bool(column.is_monotonic_increasing or column.is_monotonic_decreasing)


def _may_be_real(name: str, x: np.ndarray, is_sorted: bool) -> bool:
    """Recognise an experiment's even settings, or a series that grows as the target does."""
    steps = np.diff(np.sort(x[~np.isnan(x)]))
    if np.allclose(steps, steps[0]):  # or else the target's ranks
        return names_a_measure(name)
    return is_sorted and bool(np.mean(steps > 0) > 0.9)
