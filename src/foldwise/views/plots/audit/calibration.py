"""A calibration curve for each site left out."""

import numpy as np
from matplotlib.axes import Axes

from foldwise.studies.audit.result import Section
from foldwise.views.plots import style
from foldwise.views.plots.audit.marks import labels_of, say_instead

SIZE = (7.2, 5.6)
MOST_NAMED = 6


def draw(part: Section, ax: Axes) -> None:
    """Draw observed against predicted. Of many sites, those furthest from the line are named."""
    audit = part.audit
    sites = [each for each in audit.sites if each.calibration_curve.predicted]
    if not sites:
        return say_instead(ax, "Calibration needs probabilities, and ten rows at a site.")
    curves = [
        np.array([s.calibration_curve.predicted, s.calibration_curve.observed]) for s in sites
    ]
    errors = [-np.abs(curve[1] - curve[0]).mean() for curve in curves]
    named = sorted(np.argsort(errors)[:MOST_NAMED])
    names, lines = labels_of([sites[each].site for each in named]), []
    for index, position in enumerate(named):
        lines += ax.plot(*curves[position], **style.series(index), zorder=3)
    rest = [curve for position, curve in enumerate(curves) if position not in named]
    others = [ax.plot(*curve, ".-", color="#bbbbbb", linewidth=0.7, ms=2)[0] for curve in rest]
    ends = [0, 1] if audit.calibration else [f(np.hstack(curves)) for f in (np.min, np.max)]
    lines += [*others[:1], *ax.plot(ends, ends, color=style.INK, linewidth=0.8)]
    names += [*(["Other sites"] if others else []), "Perfect"]
    # Passed by hand, since matplotlib drops a label that starts with an underscore.
    ax.legend(lines, names, loc="upper left", bbox_to_anchor=(1, 1))
    if audit.calibration is None:
        ax.set(xlabel="Mean prediction", ylabel="Mean outcome", title="Calibration by site")
    else:
        ax.set_xlabel(style.plain(f"Predicted probability of {audit.event_words}", 50))
        ax.set(ylabel="Observed share", title=f"Calibration by site. Verdict: {audit.calibration}")
    ax.grid()
    return None
