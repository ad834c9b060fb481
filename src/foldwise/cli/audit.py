"""`foldwise audit`."""

from typing import Annotated

from cyclopts import Parameter

from foldwise.cli.emit import check_output, emit, fitting
from foldwise.cli.options import ColumnOptions, File, Knob, Method, Model, Output

_SITE = Parameter(help="The column that names each row's site, trial, hospital or batch.")
_MATERIAL = Parameter(
    help="The share of the within-site gain over the baseline from which a loss matters. "
    "By default 0.25."
)


def audit(
    file: File,
    /,
    *,
    columns: ColumnOptions,
    site: Annotated[str, _SITE],
    model: Model = None,
    material: Annotated[float | None, _MATERIAL] = None,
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
    from foldwise.tables.problem.grouping import check_sites_apart

    output = output or Output()
    check_output(output, [file])
    job = Job.read(file, columns, method or Method(), [model], site=site)
    check_sites_apart(job.problem)
    recipe, X = job.recipe(model, knob)
    keywords = job.keywords | ({} if material is None else {"material": material})
    with fitting():
        result = audit_of_table(job.problem, recipe, X, **keywords)
    emit(result, output, job.problem.notes)
