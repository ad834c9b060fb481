"""`fw.report`."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Any

from foldwise.calls.manual import with_keywords
from foldwise.calls.options import Options
from foldwise.common.errors import unknown
from foldwise.designs import Design
from foldwise.studies.report.result import Report, check_export, check_page, written
from foldwise.studies.report.study import contents_of
from foldwise.studies.table.named_models import by_name
from foldwise.studies.table.reading import read_for
from foldwise.tables.problem.roles import Roles
from foldwise.tables.read.cells import Reading

_OF_METHOD = ("cv", "metric", "threshold", "level", "random_state")
_OF_RUNNING = ("n_jobs", "progress", "checkpoint")  # they don't change the answer
_OF_COLUMNS, _OF_READING = ([each.name for each in fields(kind)] for kind in (Roles, Reading))
_OWN = ("models", "subgroups", "export")
_DESIGNS = {
    "Folds": "folds",
    "Holdout": "holdout",
    "LeaveOneOut": "leave_one_out",
    "LeaveGroupOut": "leave_group_out",
    "Rolling": "rolling",
    "Bootstrap": "bootstrap",
}


@with_keywords("cv metric event threshold horizon level random_state n_jobs progress checkpoint")
def report(
    table: Any,
    target: str,
    output: str | PathLike[str] | None = None,
    *,
    models: Any = None,
    subgroups: str | Sequence[str] | None = None,
    export: str | PathLike[str] | None = None,
    **keywords: Any,
) -> Report:
    """Study a file or a data frame as `foldwise report` does, and write the page to `output`.

    A repeated identifier groups the folds, and copies of a row stay together, unless
    `group="none"`.

    Parameters
    ----------
    table : path or data frame
    target : str
        The column to predict.
    output : path, optional
        Where to write the page.
    models : list or dict, optional
        Names or estimators. A dict names them.
    subgroups : list of str, optional
        Columns within whose values to score the model.
    export : path, optional
        A folder for every figure as PDF and PNG, and every table as CSV.
    site, group, weight, time, fold_column : str, optional
        Columns that describe the rows.
    followup : str, optional
        The column of times to an event. `target` is then the status, and `event` the event's.
    competing, censored : value or list, optional
        The statuses that rule the event out, and if there are several, those of the censored.
    spline, log, interaction : list of str, optional
        Terms for the linear, logistic and Cox models, as "age", "pgr+1" and "age:sex".
    impute : {"median", "model"}, optional
        How gaps in numbers are filled inside each fold.
    features, exclude, categorical, na, drop_duplicates, verbatim, sheet, decimal, dates, encoding
        The command's options of the same names.

    Returns
    -------
    Report
    """
    valid = [*_OF_COLUMNS, *_OF_READING, *_OF_METHOD, *_OF_RUNNING]
    for name in sorted(keywords.keys() - valid):
        raise unknown("keyword", name, ["random_state"] if name == "seed" else [*valid, *_OWN])
    folder = None if export is None else Path(export)
    if folder is not None:
        check_export(folder, [None if output is None else Path(output)])
    if output is not None:
        check_page(Path(output), [Path(table)] if isinstance(table, str | PathLike) else [], folder)

    def among(names: Sequence[str]) -> dict[str, Any]:
        return {name: keywords[name] for name in names if keywords.get(name) is not None}

    method = among([*_OF_METHOD, *_OF_RUNNING])
    if keywords.get("random_state", 0) != 0:  # so that the page can state the seed that was drawn
        seed = Options.of({"random_state": keywords["random_state"]}).random_state
        method["random_state"] = keywords["random_state"] = seed
    named, method["metric"] = by_name(_listed(models)), _listed(method.get("metric")) or None
    roles, reading = Roles(target, **among(_OF_COLUMNS)), Reading(**among(_OF_READING))
    problem, method = read_for(table, roles, reading, named.values(), method)
    contents = contents_of(problem, named, method, subgroups)
    given = {"target": target, "models": models, "subgroups": subgroups}
    given |= among([*_OF_COLUMNS, *_OF_READING, *_OF_METHOD])
    given["output"] = Path(output or "report.html").name
    arguments = [repr(Path(table).name) if contents.data.is_file else "table"]
    arguments += [f"{name}={_spelled(value)}" for name, value in given.items() if value is not None]
    return written(contents, f"fw.report({', '.join(arguments)})", output, folder)


def _listed(given: Any) -> Any:
    """Read nothing, one thing, or names typed as a,b, as a list."""
    if isinstance(given, str):
        return [part.strip() for part in given.split(",") if part.strip()]
    return [] if given is None else given if isinstance(given, list | tuple | Mapping) else [given]


def _spelled(value: Any) -> str:
    """Write an argument as code. The user's own objects may hold rows, so are only named."""
    if isinstance(value, str | int | float):
        return repr(value.item() if hasattr(value, "item") else value)
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{k!r}: {_spelled(each)}" for k, each in value.items()) + "}"
    if isinstance(value, list | tuple) and not any(isinstance(v, list | tuple) for v in value):
        return f"[{', '.join(map(_spelled, value))}]"
    kind = type(value).__name__
    if isinstance(value, Design) and kind in _DESIGNS:
        return f"fw.{_DESIGNS[kind]}{repr(value).removeprefix(kind)}".replace(
            ", random_state=None", ""
        )
    return f"<your {kind}>"
