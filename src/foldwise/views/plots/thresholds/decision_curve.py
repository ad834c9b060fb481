"""Net benefit against the threshold for acting."""

from collections.abc import Mapping

from matplotlib.axes import Axes

from foldwise.studies.thresholds.parts import DecisionCurve
from foldwise.views.plots import style

SIZE = (4.8, 4.4)
_LOOKS: list[dict] = [{"color": style.BLUE}, {"color": style.INK, "linestyle": "-.", "lw": 1.1}]


def draw(curve: DecisionCurve, ax: Axes) -> None:
    """Draw the model beside the two policies that need no model."""
    draw_models({"Model": curve}, ax)


def draw_models(models: Mapping[str, DecisionCurve], ax: Axes) -> None:
    """Do so for one or two models of the same rows, under their labels."""
    for (label, curve), look in zip(models.items(), _LOOKS, strict=False):
        marker = "o" if len(curve.threshold) < 15 else ""
        ax.plot(curve.threshold, curve.net_benefit, marker=marker, label=label, **look)
    ax.plot(curve.threshold, curve.act_on_all, "--", color=style.VERMILION, label="Act on all")
    ax.axhline(0, linestyle=":", color=style.GREY, label="Act on none")
    # Where no row is flagged there is nothing to see, and for a rare event that is most of the way.
    last = max(e.threshold[e.net_benefit != 0].max(initial=e.prevalence) for e in models.values())
    ax.set(xlim=(0, min(1, 1.25 * last)), ylim=(-0.2 * curve.prevalence, 1.1 * curve.prevalence))
    ax.set(xlabel=f"Threshold {curve.axes[0]}", ylabel="Net benefit")
    ax.set_title(style.plain(f"Decision curve for {curve.subject}", 45))
    ax.legend(loc="best")
    ax.grid()
