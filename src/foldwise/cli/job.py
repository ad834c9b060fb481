"""Turns a command's options into a problem, a model and a study's keywords."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sklearn.base import is_classifier

from foldwise.cli.models import knob_values, own_estimator, own_recipe
from foldwise.cli.options import Columns, Knob, Method
from foldwise.designs import Folds, Given, Holdout
from foldwise.errors import FoldwiseError
from foldwise.metrics import BUILT_IN
from foldwise.metrics.resolve import canonical_name
from foldwise.studies.catalogue import Recipe, entry_for, recipe_for
from foldwise.tables.problem import Problem, problem_of
from foldwise.tables.read import read_table
from foldwise.tables.roles import Roles


@dataclass(frozen=True)
class Job:
    """A table that has been read, and how it is to be studied."""

    problem: Problem
    method: Method

    @classmethod
    def read(
        cls,
        file: Path,
        columns: Columns,
        method: Method,
        models: Sequence[str | None] = (),
        site: str | None = None,
    ) -> "Job":
        """Read the table. `models` and the metrics may settle whether numbers are classes."""
        classify = _task(models, method)
        table = read_table(file, target=columns.target)
        roles = Roles(
            target=columns.target,
            features=names_in(columns.features, table.columns),
            exclude=names_in(columns.exclude, table.columns),
            categorical=names_in(columns.categorical, table.columns),
            na=columns.na,
            event=columns.event,
            group=columns.group,
            weight=columns.weight,
            time=columns.time,
            fold_column=method.fold_column,
            site=site,
        )
        return cls(problem_of(table, roles, classify), method)

    def recipe(self, model: str | None, knob: Knob | None = None) -> tuple[Recipe, Any]:
        """Return the model with its grid, and the predictors in the form that it takes."""
        if model is not None and ":" in model:
            recipe, X = own_recipe(model, self.problem)
        else:
            recipe, X = recipe_for(model, self.problem), self.problem.X
        return (recipe if knob is None else knob_values(recipe, knob)), X

    @property
    def keywords(self) -> dict[str, Any]:
        """The keywords for a study."""
        method = self.method
        return self.problem.keywords | {
            "cv": self._design(),
            "metric": names_in(method.metric) or None,
            "threshold": method.threshold,
            "random_state": method.seed,
            "n_jobs": method.jobs,
        }

    def _design(self) -> Any:
        cv: Any = self.method.cv
        cv = int(cv) if cv is not None and cv.strip().isdecimal() else cv
        repeats, descriptors = self.method.repeats, self.problem.descriptors
        if "fold_column" in descriptors:
            if cv is not None or repeats != 1:
                raise FoldwiseError("--fold-column fixes the folds; drop --cv and --repeats.")
            return Given(descriptors["fold_column"])
        if repeats == 1:
            return cv
        if cv == "holdout":
            return Holdout(repeats=repeats)
        if isinstance(cv, str) or "time" in descriptors:
            raise FoldwiseError(
                "Only shuffled folds and the holdout can be repeated; drop --repeats."
            )
        return Folds(10 if cv is None else cv, repeats)


def names_in(typed: Sequence[str], whole: Collection[str] = ()) -> list[str]:
    """Split lists typed as a,b. A name in `whole` may have commas of its own."""
    parts = (part for each in typed for part in ([each] if each in whole else each.split(",")))
    return [part.strip() for part in parts if part.strip()]


def _task(models: Sequence[str | None], method: Method) -> bool | None:
    """Say whether the options ask for classes, for numbers, or leave it open."""
    for model in filter(None, models):
        classify = (
            is_classifier(own_estimator(model)) if ":" in model else entry_for(model).classify
        )
        if classify is not None:
            return classify
    for name in map(canonical_name, names_in(method.metric)):
        if name in BUILT_IN:
            return BUILT_IN[name].needs != "value"
    return None
