"""Regression on principal components by name."""

from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from foldwise.families.linear.named import last_step
from foldwise.families.recipe import Facts, Recipe
from foldwise.families.training_sets import sure_rows, sure_width


def pcr(facts: Facts) -> Recipe:
    steps = [("scale", StandardScaler()), ("reduce", PCA(svd_solver="full")), last_step(facts)]
    most = min(sure_rows(facts), sure_width(facts))
    sizes = sorted({min(size, most) for size in facts.sizes()})
    return facts.recipe(steps, "reduce__n_components", sizes)
