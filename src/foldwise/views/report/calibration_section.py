"""The section on calibration and decisions, or on residuals, of a report or a validation."""

from collections.abc import Iterator, Sequence

from foldwise.common.display import number
from foldwise.studies.report.contents import Contents
from foldwise.studies.report.residuals import Residuals
from foldwise.studies.thresholds.study import ClassifierCurves
from foldwise.views.report.blocks import Block, Folded, Heading, Notes, Omitted, Plot, Plots

_OF_CALIBRATION = (
    "Where the curve lies below the diagonal, risks are too high; above it, too low. The grey "
    "strip shows where the risks lie."
)


def errors(contents: Contents) -> Iterator[Block]:
    """Show a report's residuals, or its calibration and what acting on the model is worth."""
    if contents.residuals is not None:
        yield from of_residuals(contents.residuals)
    elif (found := contents.classifier_curves) is None:
        omitted = contents.omitted
        yield Omitted("The plots", omitted.get("residuals") or omitted["classifier_curves"])
    else:
        has_event, is_better = contents.headline.event is not None, contents.verdict == "better"
        yield from of_curves(found, contents.data.classes, has_event, is_better)


def of_residuals(residuals: Residuals) -> Iterator[Block]:
    """Show where predicted numbers are too high or too low."""
    yield "Tested rows are sorted by their prediction and cut into bands of equal size."
    yield Plot(
        residuals,
        "A mean away from zero shows where the model predicts too low (above) or too high "
        "(below). A widening band shows where it is less precise.",
    )
    yield Folded("The residuals in each band", residuals.summary())


def of_curves(
    found: Sequence[ClassifierCurves], classes: int, has_event: bool, is_better: bool
) -> Iterator[Block]:
    """Show the curves of one event, or of each class. `is_better`: than using no predictors."""
    if classes > 2 and not has_event:
        shown = "" if len(found) == classes else ", for the commoner classes"
        yield f"Each class is set against the rest{shown}. For thresholds, name one with --event."
        yield from (Plots(_plots(curves)[:2]) for curves in found)
        yield Notes([sentence for curves in found for sentence in curves.notes])
        return
    (curves,) = found
    words = f"These curves are for {curves.by_threshold.subject}"
    words += "" if has_event else ", the rarer class (name another with --event)"
    words += f": {number(100 * curves.prevalence, 3)}% of the tested rows"
    words += "." if curves.horizon is None else ", allowing for censoring."
    if curves.decision is not None:
        words += f" {curves.decision.summary()[0]}"
        if not is_better:
            words += " The model isn't shown to beat using no predictors, so a gain may be chance."
    yield words
    yield Plots(_plots(curves))
    yield Heading("Acting at a threshold")
    words = "Choose a threshold from the costs of a miss and of a false alarm, not from this table."
    if curves.decision is not None:
        words += " Net benefit is events found per row, less false alarms at the threshold's odds."
    yield words
    yield from curves.by_threshold.summary()
    yield Notes(curves.notes)


def _plots(curves: ClassifierCurves) -> list[Plot]:
    calibration = curves.calibration
    captioned = [
        (calibration, f"{calibration.verdict} {_OF_CALIBRATION}" if calibration else ""),
        (
            curves.decision,
            "The model is of use at thresholds where it lies above both other lines.",
        ),
        (curves.roc, "The nearer the top left corner, the better the ranking."),
    ]
    return [Plot(part, caption) for part, caption in captioned if part is not None]
