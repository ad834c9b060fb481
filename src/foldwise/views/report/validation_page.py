"""The page of an external validation."""

from collections.abc import Iterator
from dataclasses import replace
from math import isnan
from typing import Any

import numpy as np

from foldwise.common.display import TextTable
from foldwise.common.errors import listing
from foldwise.metrics import BUILT_IN
from foldwise.saved.case_mix import Trait
from foldwise.saved.external import External
from foldwise.saved.validation import Validation
from foldwise.studies.assess.result import Assessment
from foldwise.studies.audit.records import figure
from foldwise.studies.report.privacy import FEWEST_NAMED, FEWEST_SUMMARISED
from foldwise.tables.findings import counted, quoted
from foldwise.views.report.blocks import Block, Notes, Omitted
from foldwise.views.report.calibration_section import of_curves, of_residuals
from foldwise.views.report.page import laid_out, tidied
from foldwise.views.report.sections import subgroup_table
from foldwise.views.report.words import (
    capitalised,
    figures,
    metric_meaning,
    metric_name,
    span,
)

NOTABLE_DIFFERENCE = 0.2  # standardised; Cohen's small effect
ENOUGH_EVENTS = 100  # the usual least for a validation, of events and of the rest
MOST_TRAITS = 25
_OF_CALIBRATION = ("ici", "observed_expected", "calibration_intercept", "calibration_slope")
_ON_CARDS = ("auc", "rmse", "r2", "observed_expected", "calibration_slope")


def validation_page(found: External) -> str:
    """Word and draw everything."""
    result, column = found.validation, found.model.about.get("column")
    errors = "Calibration and decisions" if found.model.has_probabilities else "Errors"
    body = {
        "Performance": _performance(found),
        errors: _errors(found),
        "Subgroups": _subgroups(found),
        "Case mix": _case_mix(found),
        "Would recalibrating help?": _recalibration(found),
    }
    facts = [found.table, counted(result.n, "row")]
    facts += [] if found.events is None else [counted(found.events, "event")]
    facts += [f"predictions in {quoted(column)}"] if column else []
    return laid_out(
        tidied(body),
        title=f"Validation: {found.outcome}",
        about=" · ".join(facts),
        answer=[_verdict(found), *filter(None, _answer(found))],
        cards=[_card(result, each) for each in _featured(result)],
        open_points=[*found.open_points, *result.warnings],
    )


def _featured(result: Validation) -> list[Assessment]:
    """List the scores that stand beside the answer. The first leads it."""
    scored = {each.metric: each for each in result.each_metric()}
    names = [name for name in _ON_CARDS if name in scored]
    if not {"auc", "rmse"} & {*names}:
        names.insert(0, result.metric)
    return [scored[name] for name in dict.fromkeys(names)]


def _promised(result: Validation, score: Assessment) -> tuple[str, str]:
    """Word a promise and its interval, as the score beside it is worded."""
    promise = result.promise(score.metric)
    return figures(replace(score, score=promise.score, interval=promise.interval))[:2]


def _card(result: Validation, each: Assessment) -> dict[str, Any]:
    (score, ends, baseline), promise = figures(each), _promised(result, each)[0]
    lines = [f"{each.interval.title} {ends}" if each.interval else "No interval"]
    if promise != "n/a":
        lines.append(f"{promise} was promised")
    elif each.metric in _OF_CALIBRATION:
        lines.append(f"Ideally {0 if each.metric == 'ici' else BUILT_IN[each.metric].best:g}")
    else:
        lines.append(f"{baseline} without predictors")
    return {"title": capitalised(metric_name(each.metric)), "value": score, "lines": lines}


def _against(each: Assessment, other: float) -> str:
    """Say whether a score is better or worse than another."""
    own, rival = BUILT_IN[each.metric].badness(np.array([each.score, other]))
    return "better" if own < rival else "worse"


def _beats_guessing(each: Assessment) -> str | None:
    """Say whether a score's interval lies wholly on the better or worse side of the baseline."""
    ends = each.interval
    is_apart = ends is not None and (each.baseline < ends.low or each.baseline > ends.high)
    return _against(each, each.baseline) if is_apart else None


