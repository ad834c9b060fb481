"""The sentences that a report opens with."""

from math import isfinite, isinf, isnan

import numpy as np

from foldwise.common.errors import listing
from foldwise.metrics import BUILT_IN
from foldwise.studies.assess.result import Assessment
from foldwise.studies.report.contents import Contents
from foldwise.tables.findings import quoted
from foldwise.views.report import choice
from foldwise.views.report.decimals import figures, with_interval
from foldwise.views.report.followup_section import in_brief
from foldwise.views.report.words import MISCALIBRATED, capitalised, metric_name, with_metric_named

_VERDICTS = {
    "better": "The model predicts clearly better than using no predictors.",
    "worse": "The model predicts clearly worse than using no predictors.",
    "unclear": "These data don't show that the model beats using no predictors.",
    "untested": "The model could not be tested against using no predictors.",
}
_BY_METRIC = {
    "better": "its {} is clearly better than with no predictors",
    "worse": "its {} is clearly worse than with no predictors",
    "unclear": "these data don't show that its {} beats using no predictors",
}
_BY_AUC = {
    "better": "The model ranks rows better than chance",
    "worse": "The model ranks rows worse than chance",
    "unclear": "The model isn't shown to rank rows better than chance",
}


def answer_of(contents: Contents) -> list[str]:
    """Give the verdict, the performance and calibration, the model and the site verdict."""
    timing = in_brief(contents, contents.followup) if contents.followup else None
    scores = _performance(contents), _reading(contents), _calibration(contents), timing
    paragraphs = *scores, choice.in_brief(contents), _sites(contents)
    return [_verdict(contents), *filter(None, paragraphs)]


def featured(contents: Contents) -> list[Assessment]:
    """List the scores that stand beside the answer."""
    headline = contents.headline
    second = "r2" if headline.metric == "mse" else headline.metric
    return [headline[name] for name in dict.fromkeys([contents.procedure.leading_metric, second])]


def _verdict(contents: Contents) -> str:
    """Give the verdict, and name its metric where AUC, which stands beside it, says otherwise."""
    leading, deciding = featured(contents)[0], contents.headline.metric
    if leading.metric == "auc" != deciding and contents.verdict != "untested":
        ranks = seeming_verdict(leading)
        if ranks not in (None, contents.verdict):
            link = "but" if "better" in (ranks, contents.verdict) else "and"
            by_metric = _BY_METRIC[contents.verdict].format(metric_name(deciding))
            return f"{_BY_AUC[ranks]}, {link} {by_metric}."
    return _VERDICTS[contents.verdict]


def seeming_verdict(assessment: Assessment) -> str | None:
    """Give the verdict that a reader would take from a score's own interval and the baseline."""
    interval, baseline = assessment.interval, assessment.baseline
    if interval is None or isnan(baseline):
        return None
    if interval.low <= baseline <= interval.high:
        return "unclear"
    return side_of(assessment, baseline)


def side_of(assessment: Assessment, other: float) -> str:
    """Say whether a score is better or worse than another, or only apart from it."""
    if (metric := BUILT_IN.get(assessment.metric)) is None:
        return "apart"
    model, plain = metric.badness(np.array([assessment.score, other]))
    return "better" if model < plain else "worse"


def _reading(contents: Contents) -> str:
    """Say what an open end means, and why a score's own interval may not match the verdict."""
    shown, found, sentences = featured(contents), contents.against_baseline, []
    if unbounded := [metric_name(each.metric) for each in shown if is_unbounded(each)]:
        sentences.append(
            f"These rows can't bound {listing(unbounded)}, so the model may be much worse than it "
            "seems here."
        )
    by_difference = [each for each in shown if each.metric != "auc" or each is contents.headline]
    seeming = {seeming_verdict(each) for each in by_difference} - {None, contents.verdict}
    if found.leaves_out_zero:
        seeming -= {"apart"}
    if seeming and found.interval is not None:
        sentences.append(
            "A score's own interval is no test against the figure without predictors, which is "
            "uncertain too, and moves with it. The verdict rests on their difference in "
            f"{metric_name(contents.headline.metric)} on the same rows: "
            f"{with_interval(found.difference, found.interval)}."
        )
    if found.leaves_out_zero and contents.verdict == "unclear":
        sentences.append("The two scores differ, but neither is shown to be nearer the ideal.")
    return " ".join(sentences)


