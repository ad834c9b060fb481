"""Sensitivity against the false positive rate."""

from matplotlib.axes import Axes

from foldwise.studies.thresholds.parts import Roc
from foldwise.views.plots import style

SIZE = (4.8, 4.4)


def draw(roc: Roc, ax: Axes) -> None:
    """Draw the curve over the diagonal of guessing."""
    label = f"Model (AUC {roc.auc:.3f})"
    ax.plot(roc.false_positive_rate, roc.sensitivity, color=style.BLUE, label=label)
    ax.plot([0, 1], [0, 1], ":", color=style.GREY, label="Guessing")
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xlabel="1 − specificity", ylabel="Sensitivity")
    ax.set_title(style.plain(f"ROC curve for {roc.subject}", 45))
    ax.legend(loc="lower right")
    ax.grid()
