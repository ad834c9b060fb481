"""What a page is made of, besides paragraphs and tables."""

from collections.abc import Sequence
from typing import NamedTuple

from foldwise.common.display import TextTable
from foldwise.common.result import Result


class Plot(NamedTuple):
    """A result to draw, and what to look for in it."""

    result: Result
    caption: str
    height: float | None = None  # in inches, where it follows the number of rows
    footnote: str = ""  # drawn within the figure, so that it is exported with it


class Plots(NamedTuple):
    """Small plots, side by side where there is room."""

    plots: Sequence[Plot]


class Notes(NamedTuple):
    """Sentences from the studies, set apart from the report's own."""

    sentences: Sequence[str]


class Heading(NamedTuple):
    """A title within a section."""

    text: str


class Code(NamedTuple):
    """Text to be typed as it stands."""

    text: str


class Omitted(NamedTuple):
    """Why something is not in the report."""

    what: str
    reason: str


class Folded(NamedTuple):
    """Detail that few will read, behind its title."""

    title: str
    blocks: Sequence["Block"]


Block = str | TextTable | Plot | Plots | Notes | Heading | Code | Omitted | Folded
