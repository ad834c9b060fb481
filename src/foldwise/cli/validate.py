"""`foldwise validate`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Group, Parameter

from foldwise.cli.emit import check_output, emit, fitting, say
from foldwise.cli.options import Output
from foldwise.cli.predict import Extrapolate
from foldwise.cli.saved_options import Using
from foldwise.common.errors import FoldwiseError
from foldwise.common.output import check_writable, whole_file
from foldwise.common.spelling import for_the_command

if TYPE_CHECKING:
    from foldwise.saved.model import SavedModel
    from foldwise.tables.problem.schema import NewRows

_FIRST = Parameter(
    help="The file that foldwise fit wrote, or with --predictions the table.",
    allow_leading_hyphen=True,
)
_SECOND = Parameter(
    help="The table of new rows, or - for standard input.", allow_leading_hyphen=True
)


@Parameter(name="*")
@dataclass(kw_only=True)
class Testing:
    target: str | None = None
    "The column of outcomes. For a saved model, only if its name has changed."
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
    report: Path | None = None
    "Also write the validation as a page, such as validation.html."
    subgroups: tuple[str, ...] = ()
    """With --report, columns within whose values to score the model, as a,b. By default,
    predictors named like sex, age or ethnicity."""


@Parameter(name="*", group=Group("A published score, in place of a model file"))
@dataclass(kw_only=True)
class Published:
    predictions: str | None = None
    "The column of predicted risks or values."
    scale: str | None = None
    "What they are, where that isn't plain: risks, percent, points (which only rank) or values."
    horizon: float | None = None
    "With --followup, the time by which the risk is predicted, in the follow-up's unit."
    competing: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    "The statuses that rule the event out, such as death from another cause, as a,b."
    censored: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    "The statuses of a follow-up that was cut short, as a,b. By default, the one that is left."


def validate(
    model: Annotated[Path, _FIRST],
    file: Annotated[Path | None, _SECOND] = None,
    /,
    *,
    testing: Testing | None = None,
    published: Published | None = None,
    extrapolate: Extrapolate = False,
    using: Using | None = None,
    shown: Output | None = None,
) -> None:
    """Score a saved model, beside what it promised, or a published score on new labelled rows.

    For example:

        foldwise validate model.foldwise other_hospital.csv --report validation.html
        foldwise validate model.foldwise other_hospital.csv --recalibrate --output local.foldwise
        foldwise validate patients.csv --target died --predictions risk
    """
    from foldwise.cli.job import names_in
    from foldwise.saved.validation import validation_of

    testing, using, shown = testing or Testing(), using or Using(), shown or Output()
    published, level = published or Published(), testing.level
    _check_outputs(testing, shown, [model] if file is None else [model, file])
    with for_the_command():
        if published.predictions is None:
            saved, rows = _of_a_model(model, file, testing, published, using, extrapolate)
        else:
            saved, rows = _of_a_column(model, file, testing, published, using)
    page, changed = None, saved
    with fitting():
        result = validation_of(saved, rows, names_in(testing.metric), level, testing.recalibrate)
        if testing.recalibrate:
            from foldwise.saved.recalibration import recalibrated

            changed, recalibration = recalibrated(saved, rows, level)
            result = replace(result, recalibration=recalibration)
        if testing.report is not None:
            from foldwise.saved.external import external_of
            from foldwise.views.report.validation_page import validation_page

            page = validation_page(external_of(saved, rows, result, level, testing.subgroups))
    if testing.output is not None:
        changed.save(testing.output)
    if testing.report is not None and page is not None:
        with whole_file(testing.report) as draft:
            draft.write_text(page, encoding="utf-8", errors="backslashreplace")
    emit(result, shown, rows.notes)
    if testing.output is not None:
        say(f"Saved {testing.output}")
    if testing.report is not None:
        say(f"Wrote {testing.report}")


def _check_outputs(testing: Testing, shown: Output, inputs: list[Path]) -> None:
    if testing.output is not None:
        if not testing.recalibrate:
            raise FoldwiseError(
                "--output is for a recalibrated model; add --recalibrate, or for a page use "
                "--report."
            )
        check_writable(testing.output, inputs)
    check_output(shown, inputs, beside=testing.output)
    if testing.report is not None:
        from foldwise.studies.report.result import check_page

        check_page(testing.report, inputs)
        if testing.report.resolve() in [e.resolve() for e in (testing.output, shown.plot) if e]:
            raise FoldwiseError("--report names the same file as another option; give it its own.")
    elif testing.subgroups:
        raise FoldwiseError("Subgroups are shown on the page; add --report, or drop --subgroups.")


def _of_a_model(
    model: Path,
    file: Path | None,
    testing: Testing,
    published: Published,
    using: Using,
    extrapolate: bool,
) -> "tuple[SavedModel, NewRows]":
    if file is None:
        raise FoldwiseError(
            "validate needs a model file and then a table, or else a table with --target and "
            "--predictions."
        )
    for name in (name for name, value in vars(published).items() if value is not None):
        raise FoldwiseError(
            f"--{name} goes with --predictions; a model file has its own, so drop it."
        )
    saved = using.open(model)
    named = ("target", "followup", "exposure", "group", "weight", "time")
    return saved, saved.schema.apply(
        file,
        using.reading,
        labelled=True,
        na=using.na,
        roles={role: getattr(testing, role) for role in named},
        extrapolate=extrapolate,
        also=testing.subgroups,
    )


def _of_a_column(
    file: Path, other: Path | None, testing: Testing, published: Published, using: Using
) -> "tuple[SavedModel, NewRows]":
    from foldwise.saved.published import published as read
    from foldwise.tables.problem.roles import Roles

    assert published.predictions is not None
    if other is not None:
        raise FoldwiseError(
            f"With --predictions, give only the table, not both {file} and {other}."
        )
    if testing.target is None:
        raise FoldwiseError("--predictions needs the outcomes; name their column with --target.")
    if testing.exposure is not None:
        raise FoldwiseError(
            "Predictions are set against the target as they are; give each row's expected count "
            "over its own exposure, and drop --exposure."
        )
    roles = Roles(
        testing.target,
        na=using.na,
        event=using.event,
        **{role: getattr(testing, role) for role in ("followup", "group", "weight", "time")},
        **{role: getattr(published, role) for role in ("horizon", "competing", "censored")},
    )
    saved, rows = read(file, roles, using.reading, published.predictions, published.scale)
    return saved if using.threshold is None else saved.at(using.threshold), rows
