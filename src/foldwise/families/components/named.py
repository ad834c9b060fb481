"""Regression on principal components by name."""

from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from foldwise.families.linear.named import last_step
from foldwise.families.recipe import Facts, Recipe


def pcr(facts: Facts) -> Recipe:
    steps = [("scale", StandardScaler()), ("reduce", PCA(svd_solver="full")), last_step(facts)]
    return facts.recipe(steps, "reduce__n_components", facts.sizes())
