"""The sentences that give an audit's verdict with its numbers."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

from foldwise.common.display import figure
from foldwise.studies.audit.calibration import INTERCEPT_TOLERANCE, SLOPE_TOLERANCE
from foldwise.studies.audit.printing import is_weighted
from foldwise.studies.audit.sites import LEAST_UNITS
from foldwise.studies.audit.verdict import DOUBLED, Contrasts

if TYPE_CHECKING:
    from foldwise.studies.audit.result import Audit

OPENINGS = {
    "transfers": "The model transfers: on average it beats the baseline at sites that it wasn't "
    "trained on, with no material loss.",
    "degrades": "The model degrades: on average it beats the baseline at sites that it wasn't "
    "trained on, but does clearly worse there.",
    "fails": "The model fails at other sites: on average it has shown little or no gain over the "
    "baseline there.",
    "no_signal": "The model shows no signal: on average its gain over the baseline is slight at "
    "most, even within sites.",
    "inconclusive": "These data can't tell whether the model holds at another site.",
}
MOST_NAMED = 5


def headline_of(audit: "Audit") -> str:
    """Give the verdict in brief, with what no summary should leave out."""
    ratio = audit.error_ratio
    sentences = [OPENINGS[audit.verdict], _useless(audit)]
    here, there = (audit.gains[name].score for name in ("within_site", "leave_site_out"))
    if math.isfinite(here + there):
        sentences.append(
            f"Its {audit.metric} averages {figure(there)} at a site left out, and {figure(here)} "
            "when trained and tested within a site"
            f"{', with small sites counting for less' * is_weighted(audit)}."
        )
    if math.isfinite(ratio.score) and audit.verdict != "no_signal":
        sentences.append(f"So elsewhere {_error(audit)} is {ratio.times()} as large.")
    return " ".join(filter(None, [*sentences, _probabilities(audit)]))


def conclusion_of(audit: "Audit", found: Contrasts, level: float) -> str:
    """Answer the verdict's two questions, in short paragraphs with a line each."""
    opening = [OPENINGS[audit.verdict], _useless(audit)]
    if found.n_sites < 2:
        opening.insert(
            1,
            "That takes two sites at which a model can be both built and scored, and there is "
            f"{'only one' if found.n_sites else 'none'}.",
        )
        return " ".join(filter(None, opening))
    weighting = "In these means, sites with few rows or events count for less."
    paragraphs: list[Sequence[str | None]] = [
        opening,
        [_against_the_baseline(audit, found, level)],
        [_against_within(audit, found, level), weighting * is_weighted(audit)],
        [_new_site(audit), _probabilities(audit)],
    ]
    return "\n".join(" ".join(filter(None, each)) for each in paragraphs if any(each))


def _useless(audit: "Audit") -> str | None:
    sites = [each for each in audit.sites if each.useless]
    if not sites or audit.verdict == "no_signal":
        return None
    ranking = audit.ranking
    places = [
        f"{each.site}, where its {ranking} is {each.discrimination.words()}"
        if each.useless == "discrimination"
        else f"{each.site}, where its gain in {audit.metric} over the baseline is "
        f"{each.gain.words()}"
        for each in sorted(sites, key=lambda each: -each.n)[:MOST_NAMED]
    ]
    more = f"; and at {len(sites) - MOST_NAMED:,} more" if len(sites) > MOST_NAMED else ""
    opening = "It" if audit.verdict == "fails" else "But it"
    return f"{opening} is clearly useless at site {'; at site '.join(places)}{more}."


def _against_the_baseline(audit: "Audit", found: Contrasts, level: float) -> str:
    gain = audit.gains["leave_site_out"]
    if math.isnan(gain.difference):
        return f"Its gain in {audit.metric} at a site left out can't be estimated."
    if found.beats_baseline(found.elsewhere, level):
        answer = "Yes" if found.elsewhere.value >= found.least_kept else "Only a little"
    elif found.elsewhere.bounds(level)[1] <= found.rounding:
        answer = "No"
    else:
        answer = "Not clearly" if found.elsewhere.value > 0 else "There is no sign of it"
    return (
        f"Does it beat the baseline elsewhere? {answer}: at a site left out its mean "
        f"{audit.metric} is {figure(gain.score)}, a gain of {gain.words()} over the baseline's "
        f"{figure(gain.baseline)}."
    )


