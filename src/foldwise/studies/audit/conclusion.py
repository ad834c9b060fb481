"""The paragraph that gives an audit's verdict with its numbers."""

from collections.abc import Mapping, Sequence

import numpy as np

from foldwise.inference.interval import Interval
from foldwise.studies.audit.records import Gap, Scenario, Site, figure

OPENINGS = {
    "transfers": "The model transfers: it beats the baseline at sites that it wasn't trained on, "
    "with no material loss.",
    "degrades": "The model degrades: it beats the baseline at sites that it wasn't trained on, "
    "but does clearly worse there.",
    "fails": "The model fails at other sites: it works within a site, and little or none of that "
    "carries over.",
    "no_signal": "The model shows no signal: it doesn't beat the baseline even within sites.",
    "inconclusive": "These data can't tell whether the model holds at another site.",
}


def conclusion_of(
    verdict: str,
    metric: str,
    scenarios: Mapping[str, Scenario],
    gaps: Mapping[str, Gap],
    gains: Mapping[str, Gap],
    material: float,
    new_site: Interval | None,
    n_sites: int,
) -> str:
    """Word the verdict, which rests on `n_sites` sites."""
    sentences = [OPENINGS[verdict]]
    if n_sites < 2:
        return (
            f"{sentences[0]} That takes two sites at which a model can be both built and scored, "
            f"and there is {'only one' if n_sites else 'none'}."
        )
    elsewhere = gains["leave_site_out"].interval
    if verdict == "inconclusive" and elsewhere is not None and elsewhere.low > 0:
        sentences.append("It beats the baseline there, but a material loss is not ruled out.")
    for name, opening in [
        ("within_site", f"Within sites its mean {metric} is"),
        ("leave_site_out", f"At a site left out its mean {metric} is"),
    ]:
        if np.isnan(scenarios[name].score):
            where = "within sites" if name == "within_site" else "at a site left out"
            sentences.append(f"The {metric} can't be estimated {where}.")
            continue
        sentences.append(
            f"{opening} {figure(scenarios[name].score)}, a gain of {gains[name].words()} "
            f"over the baseline's {figure(scenarios[name].baseline)}."
        )
    if verdict == "no_signal" or np.isnan(gaps["transfer"].difference):
        return " ".join(sentences)
    limit = f"; a material loss starts at {figure(material, digits=2)}" if material > 0 else ""
    if limit and verdict == "transfers":
        limit += ", which a one-sided test rules out"
    sentences.append(f"The loss from moving is {gaps['transfer'].words()}{limit}.")
    if new_site is not None:
        low, high = figure(new_site.low), figure(new_site.high)
        sentences.append(f"At one more site like these, expect {low} to {high}.")
    return " ".join(sentences)


def calibration_sentence(verdict: str, sites: Sequence[Site]) -> str:
    """Word the verdict on the probabilities, naming the site that is furthest off."""
    if verdict == "holds":
        return "Its probabilities hold from site to site."
    if verdict == "inconclusive":
        return "The data can't tell whether its probabilities hold."
    offsets = [
        (max(interval.low - ideal, ideal - interval.high), name, site)
        for site in sites
        for name, ideal in (("intercept", 0), ("slope", 1))
        if (interval := site[f"calibration_{name}"].interval) is not None
    ]
    advice = "Its probabilities need recalibrating before use at another site"
    if not offsets:
        return f"{advice}."
    _, name, site = max(offsets, key=lambda each: each[0])
    return (
        f"{advice}: at {site.site}, the calibration {name} is "
        f"{site[f'calibration_{name}'].words()}, where {int(name == 'slope')} is ideal."
    )
