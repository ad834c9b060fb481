"""A forest plot: each site left out, above the random-effects mean."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullLocator

from foldwise.studies.audit import Audit
from foldwise.studies.audit.records import Estimate, PooledMean, Site
from foldwise.studies.audit.result import Section
from foldwise.views.plots import style
from foldwise.views.plots.audit.marks import MOST_LABELS, labels_of, say_instead

SIZE = (9.6, 5.0)
TITLES = {
    "auc": "AUC",
    "concordance": "Concordance",
    "calibration_slope": "Calibration slope",
    "observed_expected": "Observed / expected",
    "calibration_intercept": "Mean residual",
}
LINES = {
    "auc": 0.5,
    "concordance": 0.5,
    "calibration_slope": 1,
    "observed_expected": 1,
    "calibration_intercept": 0,
}


def draw(part: Section, ax: Axes) -> None:
    """Divide the place of `ax` among the figures. It keeps the first."""
    audit, place = part.audit, ax.get_subplotspec()
    if not (names := list(audit.random_effects)):
        return say_instead(ax, "A random-effects mean needs a figure from two sites.")
    panels = [ax]
    if place is not None:
        grid = place.subgridspec(2, len(names), wspace=0.04, height_ratios=(1, 0.12))
        ax.set_subplotspec(grid[0])
        panels += [ax.figure.add_subplot(grid[cell]) for cell in range(1, len(names))]
        _legend(ax.figure.add_subplot(grid[1, :]), any(each.useless for each in audit.sites))
    sites, is_named = audit.sites, len(audit.sites) <= MOST_LABELS
    if not is_named:
        sites = [sites[i] for i in np.argsort([_figure(audit, s, names[0]).score for s in sites])]
    step = max(1, len(sites) / 14)
    last = len(sites) - 1 + 1.3 * step
    for panel, name in zip(panels, names, strict=False):
        _sites(panel, audit, sites, name)
        _mean(panel, audit.random_effects[name], last, 0.02 * last + 0.05 * step)
        panel.set(ylim=(last + 0.7 * step, -0.7 * step), yticks=[])
    ticks, labels = [len(sites) / 2], [f"{len(sites):,} sites,\nin order"]
    if is_named:
        ticks, labels = list(range(len(sites))), labels_of([each.site for each in sites], 18)
    ax.set_yticks([*ticks, last], [*labels, "Mean"], size=10 if len(sites) <= 16 else 7)
    return None


def _figure(audit: Audit, site: Site, name: str) -> Estimate:
    if name == audit.metric:
        return Estimate(site.score, site.interval)
    return site["discrimination" if name in ("auc", "concordance") else name]


def _sites(ax: Axes, audit: Audit, sites: list[Site], name: str) -> None:
    """Draw squares whose areas follow the weights. The scale is set by the scores."""
    figures, mean = [_figure(audit, each, name) for each in sites], audit.random_effects[name]
    rows, scores = np.arange(len(sites)), np.array([each.score for each in figures])
    ends = np.array([_ends(each) for each in figures])
    weights = np.array([s.effects[name].weight if name in s.effects else 0 for s in sites])
    colours = [style.VERMILION if each.useless else style.BLUE for each in sites]
    is_log = name == "observed_expected"
    marks = [*scores, *mean.spread, LINES.get(name, mean.score)]
    low, high = _limits(marks, np.vstack([ends, _ends(mean)]), is_log)
    ax.set(xscale="log" if is_log else "linear", xlim=(low, high))
    size = min(70, 900 / len(sites))
    ax.hlines(rows, *ends.clip(low, high).T, color=colours, linewidth=min(1.4, size / 12))
    areas = size * np.maximum(weights / weights.max(initial=1e-9), 0.12)
    ax.scatter(scores, rows, areas, colours, marker="s", linewidths=0, zorder=3)
    if name in LINES:
        ax.axvline(LINES[name], color=style.GREY, linewidth=0.8, zorder=1)
    if is_log:
        ax.xaxis.set_minor_locator(NullLocator())
        ticks = _log_ticks(low, high)
        ax.set_xticks(ticks, [f"{each:g}" for each in ticks])
    else:
        ax.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    ax.set_title(style.plain(TITLES.get(name, name)), size=10)
    ax.grid(axis="x")


def _ends(figure: Estimate) -> tuple[float, float]:
    return (figure.interval.low, figure.interval.high) if figure.interval else (np.nan, np.nan)


def _limits(scores: list[float], ends: np.ndarray, is_log: bool) -> np.ndarray:
    """Take in every score, and the intervals as far as leaves the scores legible."""
    with np.errstate(all="ignore"):
        inner, ends = (np.log(each) if is_log else np.array(each) for each in (scores, ends))
    inner, ends = inner[np.isfinite(inner)], ends[np.isfinite(ends).all(axis=1)]
    room = max(np.ptp(inner), np.median(np.ptp(ends, axis=1)) if len(ends) else 0) or 1
    shown = np.r_[inner, ends.clip(inner.min() - room, inner.max() + room).ravel()]
    limits = np.array([shown.min(), shown.max()]) + 0.08 * room * np.array([-1, 1])
    return np.exp(limits) if is_log else limits


def _log_ticks(low: float, high: float) -> np.ndarray:
    if high < 4 * low:
        ticks = np.asarray(MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(low, high))
    else:
        base = 2 if high < 30 * low else 10 ** np.ceil(np.log10(high / low) / 4)
        ticks = float(base) ** np.arange(-5, 6)
    return ticks[(low <= ticks) & (ticks <= high)]


def _mean(ax: Axes, mean: PooledMean, row: float, height: float) -> None:
    """Draw the interval as a diamond over the spread, and give the figures, as it may be cut."""
    low, high = _ends(mean) if mean.interval else (mean.score, mean.score)
    ax.fill_between(
        mean.spread, row - 1.5 * height, row + 1.5 * height, color=style.SKY, alpha=0.4, lw=0
    )
    rows = row + height * np.array([0, 1, 0, -1])
    ax.fill([low, mean.score, high, mean.score], rows, color=style.INK, linewidth=0.6, zorder=3)
    ax.set_xlabel(mean.words(), size=9)


def _legend(ax: Axes, has_useless: bool) -> None:
    ax.plot([], [], "s-", color=style.BLUE, label="Site, sized by its weight")
    if has_useless:
        ax.plot([], [], "s-", color=style.VERMILION, label="Clearly useless there")
    ax.plot([], [], "D", color=style.INK, label="Random-effects mean")
    ax.plot([], [], color=style.SKY, alpha=0.4, linewidth=8, label="Spread (± tau)")
    ax.legend(loc="center", ncols=2, labelspacing=0.4).set_in_layout(False)
    ax.set_axis_off()
