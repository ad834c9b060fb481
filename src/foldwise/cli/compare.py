"""`foldwise compare`."""

from typing import Annotated

from cyclopts import Parameter

from foldwise.cli.emit import check_output, emit, fitting
from foldwise.cli.options import MODEL_NAMES, ColumnOptions, File, Method, Output
from foldwise.common.errors import FoldwiseError
from foldwise.families import COMPARED

_MODELS = Parameter(
    help=f"The models, as a,b,c, from {MODEL_NAMES}. By default "
    + ", or ".join(f"{','.join(names)} for {kind}" for kind, names in COMPARED.items())
    + "."
)
_ADD = Parameter(
    help="Predictors whose added value to measure, as a,b: one model is compared with and without "
    "them, on the rows that have them."
)
_MODEL = Parameter(
    help="The model for --add. By default linear, logistic for classes, cox with --followup and "
    "poisson with --exposure."
)


def compare(
    file: File,
    /,
    *,
    columns: ColumnOptions,
    models: Annotated[tuple[str, ...], _MODELS] = (),
    add: Annotated[tuple[str, ...], _ADD] = (),
    model: Annotated[str | None, _MODEL] = None,
    method: Method | None = None,
    output: Output | None = None,
) -> None:
    """Find out whether one model is really better than another.

    The models and a baseline share the same splits, and are tuned inside each. For example:

        foldwise compare auto.csv --target mpg --models linear,ridge,knn

    Or find out what a marker adds to the other predictors:

        foldwise compare auto.csv --target mpg --add year
    """
    from foldwise.cli.job import Job, names_in
    from foldwise.cli.models import own_estimator
    from foldwise.studies.compare.study import comparison_of, left_out
    from foldwise.studies.table.named_models import default_models, known_name, tuned

    output, names = output or Output(), names_in([*models, model or ""])
    check_output(output, [file])
    for name in names:  # a misspelt name is an error, unlike a model that doesn't suit the table
        (own_estimator if ":" in name else known_name)(name)
    if add:
        _compare_added(file, columns, method or Method(), names, add, output)
        return
    job = Job.read(file, columns, method or Method(), names)
    contenders, refusals = {}, {}
    for name in names or default_models(job.problem, "A comparison", COMPARED):
        try:
            recipe, X = job.recipe(name)
            contenders[name] = tuned(recipe), X
        except FoldwiseError as refusal:
            refusals[name] = refusal
    if not contenders:
        raise next(iter(refusals.values()))
    with fitting():
        result = comparison_of(contenders, job.problem.y, job.keywords | {"predictions": False})
    emit(result, output, [*job.problem.notes, *(left_out(*each) for each in refusals.items())])


def _compare_added(
    file: File,
    columns: ColumnOptions,
    method: Method,
    names: list[str],
    add: tuple[str, ...],
    output: Output,
) -> None:
    from foldwise.cli.job import Job, names_in
    from foldwise.studies.compare.added import WITH, WITHOUT, added_value, without_added
    from foldwise.studies.table.named_models import tuned

    if len(names) > 1:
        raise FoldwiseError("--add compares one model with itself; name just one, with --model.")
    if not names_in(add):
        raise FoldwiseError("--add names no column; give the predictors to add, as a,b.")
    name = names[0] if names else None
    job = Job.read(file, columns, method, names, add=add)
    jobs = {WITH: job, WITHOUT: Job(without_added(job.problem), job.keywords)}
    recipes = {side: each.recipe(name) for side, each in jobs.items()}
    contenders = {side: (tuned(recipe), X) for side, (recipe, X) in recipes.items()}
    with fitting():
        result = added_value(contenders, job.problem, job.keywords)
    emit(result, output, job.problem.notes)
