"""A result's short summary, and its rendering as text or HTML."""

import math
import re
import sys
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape
from inspect import signature
from typing import Any

import numpy as np

WIDTH = 96
_NUMERIC = re.compile(r"[-+<]?[\d.]|n/a$|-?inf$|unbounded$|…|$")
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def is_watched() -> bool:
    """Say whether standard error goes to a terminal or a notebook."""
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


def printable(text: Any) -> str:
    """Spell out control characters, so that users' text can't steer a terminal."""
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), str(text))


def number(value: Any, digits: int = 6) -> str:
    """Format a number to some significant digits, and anything else briefly."""
    if not isinstance(value, float | np.floating):
        return _spelled(value, digits)
    if 10**digits <= abs(float(value)) < 1e9:  # easier to read than an exponent
        return f"{value:.0f}"
    return "n/a" if math.isnan(value) else f"{value:.{digits}g}"


def figure(value: float, scale: float = 0.0, digits: int = 3) -> str:
    """Word a number with the decimals that show `digits` digits of `scale`, or of itself."""
    scale = abs(scale or value)
    if not (1e-5 < scale < 1e9 and abs(value) < 1e9):
        return number(value, 3)
    return f"{value:z.{max(0, digits - 1 - math.floor(math.log10(scale)))}f}"


def _spelled(value: Any, digits: int) -> str:
    """Word a parameter's value. An estimator shows only the settings that were changed."""

    def inner(each: Any) -> str:
        return repr(each) if isinstance(each, str) else number(each, digits)

    if isinstance(getattr(value, "__name__", None), str) and callable(value):
        return str(value.__name__)
    if hasattr(value, "get_params") and hasattr(value, "fit"):
        parts = [inner(step) for step in getattr(value, "named_steps", {}).values()] or [
            f"{name}={inner(each)}" for name, each in _changed(value).items()
        ]
        return f"{type(value).__name__}({', '.join(parts)})"
    return " ".join(str(value).split())


def _changed(estimator: Any) -> dict[str, Any]:
    defaults = {
        name: repr(each.default)
        for kind in reversed(type(estimator).__mro__)
        for name, each in signature(vars(kind).get("__init__", lambda: None)).parameters.items()
    }
    given = estimator.get_params(deep=False)
    return {name: each for name, each in given.items() if repr(each) != defaults.get(name, "None")}


def column(values: Sequence[float] | np.ndarray, digits: int = 4) -> list[str]:
    """Format numbers with shared decimals, so that they line up."""
    sizes = [abs(value) for value in values if math.isfinite(value) and value]
    if sizes and not 1e-4 <= min(sizes) <= max(sizes) < 1e9:
        return [number(float(value), digits + 1) for value in values]
    typical = float(np.median(sizes)) if sizes else 1.0
    decimals = digits if 0.1 <= typical < 100 else max(0, digits - int(math.log10(typical)))
    return ["n/a" if math.isnan(value) else f"{value:.{decimals}f}" for value in values]


def short_name(parameter: str, among: Sequence[str] = ()) -> str:
    """Drop a parameter's pipeline prefix, unless that makes it ambiguous."""
    name = parameter.rpartition("__")[2]
    return parameter if sum(other.rpartition("__")[2] == name for other in among) > 1 else name


def settings(params: Mapping[str, Any]) -> str:
    """Word one candidate's parameters."""
    pairs = (f"{short_name(name, list(params))}={number(value)}" for name, value in params.items())
    return ", ".join(pairs) or "the model as given"


@dataclass(frozen=True)
class TextTable:
    """Cells of text under a header. The first column names the row."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def text(self) -> str:
        """Render with aligned columns: numbers to the right, words to the left."""
        lines = [[printable(cell) for cell in row] for row in (self.header, *self.rows)]
        for index, cells in enumerate(list(zip(*lines, strict=True))):
            width = max(map(len, cells))
            numeric = all(_NUMERIC.match(cell) for cell in cells[1:])
            for line in lines:
                line[index] = line[index].rjust(width) if numeric else line[index].ljust(width)
        return "\n".join(("  " + "  ".join(line)).rstrip() for line in lines)

    def html(self) -> str:
        """Render as an HTML table."""

        def row(cells: Sequence[str], tag: str) -> str:
            return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

        body = "".join(row(cells, "td") for cells in self.rows)
        return f"<table><thead>{row(self.header, 'th')}</thead><tbody>{body}</tbody></table>"


Summary = Sequence[str | TextTable]  # paragraphs and tables, in order


def wrapped(paragraph: str) -> str:
    """Fit a paragraph to the terminal."""
    return textwrap.fill(
        printable(paragraph), WIDTH, break_on_hyphens=False, break_long_words=False
    )


def as_text(summary: Summary) -> str:
    """Render a summary for a terminal."""
    return "\n\n".join(
        part.text() if isinstance(part, TextTable) else wrapped(part) for part in summary
    )


def as_html(summary: Summary) -> str:
    """Render a summary for a notebook, whose formula typesetting is told to stay out."""
    parts = (
        part.html() if isinstance(part, TextTable) else f"<p>{escape(part)}</p>" for part in summary
    )
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
