"""How much the held-out score worsens when each predictor is shuffled."""

from matplotlib.axes import Axes

from foldwise.studies.importance import MOST_PRINTED, Importance
from foldwise.views.plots import style


def draw(result: Importance, ax: Axes) -> None:
    """Draw a row for each of the predictors that matter most."""
    top = slice(MOST_PRINTED)
    names = [style.plain(name, 32, 1) for name in result.columns[top]]
    rows = range(len(names))
    ax.errorbar(
        result.worsens[top], rows, xerr=result.standard_errors[top], fmt="o", color=style.BLUE
    )
    ax.axvline(0, color=style.GREY, linewidth=0.8, zorder=1)
    ax.set_yticks(rows, names)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.set_xlabel(style.plain(f"Worsening of {result.metric}, ± one standard error", 60))
    ax.set_title("Each predictor shuffled in turn")
    ax.grid(axis="x")