def is_unbounded(assessment: Assessment) -> bool:
    """Say whether a score's interval has an open end."""
    interval = assessment.interval
    return interval is not None and isinf(interval.high - interval.low)


def _performance(contents: Contents) -> str:
    deciding, leading = contents.headline, contents.headline[contents.procedure.leading_metric]
    group = contents.data.roles.get("group")
    rows = "later rows" if contents.procedure.runs_forward else "new rows like these"
    if group is not None:
        rows = f"rows with a new {quoted(group)}"
    words = f"On {rows}, the expected {_against_baseline(leading)}."
    if leading.metric != deciding.metric and deciding.metric != "mse":
        words += f" The {_against_baseline(deciding)}."
    if deciding.bootstrap is not None:
        words += " These are out-of-bag scores, which err on the pessimistic side."
    return words


def _against_baseline(assessment: Assessment) -> str:
    score, span, baseline = figures(assessment)
    interval = f"{assessment.interval.title} {span}" if assessment.interval else "no interval"
    against = "" if baseline == "n/a" else f", against {baseline} without predictors"
    return f"{metric_name(assessment.metric)} is {score} ({interval}){against}"


def _calibration(contents: Contents) -> str:
    """Give the measures of calibration, after any fault that their intervals show."""
    found = {e.metric: e for e in contents.headline.each_metric() if isfinite(e.score)}
    measures, faults = [], []
    for name in ("observed_expected", "calibration_slope"):
        if each := found.get(name):
            measures.append(
                f"{metric_name(name)} is {with_interval(each.score, each.interval, 0.5)}"
            )
            if each.interval and not each.interval.low <= 1 <= each.interval.high:
                faults.append(MISCALIBRATED[name][int(each.score > 1)])
    sentences = [f"The predictions are {listing(faults)}."] if faults else []
    # The averages can all look fine while one range of risks is far off.
    curves = contents.classifier_curves or ()
    if len(curves) == 1 and (curve := curves[0].calibration) and curve.miss:
        sentences = [curve.verdict]
    if ici := found.get("ici"):
        gap = with_interval(ici.score, ici.interval, 0.05 if ici.score > 0.002 else 0.0)
        sentences.append(f"Predicted and observed risk differ on average (ICI) by {gap}.")
    if measures:
        sentences.append(f"{capitalised(listing(measures))}; 1 is ideal.")
    return " ".join(sentences)


def _sites(contents: Contents) -> str | None:
    audit = contents.audit
    if "site" not in contents.data.roles:
        return None
    if audit is None:
        return f"{site_treatment(contents)} The site audit could not be run."
    return f"{with_metric_named(audit.headline, audit.metric)} {site_treatment(contents)}"


def site_treatment(contents: Contents) -> str:
    """Say what the headline figure does with the site column."""
    roles = contents.data.roles
    opening = f"In the headline figure {quoted(roles['site'])} is not a predictor"
    if roles["site"] in (roles.get("group"), roles.get("fold_column")):
        return f"{opening}, and whole sites are held out, so that figure is for new sites."
    return (
        f"{opening} and the sites are pooled, so that figure is for new rows from these same "
        "sites, not for a new site."
    )


def difference_from_baseline(contents: Contents) -> str:
    """Give the paired difference on which the verdict rests."""
    found, name = contents.against_baseline, metric_name(contents.headline.metric)
    gap = with_interval(found.difference, found.interval)
    if found.interval is None:
        return f"{capitalised(name)} decides. The model's minus the baseline's is {gap}, untested."
    return (
        f"{capitalised(name)} decides the verdict: the model's minus the baseline's, on the same "
        f"rows, is {gap}, with a paired {found.interval.title}."
    )
