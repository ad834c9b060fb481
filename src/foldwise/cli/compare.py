"""`foldwise compare`."""

from typing import Annotated

from cyclopts import Parameter

from foldwise.cli.emit import check_output, emit, fitting
from foldwise.cli.options import MODEL_NAMES, Columns, File, Method, Output
from foldwise.errors import FoldwiseError

FOR_NUMBERS = ("linear", "lasso", "knn", "boosting")
FOR_CLASSES = ("logistic", "lda", "knn", "boosting")
_MODELS = Parameter(
    help=f"The models, as a,b,c, from {MODEL_NAMES}. By default {','.join(FOR_NUMBERS)}, "
    f"or {','.join(FOR_CLASSES)} for classes."
)


def compare(
    file: File,
    /,
    *,
    columns: Columns,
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
    from foldwise.studies.catalogue import entry_for
    from foldwise.studies.compare import comparison_of, left_out

    output, names = output or Output(), names_in(models)
    check_output(output, [file])
    for name in names:  # a misspelt name is an error, unlike a model that doesn't suit the table
        (own_estimator if ":" in name else entry_for)(name)
    job = Job.read(file, columns, method or Method(), names)
    entrants, refusals = {}, {}
    for name in names or (FOR_CLASSES if job.problem.classify else FOR_NUMBERS):
        try:
            recipe, X = job.recipe(name)
            entrants[name] = recipe.tuned(), X
        except FoldwiseError as refusal:
            refusals[name] = refusal
    if not entrants:
        raise next(iter(refusals.values()))
    with fitting():
        result = comparison_of(entrants, job.problem.y, job.keywords | {"predictions": False})
    emit(result, output, [*job.problem.notes, *(left_out(*each) for each in refusals.items())])