def _against_within(audit: "Audit", found: Contrasts, level: float) -> str:
    gain, ratio = audit.gains["within_site"], audit.error_ratio
    if math.isnan(found.loss.value):
        return f"The {audit.metric} can't be estimated within sites."
    within = f"ithin sites its {audit.metric} averages {figure(gain.score)}"
    if audit.verdict == "no_signal":
        return f"W{within}, a gain of {gain.words()} over the baseline's {figure(gain.baseline)}."
    is_ruled_out = found.rules_out_material(level)
    # Where a bound from one side decides, the interval from two could seem to disagree with it.
    bound = f"one-sided {100 * level:g}% bound"
    if math.isnan(ratio.score):  # the metric has no perfect score
        size, limit = f"the loss from moving is {audit.gaps['transfer'].words()}", found.material
        if is_ruled_out:
            size = f"the loss from moving is at most {figure(found.at_most(level)[0])} ({bound})"
    else:
        size, limit = f"elsewhere {_error(audit)} is {ratio.times()} as large", ratio.material
        if is_ruled_out:
            size = (
                f"elsewhere {_error(audit)} is {figure(ratio.score)} times as large, and at "
                f"most {figure(ratio.at_most)} times ({bound})"
            )
    words = f"w{within}, and {size}; {figure(limit)} or more would be material."
    if is_ruled_out and found.plain_ratio >= DOUBLED:
        return (
            f"Is it materially worse there? Perhaps at the smaller sites: with all sites counted "
            f"alike, its error is {figure(found.plain_ratio)} times that within sites. By their "
            f"weights it isn't: {words}"
        )
    answer = "No" if is_ruled_out else _if_not_ruled_out(found, level)
    return f"Is it materially worse there? {answer}: {words}"


def _error(audit: "Audit") -> str:
    return "its error" + f" (the distance from a perfect {audit.metric})" * (audit.best != "low")


def _if_not_ruled_out(found: Contrasts, level: float) -> str:
    if not found.is_worse(level):
        return "That is not ruled out"
    if found.loss.value < found.material:
        return "It is worse, but perhaps not materially"
    least = found.log_ratio.bounds(level)[0]
    if math.isnan(least):
        is_sure = found.loss.bounds(level)[0] > found.material
    else:
        is_sure = least > math.log(found.material_ratio)
    return "Yes" if is_sure else "Probably"


def _new_site(audit: "Audit") -> str | None:
    if audit.new_site is None or audit.verdict == "no_signal":
        return None
    least = abs(audit.gains["leave_site_out"].score) / 5  # an end near zero needs no more decimals
    low, high = (figure(v, max(abs(v), least)) for v in (audit.new_site.low, audit.new_site.high))
    return (
        f"The verdict is about these sites; at one more like them, the {audit.metric} could be "
        f"{low} to {high}."
    )


def _probabilities(audit: "Audit") -> str | None:
    """Word the verdict on the probabilities, naming the site that is furthest off."""
    if audit.ranking != "auc" or audit.verdict in ("fails", "no_signal"):
        return None
    if audit.calibration == "holds":
        return (
            "Its probabilities hold from site to site: typically the calibration intercept is off "
            f"by less than {INTERCEPT_TOLERANCE}, and the slope by less than {SLOPE_TOLERANCE}."
        )
    if audit.calibration == "inconclusive":
        return "The data can't tell whether its probabilities are close enough at other sites."
    is_reversed = any(each.calibration_slope.score <= 0 for each in audit.sites)
    if is_reversed or any(each.useless == "discrimination" for each in audit.sites):
        words = "Its probabilities don't hold at other sites"  # and no rescaling would mend them
    else:
        words = "Its probabilities need recalibrating before use at another site"
    offsets = [
        (max(interval.low - ideal, ideal - interval.high), name, site)
        for site in audit.sites
        for name, ideal in (("intercept", 0), ("slope", 1))
        if (interval := site[f"calibration_{name}"].interval) and site.units >= LEAST_UNITS
    ]
    offset, name, site = max(offsets, key=lambda each: each[0], default=(0, "", audit.sites[0]))
    if offset <= 0:
        return f"{words}."
    return (
        f"{words}: at site {site.site}, the calibration {name} is "
        f"{site[f'calibration_{name}'].words()}, where {int(name == 'slope')} is ideal."
    )
