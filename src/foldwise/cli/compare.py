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


def compare(
    file: File,
    /,
    *,
    columns: ColumnOptions,
    models: Annotated[tuple[str, ...], _MODELS] = (),
    method: Method | None = None,
    output: Output | None = None,
) -> None:
    """Find out whether one model is really better than another.

    The models and a baseline share the same splits, and are tuned inside each. For example:

        foldwise compare auto.csv --target mpg --models linear,ridge,knn
    """
    from foldwise.cli.job import Job, names_in
    from foldwise.cli.models import own_estimator
    from foldwise.studies.compare.study import comparison_of, left_out
    from foldwise.studies.table.named_models import default_models, known_name, tuned

    output, names = output or Output(), names_in(models)
    check_output(output, [file])
    for name in names:  # a misspelt name is an error, unlike a model that doesn't suit the table
        (own_estimator if ":" in name else known_name)(name)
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
