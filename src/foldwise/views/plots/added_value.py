"""Both decision curves, or without risks the paired differences."""

from matplotlib.axes import Axes

from foldwise.common.errors import listing
from foldwise.studies.compare.added import WITH, WITHOUT, AddedValue
from foldwise.views.plots import comparison, style
from foldwise.views.plots.thresholds import decision_curve


def SIZE(result: AddedValue) -> tuple[float, float]:
    return (6.4, 4.8) if result.decision else comparison.SIZE


def draw(result: AddedValue, ax: Axes) -> None:
    """Draw the model with the added predictors, and without them."""
    if not result.decision:
        comparison.draw(result, ax)
        return
    names, models = listing(result.added), {WITH: "With", WITHOUT: "Without"}
    curves = {style.plain(f"{word} {names}", 30): result.decision[k] for k, word in models.items()}
    decision_curve.draw_models(curves, ax)
    ax.set_title(style.plain(f"Decision curves with and without {names}", 60))
