"""Forests and boosting by name."""

from sklearn.ensemble import (
    GradientBoostingClassifier,
    GradientBoostingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)

from foldwise.families.recipe import Facts, Recipe

SIZES = [5, 10, 20, 30, 50, 75, 100]


def forest(facts: Facts) -> Recipe:
    kinds = {"numbers": RandomForestRegressor, "classes": RandomForestClassifier}
    model = facts.problem.outcome.pick("A forest", **kinds)(min_samples_leaf=3)
    return facts.recipe([("model", model)], "model__n_estimators", SIZES)


def boosting(facts: Facts) -> Recipe:
    kinds = {"numbers": GradientBoostingRegressor, "classes": GradientBoostingClassifier}
    model = facts.problem.outcome.pick("Boosting", **kinds)()
    return facts.recipe([("model", model)], "model__n_estimators", [*SIZES, 150, 200])
