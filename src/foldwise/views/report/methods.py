"""The sections that say what ran, how to repeat it, and what is left to the authors."""

from collections.abc import Iterator, Mapping

from foldwise.common.display import TextTable
from foldwise.common.errors import listing
from foldwise.studies.report.contents import Contents
from foldwise.tables.findings import counted, quoted
from foldwise.views.report import effects_section, fitting, followup_section
from foldwise.views.report.answer import site_treatment
from foldwise.views.report.blocks import Block, Code, Folded
from foldwise.views.report.sections import classification_rule
from foldwise.views.report.words import RULES, metric_name, model_name, outcome_words, wording

_PENALTIES = {"alpha": "alpha", "C": "1/C"}


def methods(contents: Contents, versions: Mapping[str, str]) -> Iterator[Block]:
    """Write the methods from what ran."""
    yield " ".join(_data(contents))
    yield " ".join(fitting.models(contents))
    yield " ".join(_validation(contents))
    software = f"foldwise {versions['foldwise']} and scikit-learn {versions['scikit-learn']}"
    yield " ".join([*_further(contents), f"The analysis used {software}."])


def _data(contents: Contents) -> Iterator[str]:
    data, procedure = contents.data, contents.procedure
    rows = counted(data.n, "row")
    if data.groups is not None and "group" in data.roles:  # and not only a row's copies
        rows += f" in {counted(data.groups, 'group')}"
    rows += "" if data.site_count is None else f" from {counted(data.site_count, 'site')}"
    kind = wording(contents).outcome
    kind = kind if data.events is None else counted(data.events, "event")
    if followup := contents.followup:
        kind = followup_section.endings(followup)
    yield (
        f"We predicted {outcome_words(contents, quoted(data.outcome))} ({kind}) from "
        f"{counted(data.predictors, 'predictor')}, in {rows}."
    )
    if followup:
        yield followup_section.length(followup)
    if exposure := data.roles.get("exposure"):
        yield (
            f"The logarithm of the exposure, {quoted(exposure)}, was an offset, and the baseline "
            "was the overall rate times each row's exposure."
        )
    if data.n < data.rows_read:
        yield f"Of {data.rows_read:,} rows read, we left out {data.rows_read - data.n:,}."
    yield from fitting.preparation(contents)
    if weight := data.roles.get("weight"):
        uses = "the fits and the scores" if procedure.weight_fit else "the scores, but not the fits"
        yield f"The sampling weights in {quoted(weight)} entered {uses}."


def _validation(contents: Contents) -> Iterator[str]:
    headline, procedure, roles = contents.headline, contents.procedure, contents.data.roles
    trained = " to ".join(f"{each:,}" for each in dict.fromkeys(procedure.training_rows))
    yield f"We estimated performance by {headline.design} (training on {trained} rows)."
    yield from fitting.nesting(contents)
    if "group" in roles:
        yield f"Rows with the same {quoted(roles['group'])} were never split."
    if copies := contents.data.copies:
        yield f"Duplicate rows ({copies:,}) were never split from the rows that they repeat."
    if procedure.runs_forward:
        order = quoted(roles["time"]) if "time" in roles else "the order of the rows"
        yield f"Training always preceded testing, by {order}."
    if "site" in roles:
        yield site_treatment(contents)
    if contents.followup:
        yield from followup_section.in_methods(contents, contents.followup)
    by_rule: dict[str, list[str]] = {}
    for each in headline.each_metric():
        if each.interval is not None:
            by_rule.setdefault(each.interval.method, []).append(metric_name(each.metric))
    if by_rule:
        rules = (
            f"{RULES.get(rule, rule)} for {listing(names, 20)}" for rule, names in by_rule.items()
        )
        yield f"The {procedure.level * 100:g}% intervals used {'; '.join(rules)}."
    if wording(contents).predicts_labels:
        yield classification_rule(contents)
        yield "No correction for class imbalance was added, and nothing was recalibrated."
    yield "The baseline, a model without predictors, went through the same splits."
    if contents.comparison and any(each.interval for each in contents.comparison.differences):
        yield (
            "Models were compared by paired tests on the same rows, with Holm's adjustment of "
            "p-values and intervals. Tests against the baseline were adjusted separately."
        )


