"""Turns a command's options into a problem, a model and a study's keywords."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from foldwise.cli.account import account_text
from foldwise.cli.models import knob_values, model_named
from foldwise.cli.options import ColumnOptions, Knob, Method
from foldwise.common.errors import FoldwiseError, check_count, check_share, unknown
from foldwise.common.spelling import for_the_command
from foldwise.designs import Folds, Holdout
from foldwise.designs.bootstrap import Bootstrap
from foldwise.designs.resolve import NAMED
from foldwise.engine.steps import takes_weights
from foldwise.families.recipe import Recipe
from foldwise.studies.table.named_models import recipe_and_predictors
from foldwise.studies.table.reading import read_for
from foldwise.tables.findings import Finding
from foldwise.tables.problem.problem import Problem
from foldwise.tables.problem.roles import Roles


@dataclass
class Job:
    """A table that has been read, and how it is to be studied."""

    problem: Problem
    keywords: dict[str, Any]  # for a study of the models that `recipe` has given

    @classmethod
    def read(
        cls,
        file: Path,
        columns: ColumnOptions,
        method: Method,
        models: Sequence[str | None] = (),
        site: str | None = None,
        add: Sequence[str] = (),
    ) -> "Job":
        """Read the table, and say how. `models` and the metrics may settle the outcome."""
        _check(method, columns)
        given: dict[str, Any] = {
            each.name: getattr(columns, each.name, None) for each in fields(Roles)
        }
        given |= {"fold_column": method.fold_column, "site": site, "horizon": _horizon(columns)}
        given["add"] = add
        keywords = {
            "cv": _design(method),
            "metric": names_in(method.metric) or None,
            "threshold": method.threshold,
            "level": method.level,
            "random_state": method.seed,
            "n_jobs": method.jobs,
            "checkpoint": method.checkpoint,
        }
        with for_the_command():
            named = map(model_named, filter(None, models))
            problem, keywords = read_for(file, Roles(**given), columns.reading, named, keywords)
        print(account_text(problem), end="\n\n", file=sys.stderr)
        if method.scheduler is not None:
            from foldwise.cli.cluster import connect

            connect(method.scheduler)
        return cls(problem, keywords)

    def recipe(self, model: str | None, knob: Knob | None = None) -> tuple[Recipe, Any]:
        """Return the model with its grid, and the predictors in the form that it takes."""
        with for_the_command():
            recipe, X = recipe_and_predictors(model and model_named(model), self.problem)
        is_weighted = self.problem.roles.weight and self.keywords.get("weight_fit", True)
        if is_weighted and not takes_weights(recipe.estimator):
            sentence = (
                f"The model {model} can't be fitted with weights, so in this run --weight counts "
                "in the scores only; to weight the fit too, use only models such as ridge."
            )
            self.problem = self.problem.with_findings([Finding("weights", sentence)])
            self.keywords["weight_fit"] = False
        return (recipe if knob is None else knob_values(recipe, knob)), X


def _horizon(columns: ColumnOptions) -> float | None:
    try:
        return None if columns.horizon is None else float(columns.horizon)
    except ValueError:
        raise FoldwiseError(
            f"--horizon is {columns.horizon!r}; give a plain number in the follow-up's unit, such "
            "as 1826 for five years in days."
        ) from None


def _design(method: Method) -> Any:
    cv, repeats = _design_name(method), method.repeats
    if cv == "bootstrap":
        return Bootstrap() if repeats is None else Bootstrap(repeats)
    if repeats is None or repeats == 1:
        return cv
    if cv == "holdout":
        return Holdout(repeats=repeats)
    return Folds(cv if isinstance(cv, int) else 10, repeats)


def names_in(typed: Sequence[str]) -> list[str]:
    """Split lists typed as a,b."""
    return [part.strip() for each in typed for part in each.split(",") if part.strip()]


def _design_name(method: Method) -> str | int | None:
    if method.cv is None:
        return None
    cv = method.cv.strip().casefold()
    if cv.removeprefix("-").isdecimal():
        check_count("--cv", int(cv), 2)
        return int(cv)
    if cv not in (*NAMED, "bootstrap"):
        raise unknown("design", method.cv, ["a number of folds", *NAMED, "bootstrap"])
    return cv


def _check(method: Method, columns: ColumnOptions) -> None:
    """Refuse options that can't work, before a long file is read."""
    cv, is_repeated = _design_name(method), method.repeats not in (None, 1)
    check_share("--level", method.level)
    check_count("--seed", method.seed, 0)
    if method.threshold is not None:
        check_share("--threshold", method.threshold)
    if method.repeats is not None:
        check_count("--repeats", method.repeats, 1)
    if is_repeated and (cv in ("loo", "rolling") or (columns.time and cv != "bootstrap")):
        raise FoldwiseError("These splits are the same every time; drop --repeats.")
