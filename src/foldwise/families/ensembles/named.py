"""Forests and boosting by name."""

from sklearn.base import clone
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.pipeline import Pipeline

from foldwise.families.recipe import Facts, Recipe, imputing
from foldwise.models.coarsener import Coarsener
from foldwise.models.terms import TableTerms

SIZES = [5, 10, 20, 30, 50, 75, 100]
LEAVES = [6, 31]
MOST_TREES = 500
MOST_LABELS = 254  # of a category, besides its gap; one with more goes in as its labels' numbers
ROWS_FOR_LEAVES = 200  # below which leaves of 20 rows leave hardly a split to make


def forest(facts: Facts) -> Recipe:
    model = facts.problem.outcome.pick(
        "A forest",
        numbers=RandomForestRegressor(min_samples_leaf=3),
        classes=RandomForestClassifier(min_samples_leaf=3),
        survival=RandomForestClassifier(min_samples_leaf=10),  # risks need larger leaves than votes
    )
    return facts.recipe([("model", model)], "model__n_estimators", SIZES)._replace(races=True)


def boosting(facts: Facts) -> Recipe:
    """Stop early, and tune the size of the trees. A curve shows the number of trees instead."""
    problem = facts.problem
    model = problem.outcome.pick(
        "Boosting",
        numbers=HistGradientBoostingRegressor,
        classes=HistGradientBoostingClassifier,
        survival=HistGradientBoostingClassifier,
    )(
        max_iter=MOST_TREES,
        early_stopping=True,
        min_samples_leaf=max(2, min(len(problem.y), ROWS_FOR_LEAVES) // 10),
    )
    counts = zip(problem.categorical, map(len, problem.levels.values()), strict=True)
    model.categorical_features = [column for column, n in counts if n <= MOST_LABELS] or None
    by_median = [("terms", TableTerms(problem.categorical))] if problem.roles.impute else []
    is_weighted = problem.roles.weight or problem.roles.followup
    coarsening = [("coarsen", Coarsener())] if is_weighted else []
    steps = Pipeline([*(imputing(problem) or by_median), *coarsening, ("model", model)])
    endless = clone(steps).set_params(model__early_stopping=False, model__max_leaf_nodes=LEAVES[0])
    traced = Recipe(endless, "model__max_iter", [*SIZES, 150, 200])
    return Recipe(steps, "model__max_leaf_nodes", LEAVES, races=True, traced=traced)
