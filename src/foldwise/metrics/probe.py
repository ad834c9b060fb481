"""Finds out by trying whether a user's function ranks rows, since no name can tell."""

import warnings
from collections.abc import Callable

import numpy as np

from foldwise.data import Data, Predictions
from foldwise.metrics.held_out import Truth

ROWS = 200


def ranks_rows(
    score: Callable[[Truth, Predictions, np.ndarray], np.ndarray], needs: str, data: Data
) -> bool:
    """Say whether a score ignores a change of all predictions alike, but not of only some."""
    outcome, rng = data.outcome, np.random.default_rng(0)
    rows, codes = rng.integers(data.n, size=ROWS), outcome.class_codes(data.y)
    if codes is not None:
        rows = np.r_[rows, np.unique(codes, return_index=True)[1].repeat(10)]
    # Predictions that are weakly right, and the same drawn halfway to a constant.
    right = 1.0 * outcome.statistics(data.y[rows])
    shares = rng.dirichlet([1, 2, 2, 2], len(rows)).T[..., None]
    means = (shares * [right, *(rng.permutation(right) for _ in range(3))]).sum(axis=0)
    drawn_in = (means + (1 / outcome.width if codes is not None else right.max())) / 2
    partly = np.where(rng.random((len(rows), 1)) < 0.5, means, drawn_in)
    given = outcome.from_means(np.array([means, drawn_in, partly]))
    predicted = Predictions({needs: given[outcome.either.get(needs, [needs])[0]]})
    try:
        with warnings.catch_warnings(action="ignore"):
            truth = Truth(data.y[rows], np.ones(len(rows)), data)
            plain, whole, part = score(truth, predicted, np.zeros(len(rows), int))
    except Exception:  # the study's own call will report it
        return False
    return bool(abs(whole - plain) < 1e-9 * abs(plain) < abs(part - plain))
