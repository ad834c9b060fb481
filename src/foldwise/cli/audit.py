"""`foldwise audit`."""

from typing import Annotated, Literal

from cyclopts import Parameter

from foldwise.cli.emit import check_output, emit, fitting
from foldwise.cli.options import ColumnOptions, File, Knob, Method, Model, Output

_SITE = Parameter(help="The column that names each row's site, trial, hospital or batch.")
_MATERIAL = Parameter(
    help="A loss matters from this share of the gain over the baseline, or of the within-site "
    "error if that is less. By default 0.25."
)
_SHARED = Parameter(
    help="For people or other groups with rows at several sites: one-site keeps each at one of "
    "them and leaves out its other rows; separate is for sites that each number their own."
)


def audit(
    file: File,
    /,
    *,
    columns: ColumnOptions,
    site: Annotated[str, _SITE],
    model: Model = None,
    material: Annotated[float | None, _MATERIAL] = None,
    shared_groups: Annotated[Literal["one-site", "separate"] | None, _SHARED] = None,
    knob: Knob | None = None,
    method: Method | None = None,
    output: Output | None = None,
) -> None:
    """Find out whether a model holds at another site.

    For classes, auc decides by default, and the probabilities get a verdict of their own.
    For example:

        foldwise audit auto.csv --target mpg --site origin
    """
    from foldwise.cli.job import Job
    from foldwise.studies.audit import audit_of_table

    output = output or Output()
    check_output(output, [file])
    job = Job.read(file, columns, method or Method(), [model], site=site)
    recipe, X = job.recipe(model, knob)
    keywords = job.keywords | ({} if material is None else {"material": material})
    with fitting():
        result = audit_of_table(job.problem, recipe, X, shared_groups=shared_groups, **keywords)
    emit(result, output, job.problem.notes)
