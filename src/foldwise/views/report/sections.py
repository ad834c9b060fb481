"""The sections that give results."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from foldwise.common.display import TextTable, figure, short_name
from foldwise.common.errors import listing
from foldwise.common.privacy import FEWEST_SUMMARISED
from foldwise.studies.compare.result import Comparison, p_words
from foldwise.studies.report.contents import Contents
from foldwise.studies.report.subgroups import Subgroup
from foldwise.tables.findings import counted
from foldwise.tables.problem.status import time_words
from foldwise.tuning.curve import Curve
from foldwise.views.report import choice
from foldwise.views.report.answer import difference_from_baseline, is_unbounded
from foldwise.views.report.blocks import Block, Folded, Heading, Notes, Omitted, Plot
from foldwise.views.report.decimals import amount, decimals_for, figures, span_at, with_interval
from foldwise.views.report.words import (
    KNOBS,
    capitalised,
    chosen_model,
    knob_value,
    measure_words,
    metric_meaning,
    metric_name,
    model_name,
    with_metric_named,
    wording,
)

NO_SUBGROUPS = (
    f"No subgroup of {FEWEST_SUMMARISED} cases or more was found; to score some, name their "
    "columns with --subgroups."
)
_WITH_BASELINE = {"mse", "rmse", "mae", "r2", "auc", "log_loss", "brier", "accuracy", "error"}
_WITH_BASELINE |= {"concordance"}
# Notes for those who write their own grids, with the estimators' own names and errors.
_SAID_IN_WORDS = re.compile("^No score for |at the edge of the grid")


def performance(contents: Contents) -> Iterator[Block]:
    """Give every headline figure, overall and by subgroup."""
    headline, procedure = contents.headline, contents.procedure
    yield (
        f"Estimated by {headline.design}, which tested {counted(procedure.tested_rows, 'row')}. "
        + difference_from_baseline(contents)
    )
    rows = []
    for each in headline.each_metric():
        score, ends, baseline = figures(each)
        baseline = baseline if each is headline or each.metric in _WITH_BASELINE else ""
        name, meaning = capitalised(metric_name(each.metric)), metric_meaning(each.metric)
        rows.append([name, score, ends or "n/a", baseline, meaning])
    interval = f"{procedure.level * 100:g}% interval"
    yield TextTable(["measure", "estimate", interval, "no predictors", "how to read it"], rows)
    if any(map(is_unbounded, headline.each_metric())):
        yield 'Where an interval says "or more" or "or less", the rows can\'t bound that end.'
    if (followup := contents.followup) and followup.horizon is not None:
        yield (
            "Concordance takes all the follow-up. The other measures are of the event by "
            f"{time_words(followup.column, followup.horizon)}, with weights that allow for "
            "censoring."
        )
    if wording(contents).predicts_labels:
        yield classification_rule(contents)
    if corrected := [(e.metric, e.bootstrap) for e in headline.each_metric() if e.bootstrap]:
        yield "Out-of-bag scores are pessimistic. These estimates allow for that:"
        rows = [
            [capitalised(metric_name(name))]
            + [
                "n/a" if v is None else figures(replace(headline[name], baseline=v))[2]
                for v in (e.point_632_plus, e.optimism_corrected)
            ]
            for name, e in corrected
        ]
        yield TextTable(["measure", ".632+", "optimism-corrected"], rows)
    yield Notes(headline.notes)
    if contents.subgroups:
        yield Heading("In subgroups")
        yield (
            "The same held-out predictions, scored within each subgroup of at least "
            f"{FEWEST_SUMMARISED} cases, with {interval}s."
        )
        yield subgroup_table(contents.subgroups, headline.horizon)
    else:
        yield Omitted("Subgroups", contents.omitted.get("subgroups", NO_SUBGROUPS))


def classification_rule(contents: Contents) -> str:
    """Say how predictions became classes."""
    if (threshold := contents.procedure.threshold) is None:
        return "Where a measure needs a class, each row was given the model's likeliest one."
    return f"Where a measure needs a class, a row was flagged from a probability of {threshold:g}."


def subgroup_table(subgroups: Sequence[Subgroup], horizon: float | None) -> TextTable:
    has_events = subgroups[0].events is not None
    events = "events" if horizon is None else "events by then"
    header = ["subgroup", "rows", *[events] * has_events, *map(metric_name, subgroups[0].scores)]
    scales = {
        name: decimals_for((g.scores[name].score, g.scores[name].interval) for g in subgroups)
        for name in subgroups[0].scores
    }
    rows = [
        [f"{each.column}: {each.label}", f"{each.n:,}"]
        + ([f"{each.events:,}"] if has_events else [])
        + [with_interval(e.score, e.interval, scales[name]) for name, e in each.scores.items()]
        for each in subgroups
    ]
    return TextTable(header, rows)


def models(contents: Contents) -> Iterator[Block]:
    """Set the models side by side, and say which were not tried."""
    comparison, procedure = contents.comparison, contents.procedure
    if comparison is None:
        yield f"Only {model_name(contents, contents.choice['model'])} was tried."
    else:
        rule = choice.rule(contents) if choice.deciding(contents) else ""
        verdict = with_metric_named(comparison.verdict, comparison.metric)
        yield " ".join(filter(None, [verdict, rule, *_beside_the_headline(contents, comparison)]))
        yield _comparison_table(contents, comparison)
        words = [
            "Each model was tuned inside the same splits. The best of several scores flatters a "
            "little, so quote the headline figure."
        ]
        if any(each.interval for each in comparison.differences):
            words.append(comparison.allowance)
        picks = Counter(each["model"] for each in contents.headline.chosen or ()).most_common()
        if picks:
            counts = listing(f"{name!r} in {count:,}" for name, count in picks)
            words.append(
                f"Choosing without the test rows picked {counts} of the "
                f"{counted(sum(count for _, count in picks), 'split')}."
            )
        yield " ".join(words)
        caption = "An interval that crosses zero means that the data can't separate the two models."
        named = replace(comparison, metric=measure_words(contents, comparison.metric))
        plot = Plot(named, caption, 2.1 + 0.3 * len(comparison.ranking))
        yield Folded("The differences between the models", [plot])
        yield Notes(comparison.notes)
    for name, reason in procedure.skipped.items():
        yield Omitted(capitalised(model_name(contents, name)), f"{capitalised(reason)}.")


def _beside_the_headline(contents: Contents, comparison: Comparison) -> Iterator[str]:
    """Explain where the comparison points another way than the headline."""
    best, chosen = comparison.best, contents.choice["model"]
    beats_baseline = comparison.baseline not in (best, *comparison.tied)
    if contents.verdict == "better" and not beats_baseline:
        yield "These tests allow for several models, so they are stricter than the headline's."
    elif contents.verdict != "better" and beats_baseline:
        yield (
            "The headline doesn't show such a gain, because it tests the whole procedure, which "
            "picks a model in each split without seeing the test rows."
        )
    if best not in (chosen, comparison.baseline):
        yield f"The report's model is {chosen!r}, not {best!r}, by that rule."


def _comparison_table(contents: Contents, comparison: Comparison) -> TextTable:
    results, rows = comparison.each_metric(), []
    for name in comparison.ranking:
        meaning = "no predictors" if name == comparison.baseline else model_name(contents, name)
        row = [name if meaning == repr(name) else f"{name}: {meaning}"]
        row[0] += " (chosen)" * (name == contents.choice["model"])
        row += [figure(e.assessments[name].score, choice.gap_scale(e), 2) for e in results]
        pair = None if name == comparison.best else comparison.between(name, comparison.best)
        gap = [choice.gap_words(comparison, pair), p_words(pair.p_value)] if pair else []
        rows.append(row + (gap or ["", ""]))
    metrics = [metric_name(each.metric) for each in results]
    return TextTable(["model", *metrics, f"{metrics[0]} minus the best", "p"], rows)


def flexibility(contents: Contents) -> Iterator[Block]:
    """Show the curve along which a model's setting was chosen."""
    curve, name = contents.curve, contents.curve_model
    if curve is None or name is None:
        yield Omitted("The flexibility curve", contents.omitted["curve"])
        return
    curve = _in_words(contents, curve)
    ((knob, best),) = curve.best.items()
    words = f"For {model_name(contents, name)}, the best {knob} is {amount(best)}"
    tried = [each[knob] for each in curve.params]
    is_at_an_end = len(tried) > 2 and best in (min(tried), max(tried))
    words += ", at an end of those tried." if is_at_an_end else "."
    if curve.one_se is not None and curve.one_se != curve.best:
        words += f" The simplest setting that does about as well is {amount(curve.one_se[knob])}."
    if name != contents.choice["model"]:
        words = f"The chosen model has no such setting, so this is the next best. {words}"
    if failed := [amount(value) for value in np.array(tried)[np.isnan(curve.scores)]]:
        words += f" Some training sets were too small or too uniform for {listing(failed)}."
    yield words
    caption = (
        "Too simple a model misses the pattern; too flexible a one learns the noise, and does "
        "well only on its training rows. The best point flatters, because it was picked."
    )
    notes = Notes([each for each in curve.notes if not _SAID_IN_WORDS.search(each)])
    yield Folded("The flexibility curve", [Plot(curve, caption), notes])


