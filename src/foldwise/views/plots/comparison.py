"""Each model's difference from the best, with its paired interval."""

from matplotlib.axes import Axes

from foldwise.display import column
from foldwise.studies.comparison import Comparison
from foldwise.views.plots import style
from foldwise.views.plots.style import plain

SIZE = (7.2, 4.2)
MOST_MODELS = 18

_BEST = {"label": "Best score", "color": style.INK, "marker": "*", "markersize": 13}
_TIED = {"label": "Can't be told from the best", "color": style.BLUE, "marker": "o"}
_WORSE = {"label": "Clearly worse", "color": style.VERMILION, "marker": "s"}


def draw(comparison: Comparison, ax: Axes) -> None:
    """Draw a row for each model, best first."""
    names, best = comparison.ranking[:MOST_MODELS], comparison.best
    ax.axvline(0, color=style.GREY, linewidth=0.8)
    title, labelled = "", set()
    for row, name in enumerate(names):
        pair = None if name == best else comparison.between(name, best)
        look: dict = {"markersize": 7, "linestyle": ""}
        look |= _BEST if pair is None else _TIED if name in comparison.tied else _WORSE
        if pair is not None and pair.interval is not None:
            ends = pair.interval.low, pair.interval.high
            ax.plot(ends, [row, row], "|-", color=look["color"], linewidth=2, markersize=8)
            title = f", with paired {pair.interval.title}s"
        elif pair is not None:
            look |= {"label": "Not tested", "color": style.GREY, "marker": "D"}
        label = look.pop("label")
        ax.plot(
            pair.difference if pair else 0, row, label="" if label in labelled else label, **look
        )
        labelled.add(label)
    scores = column([comparison.assessments[name].score for name in names])
    labels = [f"{plain(name, 28, 1)}  ({score})" for name, score in zip(names, scores, strict=True)]
    ax.set_yticks(range(len(names)), labels)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.set_xlabel(plain(f"{comparison.metric} minus the best model's{title}", 75, 1))
    more = f"; the best {len(names)} models" if len(comparison.ranking) > len(names) else ""
    ax.set_title(
        plain(f"{comparison.metric} by {comparison.design}, {comparison.n:,} rows{more}", 60)
    )
    ax.grid(axis="x")
    style.legend_below(ax, columns=3)
