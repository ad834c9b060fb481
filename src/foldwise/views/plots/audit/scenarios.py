"""An audit's five scenarios side by side."""

from matplotlib.axes import Axes

from foldwise.studies.audit.printing import TITLES, is_weighted
from foldwise.studies.audit.result import Section
from foldwise.views.plots import style
from foldwise.views.plots.audit.marks import interval_words, scores_with_intervals

SIZE = (7.2, 3.8)


def draw(part: Section, ax: Axes) -> None:
    """Draw a row for each scenario, with its baseline."""
    audit = part.audit
    scenarios, rows = list(audit.scenarios.values()), range(len(audit.scenarios))
    scores_with_intervals(ax, scenarios, f"Model{interval_words(scenarios)}", size=8)
    baselines = [each.baseline for each in scenarios]
    ax.plot(baselines, rows, "D", color=style.GREY, markersize=6, label="No predictors")
    ax.set_yticks(rows, [TITLES[name] for name in audit.scenarios])
    ax.set_ylim(len(rows) - 0.5, -0.5)
    ax.set_xlabel(style.plain(f"{audit.metric}, {'plain ' * is_weighted(audit)}mean over sites"))
    ax.set_title(f"Five scenarios. Verdict: {audit.verdict.replace('_', ' ')}")
    style.legend_below(ax)
