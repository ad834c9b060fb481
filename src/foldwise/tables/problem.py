"""A table's rows, ready for a study."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from foldwise.errors import FoldwiseError, listing, unknown
from foldwise.tables.outcome import class_labels, equals, is_numeric
from foldwise.tables.roles import Roles

MOST_LEVELS = 20  # text with more levels than this, and than half the rows, names the rows


@dataclass(frozen=True, eq=False)
class Problem:
    """Predictors, a target, and the columns that describe the rows."""

    roles: Roles
    frame: pd.DataFrame  # the predictors as they were read
    levels: dict[str, list[Any]]  # of each categorical predictor
    y: np.ndarray
    classify: bool
    event: Any
    descriptors: dict[str, np.ndarray]  # by role: group, weight, time, fold_column, site
    notes: tuple[str, ...]

    @cached_property
    def X(self) -> np.ndarray:
        """The predictors as numbers: categories by their position, and NaN where missing."""
        X = np.empty(self.frame.shape)
        for index, (name, column) in enumerate(self.frame.items()):
            if name in self.levels:
                codes = pd.Index(self.levels[name]).get_indexer(column)
                X[:, index] = np.where(codes < 0, np.nan, codes)
            else:
                X[:, index] = column
        return X

    @property
    def categorical(self) -> tuple[int, ...]:
        """The positions of the categorical columns of `X`."""
        return tuple(i for i, name in enumerate(self.frame.columns) if name in self.levels)

    @property
    def keywords(self) -> dict[str, Any]:
        """What a study needs to know of the rows."""
        names = {"group": "groups", "weight": "sample_weight", "time": "time"}
        found = {
            name: self.descriptors[role] for role, name in names.items() if role in self.descriptors
        }
        return found | ({} if self.event is None else {"event": self.event})


def problem_of(table: pd.DataFrame, roles: Roles, classify: bool | None = None) -> Problem:
    """Apply `roles` to a table. `classify` settles the task for a numeric target."""
    for name in (*roles.descriptors.values(), *roles.features, *roles.exclude, *roles.categorical):
        if name not in table:
            raise unknown("column", name, table.columns)
    table, notes = _with_missing_codes(table, roles), []
    for role, name in roles.descriptors.items():
        if (absent := table[name].isna()).any():
            notes.append(
                f"{absent.sum():,} rows with no {role.replace('_', ' ')} ({name!r}) were left out."
            )
            table = table[~absent]
    if table.empty:
        raise FoldwiseError(f"No row has a value of {roles.target!r}; give a table with outcomes.")
    names = _predictors(table, roles, notes)
    levels = {
        name: sorted(table[name].dropna().unique().tolist())
        for name in names
        if name in roles.categorical or not is_numeric(table[name])
    }
    target = table[roles.target]
    if roles.event is not None or roles.target in roles.categorical or not is_numeric(target):
        classify = True
    elif classify is None:
        classify = target.nunique() == 2
    y, event = class_labels(target, roles.event) if classify else (target.to_numpy(float), None)
    descriptors = {
        role: table[name].to_numpy() for role, name in roles.descriptors.items() if role != "target"
    }
    return Problem(roles, table[names], levels, y, classify, event, descriptors, tuple(notes))


def _with_missing_codes(table: pd.DataFrame, roles: Roles) -> pd.DataFrame:
    for entry in roles.na:
        name, sign, value = entry.rpartition("=")
        if not sign:
            raise FoldwiseError(f"--na {entry!r} names no column; write it as COLUMN=VALUE.")
        if name not in table:
            raise unknown("column", name, table.columns)
        table = table.assign(**{name: table[name].mask(equals(table[name], value))})
    return table


def _predictors(table: pd.DataFrame, roles: Roles, notes: list[str]) -> list[str]:
    if roles.target in roles.features:
        raise FoldwiseError(f"{roles.target!r} is the target; take it out of --features.")
    names = list(roles.features) or [
        name for name in table if name not in roles.descriptors.values()
    ]
    names = [name for name in dict.fromkeys(names) if name not in roles.exclude]
    unique = [
        name
        for name in names
        if name not in (*roles.features, *roles.categorical)
        and not is_numeric(table[name])
        and table[name].nunique() > max(MOST_LEVELS, len(table) / 2)
    ]
    if unique:
        notes.append(
            f"{listing(map(repr, unique))} left out: nearly every row has its own text. "
            "To use it, name it in --categorical."
        )
    names = [name for name in names if name not in unique]
    if not names:
        raise FoldwiseError("No column is left to predict from; name some in --features.")
    for name in names:
        if is_numeric(table[name]) and np.isinf(table[name]).any():
            raise FoldwiseError(
                f"{name!r} has infinite values; correct them, or add --na {name}=inf."
            )
    return names
