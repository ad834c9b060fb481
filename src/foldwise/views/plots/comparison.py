"""Each model's difference from the best, with its paired interval."""

from matplotlib.axes import Axes

from foldwise.common.display import column
from foldwise.studies.compare.result import Comparison
from foldwise.views.plots import style
from foldwise.views.plots.style import plain

SIZE = (7.2, 4.2)
MOST_MODELS = 18
FAR = 8  # times as far from the best as any model's interval reaches

_BEST = {"label": "Best score", "color": style.INK, "marker": "*", "markersize": 13}
_TIED = {"label": "Can't be told from the best", "color": style.BLUE, "marker": "o"}
_ACROSS = _TIED | {"label": "Differs, not clearly further from the ideal", "marker": "^"}
_WORSE = {"label": "Clearly worse", "color": style.VERMILION, "marker": "s"}
_CLOSE = _TIED | {"label": "Behind by too little to matter", "marker": "v"}


def draw(comparison: Comparison, ax: Axes) -> None:
    """Draw a row for each model, best first."""
    names, best = comparison.ranking[:MOST_MODELS], comparison.best
    ax.axvline(0, color=style.GREY, linewidth=0.8)
    title, labelled = "", set()
    for row, name in enumerate(names):
        pair = None if name == best else comparison.between(name, best)
        look: dict = {"markersize": 7, "linestyle": ""}
        look |= _BEST if pair is None else _TIED if name in comparison.tied else _WORSE
        look |= _CLOSE if pair and pair.is_negligible and name not in comparison.tied else {}
        look |= _ACROSS if name in comparison.across_the_ideal else {}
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
    _fit_to_the_models(comparison, names, ax)
    scores = column([comparison.assessments[name].score for name in names], 3)
    labels = [f"{plain(name, 28, 1)}  ({score})" for name, score in zip(names, scores, strict=True)]
    ax.set_yticks(range(len(names)), labels)
    ax.set_ylim(len(names) - 0.5, -0.5)
    ax.set_xlabel(plain(f"{comparison.metric} minus the best{title}", 75, 1))
    more = f"; the best {len(names)} models" if len(comparison.ranking) > len(names) else ""
    ax.set_title(
        plain(f"{comparison.metric} by {comparison.design}, {comparison.n:,} rows{more}", 60)
    )
    ax.locator_params(axis="x", nbins=5)  # long names leave the axis little room
    ax.grid(axis="x")
    style.legend_below(ax, columns=3)


def _fit_to_the_models(comparison: Comparison, names: list[str], ax: Axes) -> None:
    """Leave a distant baseline off the axis, where it would squeeze the models into one point."""
    pairs = {name: comparison.between(name, comparison.best) for name in names[1:]}
    baseline = pairs.pop(comparison.baseline, None)
    spans = [each.interval for each in pairs.values() if each.interval]
    ends = [0.0, *(end for span in spans for end in (span.low, span.high))]
    if baseline is None or comparison.baseline in comparison.tied:
        return
    if abs(baseline.difference) > FAR * max(map(abs, ends)) > 1e-6 * abs(baseline.difference):
        margin, is_right = 0.15 * (max(ends) - min(ends)), baseline.difference > 0
        ax.set_xlim(min(ends) - margin, max(ends) + margin)
        ax.text(
            0.98 if is_right else 0.02,
            names.index(comparison.baseline),
            f"{baseline.difference:.3g} →" if is_right else f"← {baseline.difference:.3g}",
            transform=ax.get_yaxis_transform(),
            ha="right" if is_right else "left",
            va="center",
            color=style.VERMILION,
            backgroundcolor="white",
        )
