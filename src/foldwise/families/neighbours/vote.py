"""Predictions for every k from one list of neighbours, and which of them a tie puts in doubt."""

from itertools import pairwise

import numpy as np

from foldwise.data import Data, Predictions
from foldwise.families.neighbours.search import Nearest
from foldwise.linalg.leader import leader

CLOSE_VOTE = 1e-7  # between weighted shares, which rounding may put in either order


def vote(
    found: Nearest,
    slack: np.ndarray,
    data: Data,
    sizes: np.ndarray,
    by_distance: bool,
    labels_only: bool = False,
) -> tuple[Predictions, np.ndarray]:
    """Return the predictions, and (c, m) whether each depends on how a tie is broken.

    Squared distances within `slack` of the one before them count as tied.
    """
    rows, squares = found
    y, known, most = data.y.take(rows), rows >= 0, sizes.max()
    with np.errstate(invalid="ignore"):
        tied = squares[1:] - squares[:-1] <= slack[:-1]
    doubtful = ~known[sizes - 1]
    some = np.flatnonzero(tied[sizes - 1].any(axis=0))
    alike = (y[1:, some] == y[:-1, some]) & known[1:, some]
    mixed, inside = (each[sizes - 1] for each in _runs(tied[:, some], alike))

    weights = _weights(squares[:most]) if by_distance else np.ones((most, 1))
    if data.class_codes is None:
        totals = _running(weights * y[:most], sizes)
        predicted = Predictions(value=totals / _running(weights, sizes))
    else:
        votes = np.array(
            [_running(weights * (y[:most] == each), sizes) for each in range(data.n_classes)]
        )
        shares = votes / votes.sum(axis=0)
        winner, lead = leader(shares if by_distance else votes)
        predicted = Predictions(label=winner, probability=np.moveaxis(shares, 0, 2))
        if by_distance:
            doubtful |= lead < CLOSE_VOTE
        elif labels_only:
            mixed &= lead[:, some] <= 2 * inside
    if by_distance:  # twins take all the weight, so a tie further out changes nothing
        mixed &= (squares[0, some] > 0) | (squares[sizes - 1][:, some] == 0)
    doubtful[:, some] |= mixed
    return predicted, doubtful


def _running(terms: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Sum the first `size` rows of `terms`, which it overwrites, for each size."""
    if terms.shape[1] < 256:
        return np.cumsum(terms, axis=0)[sizes - 1]
    for previous, row in pairwise(terms):  # several times faster than cumsum on long rows
        row += previous
    return terms[sizes - 1]


def _weights(squares: np.ndarray) -> np.ndarray:
    """Return inverse distances; where a row has twins, they alone count."""
    inverse = 1 / np.sqrt(np.where(squares > 0, squares, 1))
    return np.where(squares[0] > 0, inverse, squares <= 0)


def _runs(tied: np.ndarray, alike: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For a cut after each neighbour: does it part tied, unlike targets, and after how many?"""
    place, differs = np.arange(len(tied))[:, None], tied & ~alike

    def last(marked: np.ndarray) -> np.ndarray:
        return np.maximum.accumulate(np.where(marked, place, -1), axis=0)

    start = last(~tied)
    further = (last(differs[::-1]) > last(~tied[::-1]))[::-1]
    return (last(differs) > start) | further, place - start
