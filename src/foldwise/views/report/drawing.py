"""Turns a plot into SVG that can stand inside a page beside others."""

import io
import re
from xml.etree import ElementTree

from matplotlib import rc_context, style

from foldwise.common import notes
from foldwise.views.plots import figure_of
from foldwise.views.plots.style import styled
from foldwise.views.report.blocks import Plot

WIDTH, SMALL = 5.8, (4.0, 3.7)  # inches; narrow enough to stay legible on a phone
_FONTS = re.compile(r"font-family: [^;]*;?")


def svg_of(plot: Plot, prefix: str, is_small: bool = False) -> str:
    """Draw with text kept as text, and with ids that start with `prefix`."""
    drawn = io.StringIO()
    # The browser sets the text, so warnings of missing glyphs don't apply.
    with (
        notes.collecting(),
        style.context("default"),
        styled(),
        rc_context({"svg.fonttype": "none", "svg.hashsalt": prefix}),
    ):
        figure = figure_of(plot.result)
        height = plot.height or 0.9 * figure.get_figheight()
        figure.set_size_inches(SMALL if is_small else (WIDTH, height))
        figure.savefig(drawn, format="svg", bbox_inches="tight", pad_inches=0.06)
    root = ElementTree.fromstring(drawn.getvalue())
    for element in list(root.iter()):
        element.tag = _local(element.tag)
        element[:] = [each for each in element if _local(each.tag) not in ("metadata", "style")]
        element.attrib = dict(_inlined(_local(k), v, prefix) for k, v in element.items())
    root.attrib = {"viewBox": root.attrib["viewBox"], "role": "img", "aria-label": plot.caption}
    return ElementTree.tostring(root, encoding="unicode")


def _local(name: str) -> str:
    return name.rpartition("}")[2]


def _inlined(name: str, value: str, prefix: str) -> tuple[str, str]:
    if name == "id":
        return name, f"{prefix}-{value}"
    if name == "href":
        return name, value.replace("#", f"#{prefix}-", 1)
    return name, _FONTS.sub("", value).replace("url(#", f"url(#{prefix}-")
