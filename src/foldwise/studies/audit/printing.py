"""The tables of an audit, each with the sentence that introduces it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from foldwise.common.display import Summary, TextTable, column, figure

if TYPE_CHECKING:
    from foldwise.studies.audit.result import Audit

TITLES = {
    "in_sample": "On the training rows",
    "within_site": "Within each site",
    "pooled": "All sites pooled",
    "site_to_site": "One site to another",
    "leave_site_out": "Each site left out",
}
FIGURES = {
    "calibration_intercept": "intercept",
    "calibration_slope": "slope",
    "observed_expected": "observed/expected",
}
MOST_SITES = 20  # printed; of more, the best and the worst
MOST_IN_MATRIX = 6
LONGEST_NAME = 28


def scenarios(audit: "Audit") -> Summary:
    """The five scenarios for each metric, the gaps, and the control."""
    parts: list[str | TextTable] = []
    for each in audit.each_metric():
        found, count = list(each.scenarios.values()), sum(site.averaged for site in each.sites)
        cells = {
            f"{'plain ' * is_weighted(each)}mean over {count:,} site{'s' * (count != 1)}": [
                TITLES[name] for name in each.scenarios
            ],
            **_scores(each.metric, found),
            "no predictors": _column([scenario.baseline for scenario in found]),
        }
        parts += [] if each is audit else [f"Verdict by {each.metric}: {each.verdict}"]
        parts.append(_table(cells))
    gaps, control = audit.gaps, audit.control
    words = (
        f"Gaps in {audit.metric}: overfitting, from the training rows to within sites, "
        f"{gaps['overfitting'].words()}; transfer, from there to a site left out, "
        f"{gaps['transfer'].words()}{', by the weights of the verdict' * is_weighted(audit)}."
    )
    if np.isfinite(control.score):
        words += (
            f" Trained on as many rows as one site has, but from all sites, the model scores "
            f"{figure(control.score)}. So of the loss from pooled to one site to another, "
            f"{control.less_data.words()} is from having less data and "
            f"{control.elsewhere.words()} from being somewhere else."
        )
    return [*parts, words]


def sites(audit: "Audit") -> Summary:
    """Each site left out."""
    shown = [audit.sites[each] for each in shown_sites(audit, MOST_SITES)]
    cells = {
        "site": [short_label(each.site) for each in shown],
        "rows": [f"{s.n:,}" for s in shown],
    }
    if audit.event is not None:
        cells["events"] = [f"{each.events:,}" for each in shown]
    cells |= _scores(audit.metric, shown)
    cells["within"] = _column([each.within_site for each in shown])
    if audit.metric not in ("auc", "concordance"):  # which is a half for any constant
        cells["no predictors"] = _column([each.baseline for each in shown])
        cells["own mean"] = _column([each.own_mean for each in shown])
    if is_weighted(audit):
        cells["weight"] = [f"{each.weight:.1%}" for each in shown]
    opening = "Each site left out, beside cross-validation within it"
    return [f"{opening}{_selection(audit, len(shown))}:", _table(cells)]


def calibration(audit: "Audit") -> Summary:
    """Calibration and discrimination at each site left out."""
    shown = [audit.sites[each] for each in shown_sites(audit, MOST_SITES)]
    names = dict(FIGURES)
    if audit.metric != audit.ranking:
        names["discrimination"] = audit.ranking
    cells = {
        title: [each[name].words() for each in shown]
        for name, title in names.items()
        if any(np.isfinite(each[name].score) for each in shown)
    }
    if not cells:
        return []
    of = "" if audit.event is None else f" for {audit.event_words}"
    return [
        f"Calibration{of} at each site left out. An intercept above 0 means that the predictions "
        "are too low. A slope between 0 and 1 means that they are too extreme, and one below 0 "
        "that they point the wrong way:",
        _table({"site": [short_label(each.site) for each in shown]} | cells),
    ]


def forest(audit: "Audit") -> Summary:
    """The random-effects means."""
    if not (means := list(audit.random_effects.values())):
        return []
    cells = {
        "figure": [FIGURES.get(name, name) for name in audit.random_effects],
        "sites": [f"{each.n_sites:,}" for each in means],
        "mean": [each.words() for each in means],
        "spread": [" to ".join(map(figure, each.spread)) if each.tau else "none" for each in means],
        "tau": [figure(each.tau, digits=2) for each in means],
        "scale": [each.scale for each in means],
        "I²": [f"{each.i2:.0%}" for each in means],
    }
    return [
        "Random-effects means over the sites left out, each counting by its precision. Their "
        "intervals are for all sites like these, so they can be wider than the verdict's. The "
        "spread is one standard deviation (tau) of the sites' true values either way, and I² is "
        "the share of their differences that is beyond chance:",
        _table(cells),
    ]


def transfer(audit: "Audit") -> Summary:
    """The transfer matrix."""
    shown = shown_sites(audit, MOST_IN_MATRIX)
    matrix = audit.transfer.iloc[shown, shown]
    scores = np.reshape(_column(matrix.to_numpy().ravel()), matrix.shape).tolist()
    names = [short_label(each) for each in matrix.index]
    return [
        f"The {audit.metric} by training site (rows) and test site (columns), cross-validated on "
        f"the diagonal{_selection(audit, len(shown))}:",
        TextTable(
            ["trained at", *names], [[n, *row] for n, row in zip(names, scores, strict=True)]
        ),
    ]


def differences(audit: "Audit") -> Summary:
    """How the sites differ."""
    found, shown = audit.differences, shown_sites(audit, MOST_SITES)
    cells = {"site": [short_label(audit.sites[each].site) for each in shown]}
    outcome = found.outcome.iloc[shown]
    if audit.calibration is None:
        cells["mean outcome"] = _column(outcome["mean"].to_numpy())
    elif audit.event is not None:
        position = outcome.columns.tolist().index(audit.event)
        cells["event rate"] = [f"{share:.0%}" for share in outcome.iloc[:, position]]
    if not found.missing.empty:
        cells["most often missing"] = [
            _largest(found.missing.iloc[each], "{:.0%}", 0.005) for each in shown
        ]
    if not found.shift.empty:
        cells["largest shifts, in sd"] = [
            _largest(found.shift.iloc[each], "{:+.1f}", 0.05) for each in shown
        ]
    words = "How the sites differ"
    if np.isfinite(found.giveaway.score):
        words += (
            f". The predictors name a row's site with a balanced accuracy of "
            f"{found.giveaway.words()}, where guessing gives {figure(found.giveaway.baseline)}"
        )
    return [f"{words}:", _table(cells)]


def is_weighted(audit: "Audit") -> bool:
    """Say whether the verdict counts some sites for less than others."""
    return len({each.weight for each in audit.sites if each.averaged}) > 1


def shown_sites(audit: "Audit", most: int) -> list[int]:
    """Return all sites' positions, or if they are too many, those with the extreme scores."""
    if len(audit.sites) <= most:
        return list(range(len(audit.sites)))
    scores = np.array([each.score for each in audit.sites])
    order = np.argsort(scores, kind="stable")[: max(np.isfinite(scores).sum(), most)].tolist()
    return order[: most // 2] + order[-(most // 2) :]


def _selection(audit: "Audit", count: int) -> str:
    total = len(audit.sites)
    return "" if count == total else f", for the {count} most extreme of {total:,} sites"


def _scores(metric: str, records: Sequence[Any]) -> dict[str, list[str]]:
    ends = [(e.interval.low, e.interval.high) if e.interval else (np.nan,) * 2 for e in records]
    values = [
        value for each, pair in zip(records, ends, strict=True) for value in (each.score, *pair)
    ]
    words = _column(values)
    cells = {metric: words[::3]}
    if title := next((each.interval.title for each in records if each.interval), None):
        pairs = zip(words[1::3], words[2::3], strict=True)
        cells[title] = [low if low == "n/a" else f"{low} to {high}" for low, high in pairs]
    return cells


def _column(values: Any) -> list[str]:
    """Line up numbers. One that is zero but for rounding doesn't turn the rest into exponents."""
    sizes = np.abs(np.asarray(values, float))
    typical = np.median(sizes[np.isfinite(sizes)]) if np.isfinite(sizes).any() else 0
    return column(np.where(sizes < typical / 1000, 0.0, values), 3)


def _largest(row: Any, form: str, least: float) -> str:
    sizes = np.nan_to_num(np.abs(row.to_numpy()))
    top = [each for each in np.argsort(-sizes, kind="stable")[:2] if sizes[each] >= least]
    return (
        ", ".join(f"{short_label(row.index[j])} {form.format(row.iloc[j])}" for j in top) or "none"
    )


def short_label(label: Any, longest: int = LONGEST_NAME) -> str:
    """Shorten a name in its middle, since names often differ only at their ends."""
    text, half = str(label), longest // 2
    return text if len(text) <= longest else f"{text[:half]}…{text[1 - half :]}"


def _table(cells: dict[str, list[str]]) -> TextTable:
    return TextTable(list(cells), list(zip(*cells.values(), strict=True)))
