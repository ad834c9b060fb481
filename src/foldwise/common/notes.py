"""Collects sentences for the user from wherever they arise, one for each cause."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from foldwise.common.threads import ProcessWide


class Timing(NamedTuple):
    """The seconds that a fit took. Work that several fits share counts for the first of them."""

    fitting: float
    scoring: float


@dataclass
class Log:
    """What happened during a piece of work, besides its result."""

    notes: list[str] = field(default_factory=list)
    # Fits that the plan did not foresee: "refits" in a shortcut's place, and "trials" to check it.
    # Those that it foresaw and a race "spared" count too.
    fits: Counter[str] = field(default_factory=Counter)


_log: ContextVar[Log | None] = ContextVar("log", default=None)


def note(sentence: str) -> None:
    """Add a sentence to the notes of the study that is running."""
    log = _log.get()
    if log is not None and sentence not in log.notes:
        log.notes.append(sentence)


def count_fits(**counts: int) -> None:
    """Record fits that the plan did not foresee."""
    if (log := _log.get()) is not None:
        log.fits.update(counts)


def distinct(notes: Iterable[str]) -> tuple[str, ...]:
    """Drop repeats. Warnings that differ only in their numbers have one cause."""
    first: dict[str, str] = {}
    for each in notes:
        is_warning = each.startswith(_WARNED)
        first.setdefault(
            re.sub(r"[\d.]+(e[-+]?\d+)?|\[.*?\]", "", each) if is_warning else each, each
        )
    return tuple(first.values())


def first_sentence(message: Any) -> str:
    """Shorten another library's message to its opening."""
    paragraph = " ".join(str(message).strip().split("\n\n")[0].split())
    return re.split(r"(?<=[a-z)'\d])\. (?=[A-Z])", paragraph)[0].rstrip(".:")[:300]


# These say nothing of the result, and a shortcut would not meet them.
_ABOUT_CODE = DeprecationWarning | PendingDeprecationWarning | FutureWarning | ResourceWarning
_WARNED = "Fitting gave a warning"


def _note_warning(message: Any, category: type[Warning], *_: Any) -> None:
    if not issubclass(category, _ABOUT_CODE):
        note(f"{_WARNED} ({category.__name__}): {first_sentence(message)}.")


@contextmanager
def _noting_warnings() -> Iterator[None]:
    with warnings.catch_warnings(action="always"):
        warnings.showwarning = _note_warning  # type: ignore[assignment]
        yield


_warnings_as_notes = ProcessWide()


@contextmanager
def collecting() -> Iterator[Log]:
    """Gather the notes and warnings of the enclosed work."""
    log = Log()
    token = _log.set(log)
    try:
        with _warnings_as_notes.held(_noting_warnings):
            yield log
    finally:
        _log.reset(token)
