"""The mean and spread of held-out residuals, in bands of the prediction."""

from matplotlib.axes import Axes

from foldwise.studies.report.residuals import Residuals
from foldwise.views.plots import style

SIZE = (7.2, 4.0)


def draw(result: Residuals, ax: Axes) -> None:
    """Draw a point for each band, never for a row."""
    x, mean, spread = result.predicted, result.observed - result.predicted, result.spread
    ax.plot(x, mean, label="Mean residual", **style.series(0))
    band = "± one standard deviation"
    ax.fill_between(x, mean - spread, mean + spread, color=style.BLUE, alpha=0.16, lw=0, label=band)
    ax.axhline(0, linestyle=":", color=style.GREY)
    ax.set(xlabel="Mean prediction", ylabel="Outcome minus prediction")
    ax.set_title(f"Held-out residuals, in {len(x)} bands")
    ax.grid(axis="y")
    style.legend_below(ax)