def _verdict(found: External) -> str:
    result = found.validation
    leading = _featured(result)[0]
    place, side = result.place(leading.metric), _beats_guessing(leading)
    words = f"clearly {side} than" if side else "not shown to be better than"
    words += " with no predictors"
    if place is not None:
        promise = f"clearly {_against(leading, result.promise(leading.metric).score)} than promised"
        promise = "in line with the promise" if place == "overlaps" else promise
        words = promise if side == "better" else f"{promise}, and {words}"
    opening = f"On these rows the {metric_name(leading.metric)} is {words}."
    if isnan(leading.score):
        opening = f"These rows give no {metric_name(leading.metric)}."
    curves = [each.calibration for each in found.curves or () if each.calibration]
    if any(each.is_off for each in result.measures) or any(each.miss for each in curves):
        return f"{opening} Calibration is off."
    if any(each.suspect is not None for each in curves):
        return f"{opening} Calibration may be off for some risks."
    return opening + " Calibration isn't shown to be off." * bool(
        curves or (found.residuals and result.measures)
    )


def _answer(found: External) -> Iterator[str | None]:
    result = found.validation
    yield result.calibration
    if found.residuals is not None:
        yield " ".join(
            f"{capitalised(each.name)} is {figure(each.value, each.high - each.low, 2)} "
            f"({span(each.low, each.high, each.high - each.low)}), ideally {each.ideal}."
            for each in result.measures
            if not isnan(each.value)
        )
    if found.recalibration and found.unmended:
        names = [each.metric for each in found.unmended.each_metric()]
        name = next(each for each in ("brier", "rmse") if each in names)
        before, after = found.unmended[name], found.recalibration.assessment[name]
        old, new = _alike(before.score, after.score)
        yield (
            f"Recalibrating to these rows would take the {metric_name(name)} from {old} to {new}."
            if after.score < before.score and old != new
            else f"Recalibrating to these rows would not improve the {metric_name(name)}."
        )
    pairs = sorted(_pairs(found), key=lambda pair: -abs(pair[1].difference(pair[0])))
    if apart := [p for p in pairs if abs(p[1].difference(p[0])) >= NOTABLE_DIFFERENCE][:3]:
        words = [f"{new.name} ({_mean(new, old)} against {_mean(old, old)})" for old, new in apart]
        yield f"These rows differ most from the training table in {listing(words)}."
    if found.events is not None and min(found.events, result.n - found.events) < ENOUGH_EVENTS:
        yield (
            f"With fewer than {ENOUGH_EVENTS} rows on one side of the outcome, this validation is "
            "smaller than is usually advised, and may miss a real fault."
        )


def _alike(first: float, second: float) -> list[str]:
    return [figure(each, max(abs(first), abs(second))) for each in (first, second)]


def _performance(found: External) -> Iterator[Block]:
    result, rows = found.validation, []
    words = "The predictions are scored as they are, with nothing refitted."
    if result.promised:
        words += (
            " The promise is from cross-validation on the rows that the model was fitted to. A "
            "score is in line with it if their intervals overlap."
        )
    if result.horizon is not None:
        words += " Measures at the horizon allow for censoring; concordance takes all follow-up."
    yield words
    for each in result.each_metric():
        (score, ends, baseline), promise = figures(each), _promised(result, each)
        cells = [f"{a} ({b})" if b else a for a, b in [(score, ends), promise]]
        baseline = "" if each.metric in _OF_CALIBRATION else baseline
        name, meaning = capitalised(metric_name(each.metric)), metric_meaning(each.metric)
        rows.append([name, *cells[: 2 if result.promised else 1], baseline, meaning])
    title = next((f" ({e.interval.title})" for e in result.each_metric() if e.interval), "")
    header = [f"these rows{title}", *["promised"] * bool(result.promised), "no predictors"]
    yield TextTable(["measure", *header, "how to read it"], rows)
    if others := [*(e for e in result.notes if e not in result.warnings), *found.remarks]:
        yield Notes(others)


