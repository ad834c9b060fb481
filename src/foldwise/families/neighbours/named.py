"""Nearest neighbours by name."""

import numpy as np
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from foldwise.families.recipe import Facts, Recipe, counts
from foldwise.families.training_sets import sure_rows


def knn(facts: Facts) -> Recipe:
    kind = facts.problem.outcome.pick(
        "knn", numbers=KNeighborsRegressor, classes=KNeighborsClassifier
    )
    most = min(sure_rows(facts), int(np.clip(3 * len(facts.problem.y) ** 0.5, 100, 500)))
    return facts.scaled(kind(), "n_neighbors", counts(most))