def _in_words(contents: Contents, curve: Curve) -> Curve:
    """Name the knob and the metric as the page does."""
    (parameter,) = curve.best
    knob, end = short_name(parameter), curve.simpler.get(parameter)
    name = KNOBS.get(knob, knob)
    params = [{name: knob_value(knob, each[parameter])} for each in curve.params]
    return replace(
        curve,
        metric=measure_words(contents, curve.metric),
        params=params,
        best=params[curve.best_index],
        one_se=None if curve.one_se_index is None else params[curve.one_se_index],
        simpler={name: "high" if knob == "C" else end},
    )


def more_rows(contents: Contents) -> Iterator[Block]:
    """Say whether a larger study would give a better model."""
    if (curve := contents.size_curve) is None:
        yield Omitted("The learning curve", contents.omitted["size_curve"])
        return
    words = with_metric_named(curve.verdict, curve.metric)
    if (change := curve.change) and np.isfinite(width := change.high - change.low):
        ends = span_at(change.low, change.high, width).replace(" to ", " and ")
        words = re.sub(r"(?<=between )\S+ and \S+", ends, words)
    if len(failed := curve.sizes[np.isnan(curve.scores)]):
        words += (
            f" The curve has no score at {counted(round(failed.max()), 'row')}, too few to fit."
        )
    yield words
    caption = (
        f"{capitalised(chosen_model(contents))}, with nothing retuned, fitted to more and more "
        "rows. Each doubling of the rows tends to gain less than the one before."
    )
    plot = Plot(replace(curve, metric=measure_words(contents, curve.metric)), caption)
    notes = Notes([each for each in curve.notes if not _SAID_IN_WORDS.search(each)])
    yield Folded("The learning curve", [plot, notes])
