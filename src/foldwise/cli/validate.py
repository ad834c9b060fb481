"""`foldwise validate`."""

from dataclasses import dataclass, replace
from pathlib import Path

from cyclopts import Parameter

from foldwise.cli.emit import check_output, emit, fitting, say
from foldwise.cli.options import File, Output
from foldwise.cli.predict import Extrapolate
from foldwise.cli.saved_options import ModelFile, Using
from foldwise.common.errors import FoldwiseError
from foldwise.common.output import check_writable
from foldwise.common.spelling import for_the_command


@Parameter(name="*")
@dataclass(kw_only=True)
class Testing:
    target: str | None = None
    "The column of outcomes, if its name has changed."
    followup: str | None = None
    "For the time to an event, the column of times, if its name has changed."
    exposure: str | None = None
    "For a model of rates, the column of exposures, if its name has changed."
    group: str | None = None
    "The column whose rows belong together, or none. By default, as in fit."
    weight: str | None = None
    "The column of sampling weights. By default, the saved one."
    time: str | None = None
    "The column of times, so that intervals allow for dependence in time."
    metric: tuple[str, ...] = ()
    "Metrics, as a,b. By default, those that the model was assessed with."
    level: float = 0.95
    "The intervals' level. By default 0.95."
    recalibrate: bool = False
    "Also refit the predictions' intercept and slope to these rows."
    output: Path | None = None
    "With --recalibrate, the new model file to write."


def validate(
    model: ModelFile,
    file: File,
    /,
    *,
    testing: Testing | None = None,
    extrapolate: Extrapolate = False,
    using: Using | None = None,
    shown: Output | None = None,
) -> None:
    """Score a saved model on new labelled rows, beside what cross-validation promised.

    For example:

        foldwise validate model.foldwise other_hospital.csv
        foldwise validate model.foldwise other_hospital.csv --recalibrate --output local.foldwise
    """
    from foldwise.cli.job import names_in
    from foldwise.saved.validation import recalibrated, validation_of

    testing, using, shown = testing or Testing(), using or Using(), shown or Output()
    if testing.output is not None:
        if not testing.recalibrate:
            raise FoldwiseError("--output is for a recalibrated model; add --recalibrate.")
        check_writable(testing.output, [model, file])
    check_output(shown, [model, file], beside=testing.output)
    saved = using.open(model)
    named = ("target", "followup", "exposure", "group", "weight", "time")
    roles = {role: getattr(testing, role) for role in named}
    with for_the_command():
        rows = saved.schema.apply(
            file, using.reading, labelled=True, na=using.na, roles=roles, extrapolate=extrapolate
        )
    with fitting():
        result = validation_of(
            saved, rows, names_in(testing.metric), testing.level, testing.recalibrate
        )
        if testing.recalibrate:
            saved, recalibration = recalibrated(saved, rows, testing.level)
            result = replace(result, recalibration=recalibration)
    if testing.output is not None:
        saved.save(testing.output)
    emit(result, shown, rows.notes)
    if testing.output is not None:
        say(f"Saved {testing.output}")
