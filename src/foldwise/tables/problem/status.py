"""A status column and its follow-up, as the time to an event."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from foldwise.common.display import number
from foldwise.common.errors import FoldwiseError, listing
from foldwise.common.spelling import keyword
from foldwise.outcomes import Classes, Survival
from foldwise.outcomes.survival.censoring import check_horizon
from foldwise.outcomes.survival.target import evident_events, held, packed
from foldwise.tables.findings import named, quoted, rows_named
from foldwise.tables.problem.roles import Roles
from foldwise.tables.problem.target import MOST_CLASSES, Target, classes_of, holds
from foldwise.tables.problem.words import names_no_event

_UNITS = ("seconds", "minutes", "hours", "days", "weeks", "months", "years")


@dataclass(frozen=True)
class Status(Target):
    """How a status and a follow-up become `y`. Any of `labels` that isn't listed means censored."""

    followup: str = ""  # the column's name
    horizon: float | None = None
    events: tuple[Any, ...] = ()
    competing: tuple[Any, ...] = ()
    closes: bool = False  # the follow-up ends at the horizon

    @classmethod
    def read(cls, rows: pd.DataFrame, roles: Roles) -> "Status":
        """Settle what each status means, and check that the rows reach the horizon."""
        assert roles.followup is not None
        column = rows[roles.target]
        if column.dtype.kind == "M" or column.nunique() > MOST_CLASSES:
            raise FoldwiseError(
                f"{quoted(roles.target)} has {column.nunique():,} different values, which is no "
                "status; give --target the column that says how each follow-up ended, and "
                "--followup its length."
            )
        events, competing = _meanings(column, roles)
        found = cls(roles.target, labels=classes_of(column), events=events, competing=competing)
        found = replace(found, followup=roles.followup)
        if roles.horizon is None:
            return found
        y = held(found.y_of(rows, roles.descriptors), len(rows))
        weights = None if roles.weight is None else rows[roles.weight].to_numpy(float)
        closes = check_horizon(y, weights, roles.horizon)
        return replace(found, horizon=float(roles.horizon), closes=closes)

    @property
    def censored(self) -> tuple[Any, ...]:
        """The statuses of a follow-up that was cut short."""
        return tuple(each for each in self.labels if each not in self.events + self.competing)

    @cached_property
    def outcome(self) -> Survival:
        return Survival(np.arange(2), 1, None, self.horizon, self.closes, bool(self.competing))

    @property
    def is_written_as_amounts(self) -> bool:
        return False

    @property
    def amounts(self) -> dict[str, str]:
        return {"followup": self.followup}

    @property
    def meaning(self) -> tuple[str, ...]:
        return (f"The prediction is {self.risk_words}.",)

    @property
    def risk_words(self) -> str:
        """Say what a prediction is, for a reader who lacks the table."""
        unit = "" if self.followup.casefold() in _UNITS else f", in the unit of {self.followup!r}"
        return f"the risk that {self.event_name(1)}{unit}"

    def event_name(self, event: Any) -> str:
        assert self.horizon is not None
        events = listing(map(number, self.events), last="or")
        return f"{self.name} = {events} by {time_words(self.followup, self.horizon)}"

    def has_event(self, typed: str) -> bool:
        """Say whether what was typed names just the statuses of the event."""
        labels = pd.Series(self.labels, name=self.name)
        return tuple(labels[holds(labels, typed)]) == self.events

    def check_testable(self, y: np.ndarray, weights: np.ndarray | None) -> None:
        assert self.horizon is not None
        try:
            if not y["event"].any():
                raise FoldwiseError("No row has the event; give rows with and without it.")
            check_horizon(held(y, len(y)), weights, self.horizon)
        except FoldwiseError as error:
            opening = "These rows can't test the model at the horizon that it was fitted with"
            raise FoldwiseError(f"{opening}. {error}") from None

    def y_of(self, rows: pd.DataFrame, columns: Mapping[str, str]) -> np.ndarray:
        column = rows[columns["target"]]
        positions = self._positions(column, _respelled(self.labels, classes_of(column)))
        is_event, is_rival = (
            np.array([each in some for each in self.labels])[positions]
            for some in (self.events, self.competing)
        )
        times = rows[columns["followup"]].to_numpy(float)
        return packed(times, is_event, is_rival if self.competing else None)


