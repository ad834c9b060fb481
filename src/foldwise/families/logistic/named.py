"""Logistic regression by name."""

import numpy as np

from foldwise.families.linear.doubts import THOROUGH
from foldwise.families.recipe import Facts, Recipe, rounded
from foldwise.models.logistic import LogisticRegression


def logistic() -> LogisticRegression:
    """Ask for the optimum itself, so that no trial fit need check that the solver gets there."""
    return LogisticRegression(**THOROUGH)


def ridge(facts: Facts) -> Recipe:
    return facts.linear(logistic(), "C", rounded(np.geomspace(1e-4, 100, 13) / facts.weight_scale))


def lasso(facts: Facts, share: float = 1.0) -> Recipe:
    n, largest = len(facts.problem.y), facts.emptying_penalty() / share
    shares = np.geomspace(1, 1e-3 if n > 10 * facts.width else 1e-2, 20)
    model = LogisticRegression(l1_ratio=share, solver="saga", **THOROUGH)
    return facts.scaled(model, "C", rounded(1 / (n * facts.weight_scale * largest * shares)))


def elastic_net(facts: Facts) -> Recipe:
    return lasso(facts, 0.5)
