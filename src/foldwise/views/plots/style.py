"""The one look that all figures share. Lines differ in dash and marker too, for greyscale."""

import textwrap
from contextlib import AbstractContextManager
from typing import Any

from matplotlib import rc_context
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, NullFormatter
from matplotlib.transforms import offset_copy

from foldwise.common.display import printable

SIZE = (7.2, 4.5)
# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY = COLOURS = (
    "#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9",
)  # fmt: skip
INK, GREY, PALE = "#222222", "#6b6b6b", "#e4e4e4"
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
DASHES: tuple[Any, ...] = ("-", "--", "-.", ":", (0, (5, 1, 1, 1, 1, 1)))

_SETTINGS: Any = {
    "axes.axisbelow": True,
    "axes.edgecolor": GREY,
    "axes.formatter.useoffset": False,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 11,
    "font.size": 10,
    "grid.color": PALE,
    "legend.fontsize": 9,
    "legend.frameon": False,
    "legend.labelspacing": 0.8,
    "lines.markersize": 4.5,
    "text.usetex": False,
}


def styled() -> AbstractContextManager[Any]:
    """Apply the style to what is drawn inside, and leave the user's settings alone."""
    return rc_context(_SETTINGS)


def series(index: int) -> dict[str, Any]:
    """Return the colour, dash and marker of the `index`-th line."""
    return {
        "color": COLOURS[index % len(COLOURS)],
        "linestyle": DASHES[index % len(DASHES)],
        "marker": MARKERS[index % len(MARKERS)],
    }


def plain(text: Any, width: int | None = None, lines: int = 2) -> str:
    """Keep users' text from being read as a formula, and wrap it to `width` if that is given."""
    text = printable(text)
    if width is not None:
        wrapped = textwrap.wrap(text, width)
        if len(wrapped) > lines:  # textwrap's own shortening would drop a long name whole
            wrapped[lines - 1 :] = [" ".join(wrapped[lines - 1 :])[: width - 1] + "…"]
        text = "\n".join(wrapped)
    return text.replace("$", r"\$")


def plain_log_ticks(axis: Axis) -> None:
    """Label a log axis with ordinary numbers, and between the decades if it spans few."""
    low, high = sorted(axis.get_view_interval())
    digits = "" if high > 100 * low else "25" if high > 4 * low else "23456789"
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    between = FuncFormatter(lambda value, _: f"{value:g}" if f"{value:e}"[0] in digits else "")
    axis.set_minor_formatter(between if digits else NullFormatter())


def legend_below(ax: Any, columns: int = 2, drop: float = 34) -> None:
    """Put the legend `drop` points under the axes, where it covers nothing."""
    drop += 12 * ax.get_xlabel().count("\n")
    under = offset_copy(ax.transAxes, ax.get_figure(root=True), y=-drop, units="points")
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, 0), bbox_transform=under, ncols=columns)
