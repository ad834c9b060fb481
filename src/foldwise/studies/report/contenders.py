"""The models that a report tries, and the one estimator that chooses among them all."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from foldwise.common.display import short_name
from foldwise.common.errors import FoldwiseError
from foldwise.common.notes import first_sentence
from foldwise.engine.steps import takes_weights
from foldwise.families.recipe import Recipe
from foldwise.linalg.arnoldi import count_terms
from foldwise.studies.report.splitting import Splitting
from foldwise.studies.table.named_models import default_models, recipe_and_predictors
from foldwise.tables.findings import counted
from foldwise.tables.problem.problem import Problem, matrix_of
from foldwise.tuning.tuned import Tuned

DEFAULT_MODELS = {
    "numbers": ("linear", "ridge", "polynomial", "knn"),
    "classes": ("logistic", "lda", "knn"),
    "survival": ("cox", "ridge"),
}
FEWEST_FOR_VOTES = 200
# Beyond these, a default model would take most of a report's time.
MOST_SPLITS = 100
MOST_DISTANCES = 3e9  # splits × rows² × terms
MOST_POLYNOMIAL_ROWS = 25_000  # splits × rows
MOST_POWERS = 100
MOST_HAZARD_CELLS = 500_000  # splits × rows × terms, for a penalty that is not needed
AMPLE_EVENTS = 100  # for each term


@dataclass(frozen=True, eq=False)
class Contenders:
    """Recipes by name, which all take `X`. `skipped` says why each other model isn't here."""

    recipes: dict[str, Recipe]
    X: Any
    skipped: dict[str, str]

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
        if are_defaults and "polynomial" in made:
            recipe, X = made["polynomial"]
            degrees = [d for d in recipe.values if _powers(problem, d) <= MOST_POWERS]
            made["polynomial"] = recipe._replace(values=degrees), X
        if all(X is problem.inputs for _, X in made.values()):
            return cls(
                {name: recipe for name, (recipe, _) in made.items()}, problem.inputs, skipped
            )
        recipes = {
            name: recipe if X is problem.frame else _from_frame(recipe, problem)
            for name, (recipe, X) in made.items()
        }
        return cls(recipes, problem.frame, skipped)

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
        recipes = list(self.recipes.values())
        if len(recipes) == 1 and recipes[0].knob is None:
            return recipes[0].estimator
        # Copies lose their identity, so a step's name says which model it is.
        steps = [Pipeline([(str(i), each.estimator)]) for i, each in enumerate(recipes)]
        grids = [
            {"model": [steps[i]]} | {f"model__{i}__{k}": values for k, values in each.grid.items()}
            for i, each in enumerate(recipes)
        ]
        return Tuned(Pipeline([("model", steps[0])]), grids, **keywords)

    def choice(self, params: Mapping[str, Any]) -> dict[str, Any]:
        """Turn what the chooser picked into the model's name and its knob's value."""
        name = list(self.recipes)[int(params["model"].steps[0][0])]
        return {"model": name} | {short_name(k): v for k, v in params.items() if k != "model"}

    def as_chosen(self, choice: Mapping[str, Any]) -> Any:
        """Return the chosen model, with its knob set."""
        recipe = self.recipes[choice["model"]]
        setting = {knob: choice[short_name(knob)] for knob in recipe.grid}
        return clone(recipe.estimator).set_params(**setting)


def _from_frame(recipe: Recipe, problem: Problem) -> Recipe:
    numbers = FunctionTransformer(matrix_of, kw_args={"levels": problem.levels})
    return recipe._replace(estimator=Pipeline([("numbers", numbers), *recipe.estimator.steps]))


def _powers(problem: Problem, degree: int) -> int:
    return count_terms(problem.frame.shape[1] - len(problem.levels), degree)


def _objection(name: str, problem: Problem, splitting: Splitting) -> str | None:
    """Say why a default model isn't tried. One of each kind of outcome's always is."""
    n, terms, splits = len(problem.y), problem.terms, splitting.scheme.n_splits
    slow = f"it would be slow with {n:,} rows and {splits:,} splits"
    if name in ("lda", "knn") and problem.roles.weight:
        return "it can't be fitted with weights"
    if name in ("linear", "lda") and 2 * terms > n:
        return f"{n:,} rows are too few for {counted(terms, 'term')} without a penalty"
    if name == "cox" and 2 * terms > problem.rarest:
        events = counted(problem.rarest, "event")
        return f"{counted(terms, 'term')} are too many for {events} without a penalty"
    if name == "ridge" and problem.roles.followup and splits * n * terms > MOST_HAZARD_CELLS:
        needless = f"with {AMPLE_EVENTS} events or more for each term, a penalty changes little"
        return f"{slow}, and {needless}" if problem.rarest >= AMPLE_EVENTS * terms else None
    if name == "polynomial":
        if not (powers := _powers(problem, 2)):
            return "no predictor is a number"
        if 10 * powers > n:
            return f"{n:,} rows are too few for the predictors' squares and products"
        if powers > MOST_POWERS:
            return f"it would be slow with {powers:,} squares and products"
        return slow if splits > MOST_SPLITS or splits * n > MOST_POLYNOMIAL_ROWS else None
    if name == "knn":
        if problem.rarest < min(FEWEST_FOR_VOTES, n):
            return f"its probabilities are erratic with under {FEWEST_FOR_VOTES} rows in a class"
        is_slow = splits > MOST_SPLITS or splits * n**2 * max(terms, 20) > MOST_DISTANCES
        return slow if is_slow else None
    return None
