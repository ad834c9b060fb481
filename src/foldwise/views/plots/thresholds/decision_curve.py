"""Net benefit against the threshold for acting."""

from matplotlib.axes import Axes

from foldwise.studies.thresholds.parts import DecisionCurve
from foldwise.views.plots import style

SIZE = (4.8, 4.4)


def draw(curve: DecisionCurve, ax: Axes) -> None:
    """Draw the model beside the two policies that need no model."""
    marker = "o" if len(curve.threshold) < 15 else ""
    ax.plot(curve.threshold, curve.net_benefit, color=style.BLUE, marker=marker, label="Model")
    ax.plot(curve.threshold, curve.act_on_all, "--", color=style.VERMILION, label="Act on all")
    ax.axhline(0, linestyle=":", color=style.GREY, label="Act on none")
    # Where no row is flagged there is nothing to see, and for a rare event that is most of the way.
    last = curve.threshold[curve.net_benefit != 0].max(initial=curve.prevalence)
    ax.set(xlim=(0, min(1, 1.25 * last)), ylim=(-0.2 * curve.prevalence, 1.1 * curve.prevalence))
    ax.set(xlabel=f"Threshold {curve.axes[0]}", ylabel="Net benefit")
    ax.set_title(style.plain(f"Decision curve for {curve.subject}", 45))
    ax.legend(loc="upper right")
    ax.grid()
