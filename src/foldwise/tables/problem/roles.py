"""What the user says about a table's columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from foldwise.common.errors import FoldwiseError, unknown
from foldwise.common.spelling import keyword
from foldwise.tables.findings import quoted
from foldwise.tables.parse.spelling import Names, key

IMPUTING = ("median", "model")
_OF_OUTCOME = {"exposure": "exposure", "followup": "follow-up", "target": "target"}
_DESCRIBING = ("target", "followup", "exposure", "group", "weight", "time", "fold_column", "site")


@dataclass(frozen=True)
class Roles:
    """Which column is the target, which are predictors, and which describe the rows."""

    target: str
    features: Sequence[str] = ()  # all other columns, if empty
    exclude: Sequence[str] = ()
    categorical: Sequence[str] = ()
    na: Sequence[str] = ()  # as COLUMN=VALUE
    event: Any = None  # a value, or a comparison such as ">0"
    group: str | None = None
    weight: str | None = None
    time: str | None = None
    fold_column: str | None = None
    site: str | None = None
    drop_duplicates: bool = False
    followup: str | None = None  # with it, the target is a status
    horizon: float | None = None
    competing: Any = None  # statuses, typed as `event` is
    censored: Any = None
    exposure: str | None = None  # time at risk; with it, the target is a count
    log: Sequence[str] = ()  # as COLUMN or COLUMN+1
    spline: Sequence[str] = ()
    interaction: Sequence[str] = ()  # as A:B
    impute: str | None = None  # by default the median, for models that need gaps filled
    add: Sequence[str] = ()  # predictors whose added value is asked for, which every row must have

    def __post_init__(self) -> None:
        for name in ("horizon", "competing", "censored"):
            if self.followup is None and getattr(self, name) is not None:
                raise FoldwiseError(
                    f"{keyword(name)} is for the time to an event; name the column of each row's "
                    f"time with {keyword('followup')}, or drop {keyword(name)}."
                )
        if self.impute is not None and key(self.impute) not in IMPUTING:
            raise unknown("way to impute", self.impute, IMPUTING)
        for name in ("followup", "event"):
            if self.exposure is not None and getattr(self, name) is not None:
                raise FoldwiseError(
                    f"{keyword('exposure')} is for a target of counts, and {keyword(name)} is not; "
                    "drop one of them."
                )

    @property
    def descriptors(self) -> dict[str, str]:
        """The columns that are not predictors, by role."""
        return {
            role: getattr(self, role) for role in _DESCRIBING if getattr(self, role) is not None
        }

    @property
    def of_outcome(self) -> list[str]:
        """The target, and any follow-up or exposure that it is read with."""
        return [name for role, name in self.descriptors.items() if role in _OF_OUTCOME]

    @property
    def named(self) -> set[str]:
        """The columns that the user asks for."""
        return {*self.descriptors.values(), *self.features, *self.categorical, *self.add}

    def declines_groups(self, names: Names) -> bool:
        """Say whether the group is the word none, and not a column of that name."""
        if self.group is None or key(self.group) != "none":
            return False
        column = names.find(self.group)
        otherwise_used = (
            names[self.target],
            *names.split(self.features),
            *names.split(self.exclude),
        )
        return column is None or column in otherwise_used

    def spelled_as(self, names: Names) -> "Roles":
        """Return the roles with every column named as the table names it."""
        found: dict[str, Any] = {role: names[name] for role, name in self.descriptors.items()}
        outcome = {found[role]: role for role in _OF_OUTCOME if role in found}
        for role, name in found.items():
            if (own := outcome.get(name, role)) != role:
                raise FoldwiseError(
                    f"{quoted(name)} is the {_OF_OUTCOME[own]}; "
                    f"give --{role.replace('_', '-')} another column."
                )
        for role in ("features", "exclude", "categorical", "add"):
            found[role] = names.split(getattr(self, role))
        for name in outcome.keys() & found["features"]:
            raise FoldwiseError(
                f"{quoted(name)} is the {_OF_OUTCOME[outcome[name]]}; take it out of --features."
            )
        for role in self.descriptors:
            if found[role] in found["add"]:
                what = _OF_OUTCOME.get(role, f"column of {keyword(role)}")
                raise FoldwiseError(f"{quoted(found[role])} is the {what}; take it out of --add.")
        if found["features"]:
            found["features"] = tuple(dict.fromkeys([*found["features"], *found["add"]]))
        found["exclude"] = tuple(name for name in found["exclude"] if name not in found["add"])
        return replace(self, **found, impute=self.impute and key(self.impute))
