"""Poisson and gamma regression by name."""

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.linear_model import GammaRegressor, PoissonRegressor
from sklearn.pipeline import Pipeline

from foldwise.common.errors import FoldwiseError
from foldwise.families.linear.doubts import THOROUGH
from foldwise.families.recipe import Facts, Recipe, Steps, encoding, rounded
from foldwise.metrics.amounts import NEGATIVE, NOT_POSITIVE, Outside
from foldwise.models.rates import PoissonRates
from foldwise.tables.findings import quoted, rows_named

PENALTIES = np.logspace(-5, 2, 15)  # as shares of the curvature of a scaled column


def poisson(facts: Facts) -> Recipe:
    problem = facts.problem
    _refuse(facts, NEGATIVE, "poisson is for counts", "linear")
    if problem.roles.exposure is None:
        alphas = rounded(PENALTIES * problem.y.mean())
        return facts.linear(PoissonRegressor(**THOROUGH), "alpha", alphas)
    steps: Steps = [("model", PoissonRates())]
    if leading := encoding(problem, facts.terms):
        parts = [("exposure", "passthrough", [0]), ("rest", Pipeline(leading), slice(1, None))]
        steps.insert(0, ("encode", ColumnTransformer(parts)))
    return Recipe(Pipeline(steps), "model__alpha", rounded(PENALTIES))


def gamma(facts: Facts) -> Recipe:
    instead = "linear" if facts.problem.y.min() < 0 else "poisson, which takes zeros"
    _refuse(facts, NOT_POSITIVE, "gamma is for amounts above 0", instead)
    return facts.linear(GammaRegressor(**THOROUGH), "alpha", rounded(PENALTIES))


def _refuse(facts: Facts, outside: Outside, purpose: str, instead: str) -> None:
    problem = facts.problem
    if (is_bad := outside.holds(problem.y)).any():
        raise FoldwiseError(
            f"{quoted(problem.roles.target)} is {outside.words} in "
            f"{rows_named(problem.rows.index[is_bad])}, but {purpose}; correct that, name a code "
            f"for missing values with --na, or use a model such as {instead}."
        )
