"""Models for a table, given by name or as the user's own estimator."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sklearn.pipeline import Pipeline

from foldwise.common.errors import FoldwiseError, listing, unknown
from foldwise.common.spelling import keyword
from foldwise.engine.family import load
from foldwise.engine.planner import models_of
from foldwise.families import NAMED, WITH_TERMS
from foldwise.families.recipe import Facts, Recipe, encoding
from foldwise.metrics import BUILT_IN
from foldwise.metrics.resolve import canonical_name
from foldwise.outcomes import kind_asked_by, kind_for
from foldwise.tables.findings import Finding
from foldwise.tables.problem.problem import Problem
from foldwise.tables.problem.terms import Terms
from foldwise.tuning.tuned import Tuned

_USUAL = {"numbers": "linear", "classes": "logistic", "survival": "cox"}
OF_RATES = "poisson"  # the one model that can use an exposure
DEVIANCES = {"poisson": "poisson_deviance", "gamma": "gamma_deviance"}


def known_name(name: str) -> str:
    """Return a named model's own spelling."""
    spelled = name.strip().casefold().replace("_", "-").replace("ized", "ised")
    if spelled not in NAMED:
        raise unknown("model", name, NAMED)
    return spelled


def kind_wanted(models: Iterable[Any], metrics: Iterable[Any]) -> str | None:
    """Name the kind of outcome that models and metrics ask for, unless they leave it to the target.

    Only a metric for numbers, a model with a deviance or the linear model alone makes amounts of a
    0/1 target.
    """
    given = [known_name(each) if isinstance(each, str) else each for each in models]
    only = [[*NAMED[each]] for each in given if isinstance(each, str)]
    if ["classes"] in only or given == ["linear"] or any(map(_deviance_of, given)):
        return "classes" if ["classes"] in only else "numbers"
    own = [model for each in given if not isinstance(each, str) for model in models_of(each)]
    entries = metrics.values() if isinstance(metrics, Mapping) else metrics
    names = (canonical_name(each) for each in entries if isinstance(each, str))
    telling = BUILT_IN.keys() - {"observed_expected"}  # which serves either kind
    return kind_asked_by(own, (BUILT_IN[name].needs for name in names if name in telling))


def usual_metric(models: Iterable[Any]) -> str | None:
    """Name the first model's deviance, if all have one. Others may predict what it can't score."""
    deviances = [_deviance_of(each) for each in models]
    return deviances[0] if deviances and all(deviances) else None


def _deviance_of(model: Any) -> str | None:
    return DEVIANCES.get(known_name(model)) if isinstance(model, str) else None


def without_terms(models: Iterable[Any], problem: Problem) -> list[Finding]:
    """Point to the models that can't use the terms that were asked for, or refuse if none can."""
    models = [*models]
    plain = [m for m in models if not (isinstance(m, str) and known_name(m) in WITH_TERMS)]
    if not (problem.asked and plain):
        return []
    names = listing(each if isinstance(each, str) else type(each).__name__ for each in plain)
    sentence = "Splines, logarithms and interactions are for the linear, logistic and Cox models"
    if len(plain) == len(models):
        raise FoldwiseError(f"{sentence}, and not for {names}; drop them, or use such a model.")
    return [Finding("terms", f"{sentence}, so {names} got the predictors as they are.")]


def default_models(
    problem: Problem, what: str, by_kind: Mapping[str, Sequence[str]]
) -> Sequence[str]:
    """Name the models that `what` tries unless it is told otherwise."""
    return [OF_RATES] if problem.roles.exposure else problem.outcome.pick(what, **by_kind)


def recipe_for(name: str | None, problem: Problem) -> Recipe:
    """Make the named model for a problem; by default, linear, logistic, Cox or Poisson."""
    outcome, name = problem.outcome, name or (problem.roles.exposure and OF_RATES)
    makers = NAMED[known := known_name(name or outcome.pick("A model", **_USUAL))]
    if outcome.kind not in makers:
        if [*makers] == ["survival"]:
            raise FoldwiseError(
                f"The {name} model is for the time to an event; name the column of each row's time "
                f"with {keyword('followup')}, or use another model."
            )
        raise _unsuited(f"the {name} model", problem)
    # AUC or accuracy would as soon pick a penalty that flattens every probability.
    of_risks = "concordance" if outcome.horizon is None else "brier"
    metric = outcome.pick("A model", numbers=None, classes="log_loss", survival=of_risks)
    recipe = load(makers[outcome.kind])(
        Facts(problem, problem.asked if known in WITH_TERMS else Terms())
    )
    outcome.check_models([recipe.estimator[-1]])
    return recipe._replace(metric=metric)


def tuned(recipe: Recipe, **keywords: Any) -> Any:
    """Return the estimator that sets its own knob."""
    if recipe.knob is None:
        return recipe.estimator
    return Tuned(recipe.estimator, recipe.grid, metric=recipe.metric, race=recipe.races, **keywords)


def _unsuited(model: str, problem: Problem) -> FoldwiseError:
    name, outcome = problem.roles.target, problem.outcome
    is_settled = problem.event is not None or name in problem.roles.categorical
    is_open = not is_settled and problem.table.kind(name) == "number"
    as_amounts = ", or ask for --metric mse to predict them as amounts" if is_open else ""
    holds, instead = outcome.pick(
        "A model",
        numbers=("numbers", "linear"),
        classes=("classes", f"logistic or lasso{as_amounts}"),
        survival=("the status of a follow-up", "cox, lasso or forest"),
    )
    return FoldwiseError(
        f"{name!r} holds {holds}, which {model} can't predict; use a model such as {instead}."
    )


def recipe_and_predictors(model: Any, problem: Problem) -> tuple[Recipe, Any]:
    """Return the model with its grid, and the predictors in the form that it takes.

    An estimator gets imputed and encoded columns, unless it picks columns for itself.
    """
    if problem.roles.exposure is not None and model is not None:
        name = known_name(model) if isinstance(model, str) else type(model).__name__
        if name != OF_RATES:
            raise FoldwiseError(
                f"The model {name} can't use an exposure; use {OF_RATES}, or drop "
                f"{keyword('exposure')}."
            )
    if model is None or isinstance(model, str):
        return recipe_for(model, problem), problem.inputs
    problem.outcome.check_models(models_of(model))
    if problem.roles.followup is None and kind_for(models_of(model)).kind != problem.outcome.kind:
        raise _unsuited(type(model).__name__, problem)
    from sklearn.compose import ColumnTransformer

    if any(isinstance(part, ColumnTransformer) for part in model.get_params().values()):
        return Recipe(model), problem.frame
    return Recipe(Pipeline([*encoding(problem), ("model", model)])), problem.inputs


def by_name(models: Mapping[str, Any] | Iterable[Any]) -> dict[str, Any]:
    """Check names and estimators, and give each a name if it has none."""
    pairs = models.items() if isinstance(models, Mapping) else [(None, each) for each in models]
    named: dict[str, Any] = {}
    for name, model in pairs:
        if isinstance(model, str):
            model = known_name(model)
        elif isinstance(model, type) or not (
            hasattr(model, "fit") and hasattr(model, "get_params")
        ):
            raise FoldwiseError(
                f"{model!r} is not a model; give a name such as 'ridge', or an estimator "
                "such as Ridge()."
            )
        name = str(name or (model if isinstance(model, str) else type(model).__name__))
        if named.setdefault(name, model) is not model:
            raise FoldwiseError(f"Two models are called {name!r}; give a dict that names each.")
    return named
