"""Sensitivity, specificity and predictive values against the threshold."""

from matplotlib.axes import Axes

from foldwise.studies.thresholds.parts import ByThreshold
from foldwise.views.plots import style

SIZE = (7.2, 4.4)


def draw(table: ByThreshold, ax: Axes) -> None:
    """Draw a line for each rate."""
    rates = {
        "Sensitivity": table.sensitivity,
        "Specificity": table.specificity,
        "Positive predictive value": table.ppv,
        "Negative predictive value": table.npv,
    }
    for index, (name, values) in enumerate(rates.items()):
        look: dict = style.series(index) | ({"marker": ""} if len(values) >= 15 else {})
        ax.plot(table.threshold, values, label=name, **look)
    ax.set_ylim(-0.02, 1.02)
    ax.set_xlabel(f"Threshold {table.axes[0] if table.is_probability else 'decision value'}")
    ax.set_title(style.plain(f"Predicting {table.subject} from each threshold up", 60))
    style.legend_below(ax)
    ax.grid()
