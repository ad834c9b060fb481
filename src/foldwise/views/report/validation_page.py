"""The page of an external validation."""

from collections.abc import Iterator
from dataclasses import replace
from math import isnan
from typing import Any

from foldwise.common.display import TextTable, figure
from foldwise.common.errors import listing
from foldwise.common.privacy import FEWEST_SUMMARISED
from foldwise.metrics import BUILT_IN
from foldwise.saved.external import External
from foldwise.saved.validation import Validation
from foldwise.studies.assess.result import Assessment
from foldwise.tables.findings import counted, quoted
from foldwise.views.report import case_mix_section
from foldwise.views.report.answer import seeming_verdict, side_of
from foldwise.views.report.blocks import Block, Notes, Omitted
from foldwise.views.report.calibration_section import of_curves, of_residuals
from foldwise.views.report.decimals import figures
from foldwise.views.report.page import card, laid_out, tidied
from foldwise.views.report.sections import NO_SUBGROUPS, subgroup_table
from foldwise.views.report.words import (
    MISCALIBRATED,
    capitalised,
    metric_meaning,
    metric_name,
    with_metric_named,
)

ENOUGH_EVENTS = 100  # the usual least for a validation, of events and of the rest
_OF_CALIBRATION = ("ici", "observed_expected", "calibration_intercept", "calibration_slope")
_ON_CARDS = ("auc", "rmse", "r2", "observed_expected", "calibration_slope")


def validation_page(found: External) -> str:
    """Word and draw everything."""
    result, column = found.validation, found.model.about.get("column")
    of_classes = "Calibration and decisions" if found.model.has_probabilities else "Decisions"
    errors = of_classes if found.model.outcome.width > 1 else "Residuals"
    body = {
        "Performance": _performance(found),
        errors: _errors(found),
        "Subgroups": _subgroups(found),
        "Case mix": case_mix_section.case_mix(found),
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
    if (promise := _promised(result, each)[0]) != "n/a":
        return card(each, f"{promise} was promised")
    if each.metric in _OF_CALIBRATION:
        return card(each, f"Ideally {0 if each.metric == 'ici' else BUILT_IN[each.metric].best:g}")
    return card(each)


def _against_guessing(result: Validation) -> str | None:
    """Say on which side of the baseline the scores clearly lie, if on either.

    R² is the squared error over the baseline's on the same rows, so it may show what RMSE can't.
    """
    leading, *others = _featured(result)
    sides = map(seeming_verdict, [leading, *(each for each in others if each.metric == "r2")])
    return next((each for each in sides if each in ("better", "worse")), None)


def _verdict(found: External) -> str:
    result = found.validation
    leading = _featured(result)[0]
    place, side = result.place(leading.metric), _against_guessing(result)
    words = f"clearly {side} than" if side else "not shown to be better than"
    words += " with no predictors"
    if place is not None:
        promise = f"clearly {side_of(leading, result.promise(leading.metric).score)} than promised"
        promise = "in line with the promise" if place == "overlaps" else promise
        words = promise if side == "better" else f"{promise}, and {words}"
    opening = f"On these rows the {metric_name(leading.metric)} is {words}."
    if isnan(leading.score):
        opening = f"These rows give no {metric_name(leading.metric)}."
    curves = [each.calibration for each in found.curves or () if each.calibration]
    off = [each for each in result.measures if each.is_off]
    if ways := [MISCALIBRATED[e.side][int(e.value > e.ideal)] for e in off]:
        return f"{opening} Calibration is off: predictions are {listing(dict.fromkeys(ways))}."
    if any(each.miss for each in curves):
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
            f"{capitalised(each.words)}, ideally {each.ideal}."
            for each in result.measures
            if not isnan(each.value)
        )
    if found.recalibration and found.unmended:
        name = found.recalibration.assessment.metric  # what the line was fitted to lessen
        name = {"mse": "rmse", "log_loss": "brier"}.get(name, name)
        before, after = found.unmended[name], found.recalibration.assessment[name]
        old, new = _alike(before.score, after.score)
        yield (
            f"Recalibrating to these rows would take the {metric_name(name)} from {old} to {new}."
            if after.score < before.score and old != new
            else f"Recalibrating to these rows would not improve the {metric_name(name)}."
        )
    yield case_mix_section.in_brief(found)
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
        yield Notes([with_metric_named(each, *_OF_CALIBRATION) for each in others])


def _errors(found: External) -> Iterator[Block]:
    result = found.validation
    if found.residuals is not None:
        yield from of_residuals(found.residuals)
    elif found.curves is not None:
        is_better = _against_guessing(result) == "better"
        curves = [replace(each, notes=()) for each in found.curves]
        yield from of_curves(curves, found.model.outcome.width, result.event is not None, is_better)
    else:
        yield Omitted("The plots", found.omitted.get("curves") or found.omitted["residuals"])


def _subgroups(found: External) -> Iterator[Block]:
    if found.subgroups:
        yield f"The same predictions, in each subgroup of at least {FEWEST_SUMMARISED} cases."
        yield subgroup_table(found.subgroups, found.validation.horizon)
    else:
        yield Omitted("Subgroups", NO_SUBGROUPS)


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
