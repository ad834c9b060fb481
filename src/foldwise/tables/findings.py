"""What reading and checking a table have to tell the user."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from foldwise.common.errors import listing

TIME_IS_A_FOLLOW_UP = "time is a follow-up"


@dataclass(frozen=True)
class Finding:
    """One sentence. An open point may change the result, and only the user can settle it."""

    check: str
    sentence: str
    columns: tuple[str, ...] = ()
    option: str | None = None  # what deals with it, as typed on the command line
    is_open: bool = False


def quoted(cell: Any) -> str:
    """Show a cell or a name in a sentence."""
    text = str(cell)
    return repr(text if len(text) <= 60 else f"{text[:57]}...")


def named(cells: Iterable[Any], most: int = 8) -> str:
    """Show several cells or names in a sentence."""
    return listing(map(quoted, cells), most)


def counted(count: int, noun: str) -> str:
    """Give a count with its noun."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def rows_named(numbers: Sequence[int]) -> str:
    """Point to rows by their numbers."""
    more = [f"{len(numbers) - 4:,} more"] * (len(numbers) > 4)
    return f"row{'' if len(numbers) == 1 else 's'} {listing([*numbers[:4], *more])}"