def time_words(followup: str, time: float) -> str:
    """Word a time. Its unit is known only if that is the name of the `followup` column."""
    if followup.casefold() in _UNITS:
        return f"{time:,.10g} {followup.casefold()}".removesuffix("s" * (time == 1))
    return f"time {time:,.10g}"


def check_followup(column: pd.Series) -> None:
    """Refuse a follow-up that isn't a length of time in every row."""
    name = quoted(column.name)
    if column.dtype.kind not in "fiu" and column.count():
        text = f"text, such as {quoted(column.dropna().iloc[0])}"
        raise FoldwiseError(
            f"{name} holds {'dates' if column.dtype.kind == 'M' else text}; give --followup a "
            "column of numbers, such as the days from the start to the event or last contact."
        )
    # Gaps are often those of the rows without the event, so leaving them out would raise the risk.
    if column.hasnans:
        raise FoldwiseError(
            f"The follow-up {name} is missing in {rows_named(column.index[column.isna()])}; fill "
            "in the time to the event or else to the last contact, or remove rows that have none."
        )
    if (column < 0).any():
        raise FoldwiseError(
            f"The follow-up {name} is negative in {rows_named(column.index[column < 0])}; check "
            "that each ends after it starts, and correct or remove those rows."
        )


def _meanings(column: pd.Series, roles: Roles) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
    """Return the statuses of the event and of competing events, once all are accounted for."""
    name, labels = quoted(column.name), classes_of(column)
    events, competing, censored = (
        _meant(column, role, getattr(roles, role)) for role in ("event", "competing", "censored")
    )
    events = events or _inferred(str(column.name), labels)
    listed = [*events, *competing, *censored]
    if twice := [each for each in labels if listed.count(each) > 1]:
        raise FoldwiseError(
            f"The status {named(twice)} of {name} has two meanings; name it in only one of "
            "--event, --competing and --censored."
        )
    rest = [each for each in labels if each not in listed]
    if len(rest) > (0 if censored else 1):
        raise FoldwiseError(
            f"{name} also holds {named(rest)}, and counting a status as censored overstates the "
            "risk if it rules the event out; name such a one, as in "
            f"{keyword('competing', _typed([*competing, rest[-1]]))}, or if follow-up merely "
            f"ended there, add {keyword('censored', _typed([*censored, *rest]))}."
        )
    return events, competing


def _typed(labels: list[Any]) -> str:
    return ",".join(map(str, labels))


def _meant(column: pd.Series, role: str, given: Any) -> tuple[Any, ...]:
    if given is None:
        return ()
    typed = _typed([*given]) if isinstance(given, list | tuple | set) else str(given)
    if not (found := holds(column, typed, role)).any():
        raise FoldwiseError(
            f"{keyword(role, typed)} matches no row of {quoted(column.name)}; "
            f"choose from {named(classes_of(column))}."
        )
    labels = classes_of(column)
    return tuple(labels[at] for at in np.unique(pd.factorize(column, sort=True)[0][found]))


def _respelled(known: tuple[Any, ...], met: tuple[Any, ...]) -> tuple[Any, ...]:
    """Let another table write 0 and 1 as no and yes."""
    old, new = (Classes.of(np.array(each, dtype=object)).event for each in (known, met))
    return known if old is None or new is None else met if old == new else met[::-1]


def _inferred(name: str, labels: tuple[Any, ...]) -> tuple[Any, ...]:
    if (events := evident_events(labels)) is not None and not names_no_event(name):
        if not events:
            raise FoldwiseError(
                f"No row has the event, since {quoted(name)} is always {named(labels)}; give "
                "--target the column of statuses, and rows with the event."
            )
        return events
    choices = " or ".join(keyword("event", each) for each in labels[:8])
    raise FoldwiseError(
        f"It isn't known which status of {quoted(name)} is the event, of {named(labels)}; "
        f"name it, with {choices}."
    )
