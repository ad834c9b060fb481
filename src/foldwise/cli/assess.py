"""`foldwise assess`."""

from foldwise.cli.emit import check_output, emit, fitting
from foldwise.cli.options import ColumnOptions, File, Knob, Method, Model, Output


def assess(
    file: File,
    /,
    *,
    columns: ColumnOptions,
    model: Model = None,
    knob: Knob | None = None,
    method: Method | None = None,
    output: Output | None = None,
) -> None:
    """Estimate how well a model will do on new data.

    A model with a flexibility knob is tuned inside each fold. For example:

        foldwise assess auto.csv --target mpg --model ridge --metric rmse,r2
        foldwise assess auto.csv --target mpg --event ">25" --metric auc
        foldwise assess visits.xlsx --target died --group patient --na chol=0
    """
    from foldwise.cli.job import Job
    from foldwise.studies.assess.study import assess as study
    from foldwise.studies.table.named_models import tuned

    output = output or Output()
    check_output(output, [file])
    job = Job.read(file, columns, method or Method(), [model])
    recipe, X = job.recipe(model, knob)
    with fitting():
        result = study(tuned(recipe), X, job.problem.y, predictions=False, **job.keywords)
    emit(result, output, job.problem.notes)
