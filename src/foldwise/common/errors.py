"""The one error that bad input raises, and checks that word it the same way everywhere."""

from collections.abc import Iterable
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any


class FoldwiseError(ValueError):
    """Input that can't be used. The message names the cause and the remedy."""


def listing(names: Iterable[Any], most: int = 8, last: str = "and") -> str:
    """Join names for a sentence, shortening a long list."""
    words = [str(name) for name in names]
    if len(words) > most:
        return f"{', '.join(words[:most])} and {len(words) - most} more"
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def unknown(kind: str, name: Any, valid: Iterable[Any]) -> FoldwiseError:
    """Build the error for a name that isn't valid, offering the nearest one that is."""
    names = {str(each).casefold(): str(each) for each in valid}
    wanted = str(name).casefold()
    nearest = [each for each in names if each.endswith(f"__{wanted}")]
    nearest = nearest or get_close_matches(wanted, names, n=1)
    if nearest:
        return FoldwiseError(f"There is no {kind} {name!r}; did you mean {names[nearest[0]]!r}?")
    return FoldwiseError(f"There is no {kind} {name!r}; choose from {listing(names.values(), 20)}.")


def not_fitted() -> FoldwiseError:
    """Build the error for a model that was to be tested as it is."""
    return FoldwiseError("The model isn't fitted; call its fit first, or use assess.")


def is_number(value: Any) -> bool:
    """Say whether `value` is a real number and not a boolean."""
    return isinstance(value, float) or (isinstance(value, Real) and not isinstance(value, bool))


def is_count(value: Any, least: int) -> bool:
    """Say whether `value` is an integer of at least `least`."""
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= least


def check_count(name: str, value: Any, least: int) -> None:
    """Refuse anything but an integer of at least `least`."""
    if not is_count(value, least):
        raise FoldwiseError(f"{name} is {value!r}; give a whole number of at least {least}.")


def check_share(name: str, value: Any) -> None:
    """Refuse anything but a number strictly between 0 and 1."""
    if not (is_number(value) and 0 < value < 1):
        raise FoldwiseError(f"{name} is {value!r}; give a number between 0 and 1.")
