"""Turns a plot into SVG that can stand inside a page beside others, or into files for print."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from xml.etree import ElementTree

from matplotlib import rc_context, style
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

from foldwise.common import notes
from foldwise.views.plots import figure_of
from foldwise.views.plots.style import GREY, plain, styled
from foldwise.views.report.blocks import Plot

WIDTH, SMALL = 5.8, (4.0, 3.7)  # inches; narrow enough to stay legible on a phone
PRINT_DPI = 300
_FONTS = re.compile(r"font-family: [^;]*;?")


def svg_of(plot: Plot, prefix: str, is_small: bool = False) -> str:
    """Draw with text kept as text, and with ids that start with `prefix`."""
    drawn = io.StringIO()
    with _drawing({"svg.fonttype": "none", "svg.hashsalt": prefix}):
        figure, box = _laid_out(plot, is_small)
        figure.savefig(drawn, format="svg", bbox_inches=box)
    root = ElementTree.fromstring(drawn.getvalue())
    for element in list(root.iter()):
        element.tag = _local(element.tag)
        element[:] = [each for each in element if _local(each.tag) not in ("metadata", "style")]
        element.attrib = dict(_inlined(_local(k), v, prefix) for k, v in element.items())
    root.attrib = {"viewBox": root.attrib["viewBox"], "role": "img", "aria-label": plot.caption}
    return ElementTree.tostring(root, encoding="unicode")


def images_of(plot: Plot) -> dict[str, bytes]:
    """Draw for print, as a PDF and a PNG."""
    pdf, png = io.BytesIO(), io.BytesIO()
    with _drawing({"pdf.fonttype": 42, "text.hinting": "none"}):  # journals refuse Type 3 fonts
        figure, box = _laid_out(plot, is_small=False)
        figure.savefig(pdf, format="pdf", bbox_inches=box, metadata={"CreationDate": None})
        figure.savefig(png, format="png", bbox_inches=box, dpi=PRINT_DPI)
    return {"pdf": pdf.getvalue(), "png": png.getvalue()}


@contextmanager
def _drawing(settings: Any) -> Iterator[None]:
    """Keep the user's own style out, and matplotlib's warnings of missing glyphs too."""
    with notes.collecting(), style.context("default"), styled(), rc_context(settings):
        yield


def _laid_out(plot: Plot, is_small: bool) -> tuple[Figure, Bbox]:
    """Lay out and measure once, which `savefig` would do by drawing everything twice."""
    figure = figure_of(plot.result)
    FigureCanvasSVG(figure)
    figure.set_dpi(72)
    height = plot.height or 0.9 * figure.get_figheight()
    figure.set_size_inches(SMALL if is_small else (WIDTH, height))
    if plot.footnote:
        figure.supxlabel(plain(plot.footnote, 70), size=9, color=GREY)
    if engine := figure.get_layout_engine():
        engine.execute(figure)
    figure.set_layout_engine(None)
    return figure, figure.get_tightbbox().padded(0.06)


def _local(name: str) -> str:
    return name.rpartition("}")[2]


def _inlined(name: str, value: str, prefix: str) -> tuple[str, str]:
    if name == "id":
        return name, f"{prefix}-{value}"
    if name == "href":
        return name, value.replace("#", f"#{prefix}-", 1)
    return name, _FONTS.sub("", value).replace("url(#", f"url(#{prefix}-")