def _further(contents: Contents) -> Iterator[str]:
    if contents.subgroups:
        columns = dict.fromkeys(quoted(each.column) for each in contents.subgroups)
        yield f"Held-out predictions were also scored within subgroups of {listing(columns)}."
    if drawn := _plots_drawn(contents):
        yield f"From the held-out predictions we drew {drawn}."
    if curve := contents.size_curve:
        yield f"A learning curve, by {curve.design}, refitted the chosen model to fewer rows."
    yield from effects_section.method(contents)
    if importance := contents.importance:
        yield f"Permutation importance was measured on the held-out rows of {importance.design}."
    if audit := contents.audit:
        setting = (
            "retuned without the test rows" if contents.procedure.audit_is_tuned else "as chosen"
        )
        yield (
            f"To assess heterogeneity, {model_name(contents, contents.choice['model'])}, "
            f"{setting}, was tested within each site, from each site to another, and with each "
            f"site left out (internal-external cross-validation), by {metric_name(audit.metric)}."
        )
    if audit and audit.random_effects:
        yield (
            "Figures at the sites left out were pooled by random-effects meta-analysis (restricted "
            "maximum likelihood, with Hartung and Knapp's intervals)."
        )
    yield "There was no validation on external data."


def _plots_drawn(contents: Contents) -> str:
    if not contents.classifier_curves:
        return "a plot of banded residuals" if contents.residuals else ""
    first = contents.classifier_curves[0]
    parts = {"calibration": first.calibration, "decision": first.decision}
    names = [name for name, part in parts.items() if part]
    names += ["ROC"] * bool(first.roc and contents.data.classes == 2)
    return f"{listing(names)} curves" if names else ""


def repeating(contents: Contents, command: str, versions: Mapping[str, str]) -> Iterator[Block]:
    """Give what it takes to get the same report."""
    yield "With the same data and versions, this gives the same figures:"
    yield Code(command)
    data = contents.data
    checked = f"SHA-256 of {data.name}" + ("" if data.is_file else "'s values, as CSV")
    facts = [
        ["Seed", str(contents.procedure.seed)],
        ["Versions", ", ".join(f"{name} {each}" for name, each in versions.items())],
        [checked, data.checksum],
    ]
    knobs = {knob for grid in contents.procedure.models.values() for knob in grid}
    if spelled := [words for knob, words in _PENALTIES.items() if knob in knobs]:
        facts.insert(
            1, ["Penalty λ", f"In the estimators' own terms, {listing(spelled, last='or')}"]
        )
    yield Folded("Seed, versions and checksum", [TextTable(["", ""], facts)])


def checklist(contents: Contents) -> Iterator[Block]:
    """Point to what TRIPOD+AI asks about analysis and performance."""
    yield (
        "The TRIPOD+AI statement (Collins and others, BMJ 2024) lists what a paper on a prediction "
        "model should report. This page supplies material for the items below. It does not make a "
        "study compliant: the setting, eligibility, definitions, sample size, fairness, ethics and "
        "interpretation are for the authors to write."
    )

    def where(part: object, section: str) -> str:
        return section if part else "Not in this report"

    errors, has_followup = wording(contents).errors, contents.followup is not None
    groups = where(contents.risk_groups, "Risk groups")
    rows = [
        ["Handling of missing data and predictors (11, 12b)", "Methods"],
        ["Model building, tuning and internal validation (12a, 12c)", "Methods"],
        ["Measures and plots of performance (12e)", "Methods"],
        [
            "Class imbalance and thresholds (13, 15)",
            where(wording(contents).predicts_labels, "Methods"),
        ],
        ["Participants, their characteristics and events (20a, 20b, 21)", "The data"],
        *([["Time horizon and follow-up (8a, 20a)", "Follow-up and risk"]] * has_followup),
        ["Performance, with confidence intervals (23a)", "Performance"],
        ["Performance in key subgroups (23a)", where(contents.subgroups, "Performance")],
        ["Plots of performance (23a)", errors if _plots_drawn(contents) else groups],
        ["Heterogeneity across clusters (12d, 23b)", where(contents.audit, "Other sites")],
        [
            "The full model, for others to use (22)",
            "The equation"
            if contents.equation
            else "Not in this report; save one with foldwise fit",
        ],
    ]
    yield Folded("Where to find each item", [TextTable(["item", "where"], rows)])
