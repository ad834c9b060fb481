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
    model = facts.problem.outcome.pick(
        "A forest",
        numbers=RandomForestRegressor(min_samples_leaf=3),
        classes=RandomForestClassifier(min_samples_leaf=3),
        survival=RandomForestClassifier(min_samples_leaf=10),  # risks need larger leaves than votes
    )
    return facts.recipe([("model", model)], "model__n_estimators", SIZES)


def boosting(facts: Facts) -> Recipe:
    model = facts.problem.outcome.pick(
        "Boosting",
        numbers=GradientBoostingRegressor(),
        classes=GradientBoostingClassifier(),
        survival=GradientBoostingClassifier(max_depth=2, min_samples_leaf=10),
    )
    return facts.recipe([("model", model)], "model__n_estimators", [*SIZES, 150, 200])
