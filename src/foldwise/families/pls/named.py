"""Partial least squares by name."""

import numpy as np
from sklearn.cross_decomposition import PLSRegression
from sklearn.preprocessing import StandardScaler

from foldwise.families.recipe import Facts, Recipe, counts

FEWEST_ROWS = 5  # a column that sets fewer apart may be constant in a training set


def pls(facts: Facts) -> Recipe:
    """Keep within the rank of every training set, past which the estimator fits its rounding."""
    X = facts.encoded
    is_common = (np.median(X, axis=0) != X).sum(axis=0) >= FEWEST_ROWS
    rank = np.linalg.matrix_rank(StandardScaler().fit_transform(X) * is_common)
    # Without its rare labels' rows, a category's other columns add up to one.
    rank -= min(len(facts.problem.categorical), (~is_common).sum())
    sizes = counts(min(int(rank), facts.rows), 40)
    return facts.recipe([("model", PLSRegression(1))], "model__n_components", sizes)
