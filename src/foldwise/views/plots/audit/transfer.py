"""The transfer matrix: each site's model at each site."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from foldwise.common.display import column
from foldwise.studies.audit.result import Section
from foldwise.views.plots import style
from foldwise.views.plots.audit.marks import MOST_LABELS, labels_of, say_instead

SIZE = (7.2, 5.6)
MOST_WRITTEN = 8


def draw(part: Section, ax: Axes) -> None:
    """Colour each cell by its score, darker where it is better."""
    audit = part.audit
    scores, count = audit.transfer.to_numpy(), len(audit.transfer)
    if np.isnan(scores).all():
        return say_instead(ax, "No site is large enough to train on alone.")
    # The scale takes in the baseline, so that small differences look small, and not the outliers.
    ends = [*np.nanquantile(scores, [0.02, 0.98]), audit.scenarios["within_site"].baseline]
    colours = colormaps["Blues_r" if audit.best == "low" else "Blues"].with_extremes(bad=style.PALE)
    image = ax.imshow(scores, colours, aspect="auto", vmin=np.nanmin(ends), vmax=np.nanmax(ends))
    image.set_interpolation("nearest")
    ax.figure.colorbar(
        image, cax=ax.inset_axes((1.03, 0, 0.035, 1)), label=style.plain(audit.metric)
    )
    if count <= MOST_WRITTEN:
        words = np.reshape(column(scores.ravel(), 2), scores.shape)
        for (row, col), score in np.ndenumerate(scores):
            is_dark = np.mean(colours(image.norm(score))[:3]) < 0.55
            ink = "white" if is_dark else style.INK
            ax.text(col, row, str(words[row, col]), ha="center", va="center", color=ink, fontsize=9)
    if count <= MOST_LABELS:
        names, size = labels_of(audit.transfer.index, 16), 10 if count <= 12 else 7
        ax.set_xticks(
            range(count), names, rotation=35, ha="right", rotation_mode="anchor", size=size
        )
        ax.set_yticks(range(count), names, size=size)
        for each in np.arange(count) - 0.5:
            ax.add_patch(
                Rectangle((each, each), 1, 1, fill=False, edgecolor=style.VERMILION, lw=1.5)
            )
    ax.set(xlabel="Tested at", ylabel="Trained at")
    ax.set_title("From site to site, cross-validated on the diagonal")
    return None
