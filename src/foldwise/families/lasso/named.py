"""The lasso and the elastic net by name."""

from typing import Any

import numpy as np
from sklearn.linear_model import ElasticNet, Lasso

from foldwise.families.recipe import Facts, Recipe, rounded


def lasso(facts: Facts) -> Recipe:
    return _along_the_path(facts, Lasso(max_iter=100_000))


def elastic_net(facts: Facts) -> Recipe:
    return _along_the_path(facts, ElasticNet(max_iter=100_000))


def _along_the_path(facts: Facts, model: Any) -> Recipe:
    shares = np.geomspace(1, 1e-3 if len(facts.problem.y) > facts.width else 1e-2, 30)
    return facts.scaled(model, "alpha", rounded(facts.emptying_penalty() / model.l1_ratio * shares))
