"""Partial least squares by name."""

from sklearn.cross_decomposition import PLSRegression

from foldwise.families.recipe import Facts, Recipe


def pls(facts: Facts) -> Recipe:
    return facts.recipe([("model", PLSRegression(1))], "model__n_components", facts.sizes())
