"""Smoothing splines by name."""

import numpy as np

from foldwise.common.errors import FoldwiseError
from foldwise.families.recipe import Facts, Recipe
from foldwise.models.spline import SmoothingSpline


def spline(facts: Facts) -> Recipe:
    if facts.problem.X.shape[1] != 1 or facts.problem.categorical:
        raise FoldwiseError("A spline takes one numeric predictor; name it with --features.")
    most = min(20, facts.rows, len(np.unique(facts.encoded)) // 2)
    return facts.recipe([("model", SmoothingSpline())], "model__df", range(2, max(most, 2) + 1))