def _errors(found: External) -> Iterator[Block]:
    result = found.validation
    if found.residuals is not None:
        yield from of_residuals(found.residuals)
    elif found.curves is not None:
        is_better = _beats_guessing(_featured(result)[0]) == "better"
        curves = [replace(each, notes=()) for each in found.curves]
        yield from of_curves(curves, found.model.outcome.width, result.event is not None, is_better)
    else:
        yield Omitted("The plots", found.omitted.get("curves") or found.omitted["residuals"])


def _subgroups(found: External) -> Iterator[Block]:
    if found.subgroups:
        yield f"The same predictions, in each subgroup of at least {FEWEST_SUMMARISED} cases."
        yield subgroup_table(found.subgroups, found.validation.horizon)
    else:
        yield Omitted(
            "Subgroups",
            f"No subgroup of {FEWEST_SUMMARISED} cases or more was found; to score some, name "
            "their columns with --subgroups.",
        )


def _pairs(found: External) -> list[tuple[Trait, Trait]]:
    """Match the training table's traits with the new ones, but for those that neither has."""
    new = {each.name: each for each in found.case_mix}
    pairs = [(old, new[old.name]) for old in found.model.case_mix or () if old.name in new]
    return [(old, own) for old, own in pairs if old.mean or own.mean or old.deviation is not None]


def _mean(trait: Trait, like: Trait) -> str:
    if trait.deviation is None:
        return f"{trait.mean:.{1 if like.mean < 0.1 else 0}%}"
    return figure(trait.mean, like.deviation or 0)


def _described(trait: Trait, like: Trait) -> str:
    deviation = trait.deviation
    spread = "" if deviation is None else f" ({figure(deviation, like.deviation or 0)})"
    return _mean(trait, like) + spread


def _case_mix(found: External) -> Iterator[Block]:
    legend = (
        "Amounts are given as mean (standard deviation), and labels as shares of the rows, with "
        f"any weights. What rests on fewer than {FEWEST_NAMED} cases is left out."
    )
    if not (pairs := _pairs(found)):
        reason = "Too few cases are known to describe both tables."
        if "column" in found.model.about:
            reason = "A column of predictions says nothing of the rows that its model was made on."
        elif found.model.case_mix is None:
            reason = (
                "The model file has no summaries of its training table, as none of format "
                "version 1 has; fit the model again to get them."
            )
        yield Omitted("The comparison with the training table", reason)
        if own := [e for e in found.case_mix if e.mean or e.deviation is not None][:MOST_TRAITS]:
            yield TextTable(["", "these rows"], [[e.name, _described(e, e)] for e in own])
            yield legend
        return
    ranked = sorted(pairs, key=lambda p: (not p[0].is_outcome, -abs(p[1].difference(p[0]))))
    yield (
        "A model may score otherwise only because the rows differ: the more alike they are, the "
        f"harder they are to rank. A standardised difference past ±{NOTABLE_DIFFERENCE} is notable."
    )
    rows = [
        [old.name, _described(old, old), _described(new, old), f"{new.difference(old):+z.2f}"]
        for old, new in ranked[:MOST_TRAITS]
    ]
    trained = f"training (n\xa0=\xa0{found.model.about['rows']:,})"
    new = f"these rows (n\xa0=\xa0{found.validation.n:,})"
    yield TextTable(["", trained, new, "standardised difference"], rows)
    more = len(ranked) - len(rows)
    yield legend + (f" So are {more:,} lines with smaller differences." if more else "")


def _recalibration(found: External) -> Iterator[Block]:
    mended, before = found.recalibration, found.unmended
    if mended is None or before is None:
        yield Omitted("Recalibration", found.omitted["recalibration"])
        return
    yield (
        f"{mended.line} The order of the predictions stays the same. The line was tested by "
        f"{mended.assessment.design} on these rows, so its figures allow for fitting it."
    )
    rows = [
        [capitalised(metric_name(each.metric)), *_alike(before[each.metric].score, each.score)]
        for each in mended.assessment.each_metric()
    ]
    yield TextTable(["measure", "as it is", "recalibrated"], rows)
    yield "To save it as a model, which needs its own validation, add --recalibrate and --output."
