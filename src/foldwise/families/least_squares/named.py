"""Least squares and ridge by name."""

import numpy as np
from sklearn.linear_model import LinearRegression, Ridge

from foldwise.families.recipe import Facts, Recipe, rounded


def least_squares() -> LinearRegression:
    """The default tolerance drops weak directions; this one drops only redundant ones."""
    return LinearRegression(tol=1e-11)


def linear(facts: Facts) -> Recipe:
    return facts.linear(least_squares())


def ridge(facts: Facts) -> Recipe:
    top = round(np.log10(len(facts.problem.y) * facts.width * facts.weight_scale)) + 1
    model = Ridge(tol=1e-10) if facts.is_sparse else Ridge()  # the sparse solver iterates
    return facts.linear(model, "alpha", rounded(np.logspace(top - 7, top, 29)))
