"""The observed risk against time, over the numbers at risk."""

from matplotlib.axes import Axes

from foldwise.common.display import number
from foldwise.studies.report.followup import RiskOverTime
from foldwise.views.plots import style

LINE = 13  # points


def SIZE(result: RiskOverTime) -> tuple[float, float]:
    """Make room for a line of numbers for each group."""
    return 7.2, 4.4 + 0.2 * len(result.curves) * result.are_groups


def draw(result: RiskOverTime, ax: Axes) -> None:
    """Join the points of each curve by lines, since steps would show single rows."""
    for index, curve in enumerate(result.curves):
        look: dict = style.series(index) | {"marker": ""}
        ax.plot(result.times, curve.risk, label=curve.name, **look)
        ax.fill_between(result.times, curve.low, curve.high, color=look["color"], alpha=0.14, lw=0)
    if result.horizon is not None:
        label = f"Horizon ({number(result.horizon, 9)})"
        ax.axvline(result.horizon, linestyle=":", color=style.GREY, label=label)
    ax.set_xticks(result.marks, [number(each, 9) for each in result.marks])
    ax.set(xlabel=style.plain(f"Follow-up ({result.column})", 60, 1), ylabel="Observed risk")
    ax.set(xlim=(0, 1.02 * result.times[-1]), ylim=(0, min(ax.get_ylim()[1], 1.01)))
    ax.yaxis.set_major_formatter(lambda risk, _: f"{100 * risk:.6g}%")
    ax.set_title(f"{result.method} risk, with {result.level * 100:g}% intervals")
    ax.grid(axis="y")
    ax.legend(loc="best", labelspacing=0.4, reverse=result.are_groups)
    _numbers_at_risk(result, ax)


def _numbers_at_risk(result: RiskOverTime, ax: Axes) -> None:
    def write(words: str, time: float, line: int, colour: str, is_name: bool = False) -> None:
        offset, align = (-26 * is_name, -38 - LINE * line), "right" if is_name else "center"
        under = ax.get_xaxis_transform(), "offset points"
        ax.annotate(words, (time, 0), offset, *under, color=colour, ha=align, va="top", size=9)

    write("At risk", 0, 0, style.INK, is_name=True)
    for index, curve in enumerate(result.curves if result.are_groups else result.curves[:1]):
        line, colour = (index + 1, style.COLOURS[index]) if result.are_groups else (0, style.INK)
        if result.are_groups:
            write(curve.name, 0, line, colour, is_name=True)
        for time in result.marks:
            write(result.at_risk(curve, time), time, line, style.INK)
