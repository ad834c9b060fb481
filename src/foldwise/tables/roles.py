"""What the user says about a table's columns."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Roles:
    """Which column is the target, which are predictors, and which describe the rows."""

    target: str
    features: Sequence[str] = ()  # all other columns, if empty
    exclude: Sequence[str] = ()
    categorical: Sequence[str] = ()
    na: Sequence[str] = ()  # as COLUMN=VALUE
    event: str | None = None  # a value, or a comparison such as ">0"
    group: str | None = None
    weight: str | None = None
    time: str | None = None
    fold_column: str | None = None
    site: str | None = None

    @property
    def descriptors(self) -> dict[str, str]:
        """The columns that are not predictors, by role."""
        roles = ("target", "group", "weight", "time", "fold_column", "site")
        return {role: getattr(self, role) for role in roles if getattr(self, role) is not None}
