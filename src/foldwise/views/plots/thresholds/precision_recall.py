"""Precision against recall."""

from matplotlib.axes import Axes

from foldwise.studies.thresholds.parts import PrecisionRecall
from foldwise.views.plots import style

SIZE = (4.8, 4.4)


def draw(curve: PrecisionRecall, ax: Axes) -> None:
    """Draw the curve over the prevalence, which is the precision of guessing."""
    label = f"Model (average {curve.average_precision:.3f})"
    ax.step(curve.recall, curve.precision, color=style.BLUE, label=label)
    ax.axhline(curve.prevalence, linestyle=":", color=style.GREY, label="Guessing")
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    ax.set(xlabel="Recall (sensitivity)", ylabel="Precision (positive predictive value)")
    ax.set_title(style.plain(f"Precision and recall for {curve.subject}", 45))
    ax.legend(loc="best")
    ax.grid()
