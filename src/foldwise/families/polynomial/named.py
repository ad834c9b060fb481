"""Polynomials by name."""

from sklearn.compose import ColumnTransformer

from foldwise.common.errors import FoldwiseError
from foldwise.families.linear.named import last_step
from foldwise.families.recipe import Facts, Recipe
from foldwise.linalg.arnoldi import count_terms
from foldwise.models.polynomial import OrthogonalPolynomial


def polynomial(facts: Facts) -> Recipe:
    numeric = facts.problem.X.shape[1] - len(facts.problem.categorical)
    if not numeric:
        raise FoldwiseError("A polynomial needs a numeric predictor; use the linear model instead.")
    most = min(len(facts.problem.y) // 2, 500)
    degrees = [d for d in range(1, 11) if d <= 2 or count_terms(numeric, d) <= most]
    model = last_step(facts)
    if not facts.problem.categorical:
        return facts.recipe([("expand", OrthogonalPolynomial()), model], "expand__degree", degrees)
    powers = [("powers", OrthogonalPolynomial(), slice(0, numeric))]
    expand = ColumnTransformer(powers, remainder="passthrough")
    return facts.recipe([("expand", expand), model], "expand__powers__degree", degrees)
