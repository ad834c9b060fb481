"""`fw.report`."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from numbers import Number
from os import PathLike
from pathlib import Path
from typing import Any

from sklearn.utils.metadata_routing import get_routing_for_object

from foldwise.designs import Design, Given
from foldwise.errors import FoldwiseError, unknown
from foldwise.studies.named_models import by_name, task_for
from foldwise.studies.options import Options
from foldwise.studies.report.study import contents_of
from foldwise.tables.cells import Reading
from foldwise.tables.prepare import problem_of
from foldwise.tables.roles import Roles
from foldwise.views.report.result import Report, check_page, written

_OF_METHOD = ("cv", "metric", "threshold", "level", "random_state")
_OF_RUNNING = ("n_jobs", "progress", "checkpoint")  # they don't change the answer
_OF_COLUMNS, _OF_READING = ([each.name for each in fields(kind)] for kind in (Roles, Reading))
_DESIGNS = {
    "Folds": "folds",
    "Holdout": "holdout",
    "LeaveOneOut": "leave_one_out",
    "LeaveGroupOut": "leave_group_out",
    "Rolling": "rolling",
    "Bootstrap": "bootstrap",
}


def report(
    table: Any,
    target: str,
    output: str | PathLike[str] | None = None,
    *,
    models: Any = None,
    subgroups: str | Sequence[str] | None = None,
    **keywords: Any,
) -> Report:
    """Study a file or a data frame as `foldwise report` does, and write the page to `output`.

    `models` are names or estimators, in a list or in a dict that names them. These keywords are
    the command's options: `site`, `features`, `exclude`, `categorical`, `na`, `event`, `group`,
    `weight`, `time`, `fold_column`, `drop_duplicates`, `verbatim`, `sheet`, `decimal`, `dates`
    and `encoding`. These are `assess`'s: `cv`, `metric`, `threshold`, `level`, `random_state`,
    `n_jobs`, `progress` and `checkpoint`. A repeated identifier groups the folds, and copies of a
    row stay together, unless `group="none"`.
    """
    valid = [*_OF_COLUMNS, *_OF_READING, *_OF_METHOD, *_OF_RUNNING]
    for name in sorted(keywords.keys() - valid):
        raise unknown("keyword", name, ["random_state"] if name == "seed" else [*valid, "models"])
    if output is not None:
        check_page(Path(output), [Path(table)] if isinstance(table, str | PathLike) else [])

    def among(names: Sequence[str]) -> dict[str, Any]:
        return {name: keywords[name] for name in names if keywords.get(name) is not None}

    method = among([*_OF_METHOD, *_OF_RUNNING])
    if keywords.get("random_state", 0) != 0:  # so that the page can state the seed that was drawn
        seed = Options.of({"random_state": keywords["random_state"]}).random_state
        method["random_state"] = keywords["random_state"] = seed
    named, method["metric"] = by_name(_listed(models)), _listed(method.get("metric")) or None
    roles, classify = (
        Roles(target, **among(_OF_COLUMNS)),
        task_for(named.values(), method["metric"] or ()),
    )
    if roles.fold_column is not None and "cv" in method:
        raise FoldwiseError("fold_column fixes the folds; drop cv.")
    problem = problem_of(
        table, roles, classify, Reading(**among(_OF_READING)), _is_fixed(method.get("cv"))
    )
    if roles.fold_column is not None:
        method["cv"] = Given(problem.descriptors["fold_column"])
    contents = contents_of(problem, named, problem.keywords | method, subgroups)
    given = {"target": target, "models": models, "subgroups": subgroups}
    given |= among([*_OF_COLUMNS, *_OF_READING, *_OF_METHOD])
    given["output"] = Path(output or "report.html").name
    arguments = [repr(Path(table).name) if contents.data.is_file else "table"]
    arguments += [f"{name}={_spelled(value)}" for name, value in given.items() if value is not None]
    return written(contents, f"fw.report({', '.join(arguments)})", output)


def _is_fixed(cv: Any) -> bool:
    """Say whether `cv` brings splits of its own, which groups can't change."""
    if cv is None or isinstance(cv, str | Number):
        return False
    return isinstance(cv, Given) or not get_routing_for_object(cv).consumes("split", ["groups"])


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
