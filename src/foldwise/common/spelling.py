"""Spells a setting in a sentence as the reader would type it: as a keyword, or as an option."""

import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

# The command's options that aren't named as the keyword is.
_OPTIONS = {
    "groups": "group",
    "sample_weight": "weight",
    "n_jobs": "jobs",
    "random_state": "seed",
    "splits": "cv",
    "draws": "repeats",
    "fold_column": "fold-column",
}
_NOUNS = {"X": "The table", "y": "The target"}
_is_typed: ContextVar[bool] = ContextVar("is_typed", default=False)


@contextmanager
def for_the_command() -> Iterator[None]:
    """Word the enclosed work's errors and notes for those who type options."""
    token = _is_typed.set(True)
    try:
        yield
    finally:
        _is_typed.reset(token)


def either(in_python: str, in_the_command: str) -> str:
    """Choose between two wordings."""
    return in_the_command if _is_typed.get() else in_python


def keyword(name: str, *value: Any) -> str:
    """Name a study's argument, or give it with a value."""
    flag = _OPTIONS.get(name, name)
    if value:
        return either(f"{name}={value[0]!r}", option(flag, str(value[0])))
    return either(name, _NOUNS.get(name, f"--{flag}"))


def option(name: str, *values: str) -> str:
    """Spell an option so that it can be pasted into a shell."""
    value = ",".join(values)
    if re.fullmatch(r"[\w=,.+/:-]+", value):
        return f"--{name}{'=' if value.startswith('-') else ' '}{value}"
    # Double quotes work in the Windows shells too.
    return f"--{name} " + (shlex.quote(value) if re.search(r'["$`\\!]', value) else f'"{value}"')
