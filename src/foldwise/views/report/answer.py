"""The sentences that a report opens with."""

from foldwise.studies.assess.result import Assessment
from foldwise.studies.audit.conclusion import OPENINGS
from foldwise.studies.audit.records import Gap
from foldwise.studies.report.contents import Contents
from foldwise.tables.findings import quoted
from foldwise.views.report.words import capitalised, chosen_model, figures, metric_name

_VERDICTS = {
    "better": "The model predicts clearly better than using no predictors.",
    "worse": "The model predicts clearly worse than using no predictors.",
    "unclear": "These data don't show that the model beats using no predictors.",
    "untested": "The model could not be tested against using no predictors.",
}
_PROBABILITIES = {
    "holds": "Its probabilities hold from site to site.",
    "shifts": "Its probabilities need recalibrating before use at another site.",
}


def answer_of(contents: Contents) -> list[str]:
    """Give the verdict, the expected performance, the choice of model and the site verdict."""
    paragraphs = _performance(contents), _choice(contents), _sites(contents)
    return [_verdict(contents), *filter(None, paragraphs)]


def _verdict(contents: Contents) -> str:
    leading = contents.headline[contents.procedure.leading_metric]
    ranks_well = leading.metric == "auc" and leading.interval and leading.interval.low > 0.5
    if ranks_well and contents.verdict == "unclear" and contents.headline.metric != "auc":
        return (
            "The model ranks rows better than chance, but these data don't show that its "
            f"{metric_name(contents.headline.metric)} beats using no predictors."
        )
    return _VERDICTS[contents.verdict]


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


def _choice(contents: Contents) -> str:
    count, model = len(contents.procedure.models), chosen_model(contents)
    if contents.procedure.inner_design is None:
        return f"The model is {model}, tested on rows that it wasn't fitted to."
    opening = f"The model is {model}" + (f", chosen from {count} kinds" if count > 1 else "")
    what = "model and setting" if count > 1 else "setting"
    return (
        f"{opening}. The figures allow for the choice of {what}, which was made afresh "
        "for each split, without its test rows."
    )


def _sites(contents: Contents) -> str | None:
    audit = contents.audit
    if "site" not in contents.data.roles:
        return None
    if audit is None:
        return f"{site_treatment(contents)} The site audit could not be run."
    words = OPENINGS[audit.verdict]
    within, elsewhere = (audit.scenarios[name] for name in ("within_site", "leave_site_out"))
    if "n/a" not in (within.words(), elsewhere.words()):
        words += (
            f" Averaged over sites, its {metric_name(audit.metric)} is {elsewhere.words()} at a "
            f"site left out, and {within.words()} when trained and tested within a site."
        )
    if audit.calibration in _PROBABILITIES and audit.verdict not in ("fails", "no_signal"):
        words += f" {_PROBABILITIES[audit.calibration]}"
    return f"{words} {site_treatment(contents)}"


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
    gap = Gap(found.difference, found.interval).words()
    if found.interval is None:
        return f"{capitalised(name)} decides. The model's minus the baseline's is {gap}, untested."
    return (
        f"{capitalised(name)} decides the verdict: the model's minus the baseline's, on the same "
        f"rows, is {gap}, with a paired {found.interval.title}."
    )
