"""Leave-one-out for logistic regression: many rows at a time, started from the fit to all rows."""

from collections.abc import Callable

import numpy as np

from foldwise.data import Predictions
from foldwise.engine.sample import Sample
from foldwise.families.linear.problem import MOST_CELLS
from foldwise.families.logistic.fit import predictions_from
from foldwise.families.logistic.problem import LogisticProblem

MOST_AT_ONCE = 64


def left_out_formula(
    problem: LogisticProblem, strengths: np.ndarray, whole: np.ndarray, ranks: np.ndarray
) -> Callable[[Sample], Predictions]:
    """Predict each row from the others, given the fits to all of them, `whole` (c, d).

    `ranks` says which of `strengths` each candidate has. A row without a clear answer gets NaN.
    """
    loss, data = problem.loss, problem.sample.data
    scores = np.full((*problem.class_coefficients(whole).shape[:2], data.n), np.nan)
    # Leaving out the last row of a class makes another problem.
    counted = problem.weights[0] > 0
    rows = np.flatnonzero(np.bincount(loss.y, counted)[loss.y] > counted)
    at_once = int(np.clip(MOST_CELLS // max(loss.n, whole.size), 1, MOST_AT_ONCE))
    for first in range(0, len(rows), at_once):
        some = rows[first : first + at_once]
        problem.weigh(1.0 * (some[:, None] != np.arange(loss.n)))
        optima = problem.class_coefficients(problem.solve(strengths, whole).coefficients)
        held_out = loss.design[some].toarray() if loss.is_sparse else loss.design[some]
        scores[:, :, problem.sample.rows[some]] = np.einsum("sckq,sq->cks", optima, held_out)

    def formula(tile: Sample) -> Predictions:
        theirs = scores[:, :, tile.rows][ranks]
        is_unclear = np.isnan(theirs).any(axis=(0, 1))
        predicted = predictions_from(
            theirs, problem.classes, data.n_classes, ("label", "probability")
        )
        predicted["probability"][:, is_unclear] = np.nan
        return predicted

    return formula
