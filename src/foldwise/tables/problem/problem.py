"""A table's rows, ready for a study."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from foldwise.data import Outcome
from foldwise.tables.findings import Finding
from foldwise.tables.parse.column import positions_among
from foldwise.tables.parse.table import Table
from foldwise.tables.problem.roles import Roles
from foldwise.tables.problem.target import Target
from foldwise.tables.problem.terms import Terms


@dataclass(frozen=True, eq=False)
class Problem:
    """Predictors, a target, and the columns that describe the rows."""

    roles: Roles  # with the names as the table spells them
    table: Table  # every row and column
    rows: pd.DataFrame  # those that are used
    frame: pd.DataFrame  # their predictors
    levels: dict[str, list[Any]]  # of each categorical predictor
    target: Target
    y: np.ndarray
    descriptors: dict[str, np.ndarray]  # by role, as in `Roles.descriptors`
    left_out: dict[str, str]  # for each column that is not used, why
    identifiers: tuple[str, ...]
    findings: tuple[Finding, ...]
    copies: int = 0  # rows that the groups keep with an earlier row, as its copies
    asked: Terms = field(default_factory=Terms)  # of the linear, logistic and Cox models

    @property
    def outcome(self) -> Outcome:
        """The kind of outcome, with any classes."""
        return self.target.outcome

    @cached_property
    def rarest(self) -> int:
        """The rows that limit what can be learnt: all, the rarest class, or those with an event."""
        count = self.outcome.pick(
            "Counting rows",
            numbers=len,
            classes=lambda y: pd.Series(y).value_counts().min(),
            survival=lambda y: y["event"].sum(),
        )
        return int(count(self.y))

    @cached_property
    def terms(self) -> int:
        """The count of predictors, with each label or gap but a category's first, and `asked`."""
        gaps = int(self.frame[list(self.levels)].isna().any().sum())
        labels = sum(len(each) - 2 for each in self.levels.values())
        return self.frame.shape[1] + gaps + labels + self.asked.added(self.frame, self.levels)

    @property
    def event(self) -> Any:
        """The positive class, if the user named it."""
        return self.target.event

    @property
    def open_points(self) -> tuple[Finding, ...]:
        """The findings that may change the result, and that only the user can settle."""
        return tuple(each for each in self.findings if each.is_open)

    @property
    def remarks(self) -> tuple[str, ...]:
        """The other findings, which say what was done."""
        return tuple(each.sentence for each in self.findings if not each.is_open)

    @property
    def notes(self) -> tuple[str, ...]:
        """Every finding as a sentence, open points first."""
        return (*(each.sentence for each in self.open_points), *self.remarks)

    @cached_property
    def X(self) -> np.ndarray:
        """The predictors as numbers: categories by their position, and NaN where missing."""
        return matrix_of(self.frame, self.levels)

    @cached_property
    def inputs(self) -> np.ndarray:
        """What a named model is fitted to: `X`, after any exposure."""
        return with_exposure(self.X, self.descriptors)

    @property
    def categorical(self) -> tuple[int, ...]:
        """The positions of the categorical columns of `X`."""
        return tuple(i for i, name in enumerate(self.frame.columns) if name in self.levels)

    @property
    def keywords(self) -> dict[str, Any]:
        """What a study needs to know of the rows."""
        return keywords_for(self.descriptors, self.event, self.outcome.horizon)

    def with_findings(self, more: Sequence[Finding], **changes: Any) -> "Problem":
        """Return the problem with more to say, and with any changes that leave `X` as it is."""
        problem = replace(self, findings=(*self.findings, *more), **changes)
        vars(problem)["X"] = self.X  # not built a second time
        return problem

    def column(self, name: str) -> pd.Series:
        """Return any column of the table, in the rows that are used."""
        return self.rows[name]


def keywords_for(
    descriptors: Mapping[str, np.ndarray], event: Any, horizon: float | None = None
) -> dict[str, Any]:
    """Name the descriptors, the event and the horizon as studies take them."""
    names = {"group": "groups", "weight": "sample_weight", "time": "time"}
    found = {name: descriptors[role] for role, name in names.items() if role in descriptors}
    given = {"event": event, "horizon": horizon}
    return found | {name: value for name, value in given.items() if value is not None}


def with_exposure(X: np.ndarray, descriptors: Mapping[str, np.ndarray]) -> np.ndarray:
    """Put any exposure before the columns of `X`, where a model of rates looks for it."""
    return np.column_stack([descriptors["exposure"], X]) if "exposure" in descriptors else X


def matrix_of(frame: pd.DataFrame, levels: Mapping[str, Sequence[Any]]) -> np.ndarray:
    """Number each category by its position, and one that is not in `levels` past the last."""
    if not levels:
        return np.array(frame.to_numpy(float), order="C")
    X = np.empty(frame.shape, order="F")
    for index, (name, column) in enumerate(frame.items()):
        if name in levels:
            positions = positions_among(column, levels[name])
            X[:, index] = np.where(positions < 0, len(levels[name]), positions)
            X[column.isna().to_numpy(), index] = np.nan
        else:
            X[:, index] = column
    return np.ascontiguousarray(X)


def as_predictor(column: pd.Series, is_categorical: bool) -> pd.Series:
    """Turn dates into labels, or into days since 1970."""
    if column.dtype.kind != "M":
        return column
    if is_categorical:
        return column.map(pd.Timestamp.isoformat, na_action="ignore").astype("str")
    return (column - pd.Timestamp(0)) / pd.Timedelta(days=1)
