"""What the user says about a table's columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from foldwise.errors import FoldwiseError
from foldwise.tables.findings import quoted
from foldwise.tables.spelling import Names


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

    @property
    def descriptors(self) -> dict[str, str]:
        """The columns that are not predictors, by role."""
        roles = ("target", "group", "weight", "time", "fold_column", "site")
        return {role: getattr(self, role) for role in roles if getattr(self, role) is not None}

    @property
    def named(self) -> set[str]:
        """The columns that the user asks for."""
        return {*self.descriptors.values(), *self.features, *self.categorical}

    def spelled_as(self, names: Names) -> "Roles":
        """Return the roles with every column named as the table names it."""
        found: dict[str, Any] = {role: names[name] for role, name in self.descriptors.items()}
        for role, name in found.items():
            if role != "target" and name == found["target"]:
                raise FoldwiseError(
                    f"{quoted(name)} is the target; give --{role.replace('_', '-')} another column."
                )
        for role in ("features", "exclude", "categorical"):
            found[role] = names.split(getattr(self, role))
        if found["target"] in found["features"]:
            raise FoldwiseError(f"{quoted(self.target)} is the target; take it out of --features.")
        return replace(self, **found)


def missing_codes(entries: Sequence[str], names: Names) -> dict[str, list[str]]:
    """Read entries such as chol=0, chol=0,trestbps=0, age,chol=999 or *=-9, by column."""
    codes: dict[str, list[str]] = {}
    for entry in [entries] if isinstance(entries, str) else entries:
        for columns, value in _assignments(entry, names):
            for name in names if columns.strip() == "*" else names.split([columns]):
                codes.setdefault(name, []).append(value)
    return codes


def _assignments(entry: str, names: Names) -> list[tuple[str, str]]:
    if "=" not in entry:
        raise FoldwiseError(
            f'--na {entry!r} names no column; write it as COLUMN={entry}, or "*={entry}" for all.'
        )
    # A name or a value may have an equals sign of its own.
    cuts = [index for index, letter in enumerate(entry) if letter == "="]
    cut = next((index for index in cuts if names.find(entry[:index])), cuts[0])
    columns, value = entry[:cut], entry[cut + 1 :]
    for index, letter in enumerate(value):
        rest = value[index + 1 :]
        if letter == "," and "=" in rest and names.find(rest.partition("=")[0]):
            return [(columns, value[:index]), *_assignments(rest, names)]
    return [(columns, value)]
