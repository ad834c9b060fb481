"""`foldwise fit`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from foldwise.cli.emit import check_output, emit, fitting, say
from foldwise.cli.options import ColumnOptions, File, Knob, Method, Model, Output
from foldwise.common.errors import FoldwiseError
from foldwise.common.output import check_writable

_TABLES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".parquet", ".sav", ".dta")
_KEEPS_ROWS = "This model file holds training rows, or may; share it only as you would the data."


def fit(
    file: File,
    /,
    *,
    columns: ColumnOptions,
    output: Annotated[Path, Parameter(help="The model file to write, such as model.foldwise.")],
    model: Model = None,
    knob: Knob | None = None,
    method: Method | None = None,
    shown: Output | None = None,
) -> None:
    """Tune and fit a model on all rows, and save it with its assessment.

    For example:

        foldwise fit auto.csv --target mpg --model ridge --output model.foldwise
    """
    from foldwise.cli.job import Job
    from foldwise.saved.making import made_model

    shown = shown or Output()
    check_writable(output, [file])
    if output.suffix.lower() in _TABLES:
        raise FoldwiseError(f"{output} is named like a table; give a name such as model.foldwise.")
    check_output(shown, [file], beside=output)
    job = Job.read(file, columns, method or Method(), [model])
    recipe, X = job.recipe(model, knob)
    with fitting():
        saved, assessment = made_model(recipe, X, job.problem, job.keywords, columns.group is None)
    replace(saved, about={"model": model or "default", **saved.about}).save(output)
    emit(assessment, shown, [*job.problem.notes, *[_KEEPS_ROWS] * saved.may_hold_rows])
    say(f"Saved {output}")
