"""What every training set can be relied on to hold, so that a grid keeps to what can be fitted."""

import numpy as np
import pandas as pd

from foldwise.families.recipe import Facts
from foldwise.tables.problem.problem import Problem

FEWEST_HOLDERS = 5  # rows or groups; a label that fewer have may be absent from a training set


def sure_rows(facts: Facts) -> int:
    """Count the rows that are left when nested splits hold out the two largest groups."""
    sizes = np.sort(np.bincount(_units(facts.problem)))
    return min(facts.rows, int(sizes[: max(len(sizes) - 2, 1)].sum()))


def sure_width(facts: Facts) -> int:
    """Count the encoded columns, without those of labels that a training set may lack."""
    problem, units = facts.problem, pd.Series(_units(facts.problem))
    if "time" in problem.descriptors:  # the first split trains on the earliest rows alone
        early = np.argsort(problem.descriptors["time"], kind="stable")[: facts.rows]
        units = units[units.index.isin(early)].reindex(units.index)
    width, fewest = facts.width, min(FEWEST_HOLDERS, units.nunique())
    for column in problem.categorical:
        holders = units.groupby(problem.X[:, column], dropna=False).nunique()
        width -= min(int((holders < fewest).sum()), len(holders) - 1)
    return width


def _units(problem: Problem) -> np.ndarray:
    """Number the sets of rows that are held out together."""
    together = problem.descriptors.get("fold_column", problem.descriptors.get("group"))
    return np.arange(len(problem.y)) if together is None else pd.factorize(together)[0]
