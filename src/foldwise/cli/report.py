"""`foldwise report`."""

from dataclasses import fields, replace
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from foldwise.cli.emit import check_output, emit, fitting, say
from foldwise.cli.options import MODEL_NAMES, ColumnOptions, File, Method, Output

_SITE = Parameter(help="The column that names each row's site, to test the model at other sites.")
_MODELS = Parameter(
    help=f"The models to choose from, as a,b,c: {MODEL_NAMES}. By default "
    "the simplest of a penalised linear model, additive and boosting that does as well as the best."
)
_SUBGROUPS = Parameter(
    help="Columns within whose values to score the model, as a,b. "
    "By default, predictors named like sex, age or ethnicity."
)
_EXPORT = Parameter(help="A folder for every figure as PDF and PNG, and every table as CSV.")
_OF_RUNNING = ("jobs", "checkpoint", "scheduler")  # they don't change the answer


def report(
    file: File,
    /,
    *,
    columns: ColumnOptions,
    output: Annotated[Path, Parameter(help="The page to write, such as report.html.")],
    site: Annotated[str | None, _SITE] = None,
    models: Annotated[tuple[str, ...], _MODELS] = (),
    model: Annotated[str | None, Parameter(help="One model, in place of a choice.")] = None,
    subgroups: Annotated[tuple[str, ...], _SUBGROUPS] = (),
    export: Annotated[Path | None, _EXPORT] = None,
    method: Method | None = None,
    shown: Output | None = None,
) -> None:
    """Study a table from end to end, and write one page to hand on.

    The page works offline, prints well, and holds no rows of the table. For example:

        foldwise report auto.csv --target mpg --site origin --output report.html
    """
    from foldwise.cli.job import Job, names_in
    from foldwise.cli.models import own_estimator
    from foldwise.studies.report.result import check_export, check_page, written
    from foldwise.studies.report.study import contents_of
    from foldwise.studies.table.named_models import by_name

    shown, method, names = shown or Output(), method or Method(), names_in([model or "", *models])
    if export is not None:
        check_export(export, [output, shown.plot])
    check_page(output, [file], export)
    check_output(shown, [file], beside=output)
    named: dict[str, Any] = {}
    for name in names:
        named |= by_name({name: own_estimator(name)} if ":" in name else [name])
    job = Job.read(file, columns, method, names, site=site)
    with fitting():
        contents = contents_of(job.problem, named, job.keywords, subgroups or None)
    own = {"site": site, "models": tuple(names), "subgroups": subgroups}
    command = _command(file, {**_given(columns), **own, **_given(method), "output": output.name})
    result = written(contents, command, output, export)
    of_table = {*contents.data.open_points, *contents.data.remarks}  # said with their rows instead
    notes = tuple(each for each in result.notes if each not in of_table)
    emit(replace(result, notes=notes), shown, job.problem.notes)
    say(f"Wrote {output}" + (f", and its figures and tables to {export}" if export else ""))


def _given(options: Any) -> dict[str, Any]:
    """Return the options that decide the answer and aren't at their defaults, the target first."""
    return {
        each.name: getattr(options, each.name)
        for each in sorted(fields(options), key=lambda each: each.name != "target")
        if getattr(options, each.name) != each.default and each.name not in _OF_RUNNING
    }


def _command(file: Path, options: dict[str, Any]) -> str:
    """Spell the command again, without the folders of this computer."""
    from foldwise.common.spelling import option

    name = f"./{file.name}" if file.name.startswith("-") and file.name != "-" else file.name
    words = ["foldwise report", option("", name).removeprefix("--").lstrip("= ")]
    for flag, value in options.items():
        flag = flag.replace("_", "-")
        if value is True:
            words.append(f"--{flag}")
        elif flag == "models" and value:
            words.append(option(flag, *value))
        elif value is not None:
            words += [
                option(flag, str(v)) for v in (value if isinstance(value, tuple) else [value])
            ]
    return " ".join(words)
