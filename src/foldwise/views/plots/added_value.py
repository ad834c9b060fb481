"""Both decision curves, or without risks the paired differences."""

from matplotlib.axes import Axes

from foldwise.common.errors import listing
from foldwise.studies.compare.added import WITH, WITHOUT, AddedValue
from foldwise.views.plots import comparison, style
from foldwise.views.plots.thresholds import decision_curve


def SIZE(result: AddedValue) -> tuple[float, float]:
    return (6.4, 4.8) if result.decision else comparison.SIZE


def draw(result: AddedValue, ax: Axes) -> None:
    """Draw the model without the added predictors over the usual decision curve."""
    if not result.decision:
        comparison.draw(result, ax)
        return
    names, without = listing(result.added), result.decision[WITHOUT]
    decision_curve.draw(result.decision[WITH], ax)
    ax.lines[0].set_label(style.plain(f"With {names}", 30))
    label = style.plain(f"Without {names}", 30)
    ax.plot(without.threshold, without.net_benefit, "-.", color=style.INK, lw=1.1, label=label)
    ax.set_title(style.plain(f"Decision curves with and without {names}", 60))
    first, *policies, last = ax.get_legend_handles_labels()[0]
    ax.legend(handles=[first, last, *policies], loc="upper right")
