"""How far each predictor's mean at each site lies from the other sites'."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes

from foldwise.studies.audit.result import Section
from foldwise.views.plots import style
from foldwise.views.plots.audit.marks import MOST_LABELS, labels_of, say_instead

SIZE = (7.2, 5.2)
MOST_PREDICTORS = 15
MOST_WRITTEN = 8
NOTABLY_MISSING = 0.1


def draw(part: Section, ax: Axes) -> None:
    """Colour the predictors that differ most, and write in how much of them is missing."""
    found = part.audit.differences
    if found.shift.empty:
        return say_instead(ax, "The predictors are not a table.")
    shift = found.shift.to_numpy().T
    missing = found.missing.reindex(columns=found.shift.columns, fill_value=0).to_numpy(float).T
    size = np.nan_to_num(np.abs(shift)).max(axis=1) + np.ptp(missing, axis=1)
    top, count = np.argsort(-size, kind="stable")[:MOST_PREDICTORS], shift.shape[1]
    colours = colormaps["PuOr_r"].with_extremes(bad=style.PALE)
    reach = max(1.5, np.nan_to_num(np.abs(shift)).max())
    image = ax.imshow(shift[top], colours, aspect="auto", vmin=-reach, vmax=reach)
    image.set_interpolation("nearest")
    label = "Mean less the other sites', in standard deviations"
    ax.figure.colorbar(image, cax=ax.inset_axes((1.03, 0, 0.035, 1)), label=label)
    for row, site in np.argwhere((missing[top] >= NOTABLY_MISSING) & (count <= MOST_WRITTEN)):
        ink = "white" if abs(shift[top[row], site]) > 0.6 * reach else style.INK
        words = f"{missing[top[row], site]:.0%} missing"
        ax.text(site, row, words, ha="center", va="center", color=ink, size=8 if count < 6 else 6)
    ax.set_yticks(range(len(top)), labels_of(found.shift.columns[top]))
    if count <= MOST_LABELS:
        names = labels_of(found.shift.index, 16)
        ax.set_xticks(range(count), names, rotation=35, ha="right", rotation_mode="anchor")
    else:
        ax.set_xlabel("Sites, in the order of their labels")
    ax.set_title("The predictors that differ most between sites")
    return None
