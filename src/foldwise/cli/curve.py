"""`foldwise curve`."""

from typing import Annotated

from cyclopts import Parameter

from foldwise.cli.emit import check_output, emit, fitting
from foldwise.cli.options import MODEL_NAMES, ColumnOptions, File, Knob, Method, Output
from foldwise.common.errors import FoldwiseError


def curve(
    file: File,
    /,
    *,
    columns: ColumnOptions,
    model: Annotated[str | None, Parameter(help=f"One of {MODEL_NAMES}.")] = None,
    knob: Knob | None = None,
    method: Method | None = None,
    output: Output | None = None,
) -> None:
    """Show training and held-out score by flexibility.

    For example:

        foldwise curve auto.csv --target mpg --features horsepower \\
            --model polynomial --values 1..10 --cv loo --plot curve.png
        foldwise curve auto.csv --target mpg --model knn --repeats 5
    """
    from foldwise.cli.job import Job
    from foldwise.tuning.curve import curve as study

    output = output or Output()
    check_output(output, [file])
    if model is None and columns.exposure is None:
        raise FoldwiseError("A curve shows one model's knob; add --model, as in --model ridge.")
    job = Job.read(file, columns, method or Method(), [model])
    recipe, X = job.recipe(model, knob)
    recipe = recipe if knob and knob.param else recipe.as_traced
    if recipe.knob is None:
        raise FoldwiseError(
            f"The model {model!r} has no flexibility knob to show; use foldwise assess, "
            "a model such as ridge, or --param with --values."
        )
    with fitting():
        result = study(recipe.estimator, X, job.problem.y, recipe.grid, **job.keywords)
    emit(result, output, job.problem.notes)
