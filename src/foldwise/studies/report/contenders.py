"""The models that a report tries, and the one estimator that chooses among them all."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from foldwise.common.display import short_name
from foldwise.common.errors import FoldwiseError
from foldwise.common.notes import first_sentence
from foldwise.engine.steps import takes_weights
from foldwise.families.additive.named import all_bent
from foldwise.families.recipe import Recipe
from foldwise.studies.report.splitting import Splitting
from foldwise.studies.table.named_models import default_models, recipe_and_predictors
from foldwise.tables.findings import counted
from foldwise.tables.problem.problem import Problem, matrix_of
from foldwise.tuning.grid import expand
from foldwise.tuning.tuned import Tuned

DEFAULT_MODELS = {  # from simple to flexible
    "numbers": ("ridge", "additive", "boosting"),
    "classes": ("logistic", "additive", "boosting"),
    "survival": ("ridge", "additive", "boosting"),
}
FEWEST_FOR_TREES, FEWEST_IN_A_CLASS = 100, 20  # rows
# Beyond these, a default model would take most of a report's time.
MOST_SPLITS = 100
MOST_BOOSTED = 2e8  # splits × rows × predictors × trees in a round
MOST_BENT = 1e11  # splits × rows × (terms × outputs)²


@dataclass(frozen=True, eq=False)
class Contenders:
    """Recipes by name, which all take `X`. `skipped` says why each other model isn't here."""

    recipes: dict[str, Recipe]
    X: Any
    skipped: dict[str, str]
    are_defaults: bool

    @classmethod
    def of(cls, problem: Problem, models: Mapping[str, Any], splitting: Splitting) -> "Contenders":
        """Make the given models, or else the default ones that suit the table."""
        skipped, made, refusals, are_defaults = {}, {}, [], not models
        if are_defaults:
            names = default_models(problem, "A report", DEFAULT_MODELS)
            objections = {name: _objection(name, problem, splitting) for name in names}
            skipped = {name: reason for name, reason in objections.items() if reason}
            models = {name: name for name in names if name not in skipped}
        for name, model in models.items():
            try:
                made[name] = recipe_and_predictors(model, problem)
            except FoldwiseError as refusal:
                skipped[name] = first_sentence(refusal)
                refusals.append(refusal)
        if not made:
            raise refusals[0]
        if are_defaults and "boosting" in made:  # one size of tree, since the splines are its rival
            recipe, X = made["boosting"]
            model = clone(recipe.estimator).set_params(**{k: v[-1] for k, v in recipe.grid.items()})
            made["boosting"] = Recipe(model, metric=recipe.metric), X
        if all(X is problem.inputs for _, X in made.values()):
            return cls(
                {name: recipe for name, (recipe, _) in made.items()},
                problem.inputs,
                skipped,
                are_defaults,
            )
        recipes = {
            name: recipe if X is problem.frame else _from_frame(recipe, problem)
            for name, (recipe, X) in made.items()
        }
        return cls(recipes, problem.frame, skipped, are_defaults)

    @property
    def take_weights(self) -> bool:
        """Whether every model can be fitted with weights."""
        return all(takes_weights(each.estimator) for each in self.recipes.values())

    def only(self, names: Sequence[str]) -> "Contenders":
        """Keep the models that could be fitted."""
        failed = {name: "it could not be fitted" for name in self.recipes if name not in names}
        kept = {name: each for name, each in self.recipes.items() if name in names}
        return replace(self, recipes=kept, skipped=self.skipped | failed)

    def chooser(self, **keywords: Any) -> Any:
        """Return the estimator that picks a model and its setting by cross-validation."""
        if len(self.settings) == 1:
            return clone(self.recipes[self.settings[0][0]].estimator).set_params(
                **self.settings[0][1]
            )
        grid = [{name: [value] for name, value in each.items()} for each in self.grid]
        return Tuned(Pipeline([("model", self.grid[0]["model"])]), grid, **keywords)

    @cached_property
    def settings(self) -> list[tuple[str, dict[str, Any]]]:
        """Every candidate, as a model's name and its knob's value."""
        return [(name, s) for name, each in self.recipes.items() for s in expand(each.grid)]

    @cached_property
    def grid(self) -> list[dict[str, Any]]:
        """The same as settings of the `chooser`."""
        return [
            {"model": self.recipes[name].estimator} | {f"model__{k}": v for k, v in each.items()}
            for name, each in self.settings
        ]

    def as_chosen(self, choice: Mapping[str, Any]) -> Any:
        """Return the chosen model, with its knob set."""
        recipe = self.recipes[choice["model"]]
        setting = {knob: choice[short_name(knob)] for knob in recipe.grid}
        return clone(recipe.estimator).set_params(**setting)


def _from_frame(recipe: Recipe, problem: Problem) -> Recipe:
    numbers = FunctionTransformer(matrix_of, kw_args={"levels": problem.levels})
    return recipe._replace(estimator=Pipeline([("numbers", numbers), *recipe.estimator.steps]))


def _objection(name: str, problem: Problem, splitting: Splitting) -> str | None:
    """Say why a flexible default model isn't tried."""
    (n, columns), splits = problem.X.shape, splitting.scheme.n_splits
    outputs = max(len(problem.outcome.classes) - 1, 1)
    slow = f"it would be slow with {counted(n, 'row')} and {counted(splits, 'split')}"
    if name == "additive":
        terms = all_bent(problem).terms
        if terms == problem.terms:
            return "no further predictor has enough distinct values to bend"
        is_slow = splits > MOST_SPLITS or splits * n * (terms * outputs) ** 2 > MOST_BENT
        return slow if is_slow else None
    if name == "boosting":
        if n < FEWEST_FOR_TREES or problem.rarest < FEWEST_IN_A_CLASS:
            few = "rows" if n < FEWEST_FOR_TREES else "rows with the rarest outcome"
            return f"there are too few {few} to tell when to stop it"
        return (
            slow if splits > MOST_SPLITS or splits * n * columns * outputs > MOST_BOOSTED else None
        )
    return None
