"""Chooses columns for least squares, from any matrix with the cross-products of centred [X, y].

Ties go to the earliest columns, so that rounding decides nothing.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, lapack

from foldwise.common.errors import FoldwiseError
from foldwise.linalg.moments import Root, Summary

# Lengths of residuals, where every column and y have length one.
REDUNDANT = 1e-7  # of a column that adds nothing to some others
TIE = 1e-11  # between two equally good fits
EXACT = 1e-10  # of a fit that no further column can improve

MOST_COLUMNS = 40
MOST_WORK = 3 * 10**9  # in squared widths of the nodes visited


class Selected(NamedTuple):
    """Least-squares fits, one for each size."""

    columns: list[np.ndarray]  # fewer than the size where no other column adds anything
    slopes: np.ndarray  # (c, p)
    inflation: np.ndarray  # (c,): by how much collinearity magnifies rounding


Method = Callable[[np.ndarray, Sequence[int]], Selected]


class ShortRoot(Root):
    """`spread` is a root of the cross-products with no more rows than the data, however wide."""

    @staticmethod
    def _spread_of(centred: np.ndarray) -> np.ndarray:
        return centred if len(centred) <= centred.shape[1] else Root._spread_of(centred)


def select(method: Method, rows: Summary, n: int, sizes: Sequence[int]) -> Selected:
    """Apply `method` to `n` rows whose `spread` is a root, whatever the units of their columns."""
    root = rows.spread
    lengths = np.sqrt(np.einsum("mq,mq->q", root, root))
    rounding = (n + 4) * np.finfo(np.float64).eps * np.abs(rows.mean) * np.sqrt(rows.mass)
    scale = np.where(lengths > rounding, lengths, np.inf)
    found = method(root / scale, sizes)
    return found._replace(slopes=found.slopes * (lengths[-1] / scale[:-1]))


def forward(root: np.ndarray, sizes: Sequence[int]) -> Selected:
    """Add the column that lowers the error most, one at a time."""
    return _nested(root, _forward_order(root, max(sizes)), sizes)


def backward(root: np.ndarray, sizes: Sequence[int]) -> Selected:
    """Drop the column that raises the error least, one at a time."""
    columns = _first_basis(root)
    upper = _triangle(root, columns)
    if abs(upper[-1, -1]) <= EXACT:  # any columns would fit exactly, so the first have no claim
        columns = np.sort(_forward_order(root, len(columns)))
        upper = _triangle(root, columns)
    # Row j of the inverse is the direction that only column j reaches.
    duals, y, error = np.asfortranarray(_inverse(upper).T), upper[:-1, -1], upper[-1, -1] ** 2
    left, dropped = np.ones(len(columns), bool), []
    for _ in range(len(columns) - min(sizes)):
        squares, along = np.einsum("mq,mq->q", duals, duals), y @ duals
        residuals = np.where(left, np.sqrt(error + along**2 / np.where(left, squares, 1)), np.inf)
        worst = np.flatnonzero(residuals <= residuals.min() + TIE)[-1]
        duals = _without(duals, duals[:, worst] / np.sqrt(squares[worst]))
        left[worst], error = False, residuals[worst] ** 2
        dropped.append(worst)
    return _nested(root, np.concatenate([columns[left], columns[dropped[::-1]]]), sizes)


def exhaustive(root: np.ndarray, sizes: Sequence[int]) -> Selected:
    """Find the subset of each size with the least error."""
    from foldwise.linalg.best_subsets import search

    columns = _distinct(root)
    width, most = len(columns) + 1, min(max(sizes), len(columns))
    roots, bits = np.zeros((width, width, width)), np.zeros((width, width), np.int64)
    roots[0], bits[0, :-1] = _triangle(root, columns), 1 << np.arange(len(columns))[::-1]
    best, chosen = np.full(most + 1, np.inf), np.zeros(most + 1, np.int64)
    best[0] = np.linalg.norm(root[:, -1])
    if not search(roots, bits.copy(), best, chosen, np.array([REDUNDANT, TIE, EXACT]), MOST_WORK):
        raise FoldwiseError(
            f"Too many subsets of these {root.shape[1] - 1} columns fit about "
            "equally well for BestSubset to search them all; use a smaller size, or Stepwise."
        )
    exact = np.flatnonzero(best <= EXACT)
    useful = exact[0] if len(exact) else np.isfinite(best).sum() - 1
    subsets = [columns[chosen[min(size, useful)] & bits[0, :-1] > 0] for size in sizes]
    _, slopes, inflation = zip(*(_nested(root, *chain) for chain in _chains(subsets)), strict=True)
    return Selected(subsets, np.concatenate(slopes), np.concatenate(inflation))


def _chains(subsets: Sequence[np.ndarray]) -> list[tuple[np.ndarray, list[int]]]:
    """Join runs of subsets that each extend the last, as an order of columns and its sizes."""
    chains: list[tuple[list[int], list[int]]] = []
    for subset in (each.tolist() for each in subsets):
        if not (chains and set(chains[-1][0]) <= set(subset)):
            chains.append(([], []))
        order, sizes = chains[-1]
        order += [column for column in subset if column not in order]
        sizes.append(len(order))
    return [(np.array(order, np.intp), sizes) for order, sizes in chains]


def check_searchable(columns: int) -> None:
    """Refuse an exhaustive search of too many columns."""
    if columns > MOST_COLUMNS:
        raise FoldwiseError(
            f"BestSubset searches at most {MOST_COLUMNS} columns and X has {columns:,}; "
            "use Stepwise, or fewer columns."
        )


def _without(matrix: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """Project a unit vector out of the columns of a Fortran-ordered matrix, in place."""
    return blas.dger(-1.0, direction, direction @ matrix, a=matrix, overwrite_a=True)


def _forward_order(root: np.ndarray, most: int) -> np.ndarray:
    rest, order = np.array(root, order="F"), list[int]()
    while len(order) < most:
        squares = np.einsum("mq,mq->q", rest, rest)
        usable = np.flatnonzero(squares[:-1] > REDUNDANT**2)
        if squares[-1] <= EXACT**2 or not len(usable):
            break
        y = rest[:, -1]
        slopes = (y @ rest)[usable] / squares[usable]
        gains = slopes**2 * squares[usable]
        # Subtracting a gain from the error would lose the digits of a nearly exact fit.
        close = gains >= gains.max() - 4 * TIE * np.sqrt(squares[-1])
        best = usable[close]
        if len(best) > 1:
            residuals = np.linalg.norm(y[:, None] - rest[:, best] * slopes[close], axis=0)
            best = best[residuals <= residuals.min() + TIE]
        order.append(best[0])
        rest = _without(rest, rest[:, best[0]] / np.sqrt(squares[best[0]]))
    return np.array(order, int)


def _first_basis(root: np.ndarray) -> np.ndarray:
    """List the columns that add something to those before them."""
    rest, basis = np.array(root[:, :-1], order="F"), []
    for column in range(rest.shape[1]):
        if (length := np.linalg.norm(rest[:, column])) > REDUNDANT:
            _without(rest[:, column:], rest[:, column] / length)
            basis.append(column)
    return np.array(basis, int)


def _distinct(root: np.ndarray) -> np.ndarray:
    """List the columns that vary and are no multiple of an earlier one, which would win the tie."""
    cosines = root[:, :-1].T @ root[:, :-1]
    keep = cosines.diagonal() > 0
    for first, second in np.argwhere(np.triu(np.abs(cosines) > 1 - 1e-9, 1)):
        apart = root[:, second] - np.sign(cosines[first, second]) * root[:, first]
        keep[second] &= np.linalg.norm(apart) > REDUNDANT
    return np.flatnonzero(keep)


def _triangle(root: np.ndarray, columns: Iterable[int]) -> np.ndarray:
    """Return the square triangular root of some columns and y."""
    factored = lapack.dgeqrf(root[:, [*columns, -1]], lwork=32 * root.shape[1])[0]
    upper = np.zeros((factored.shape[1],) * 2)
    upper[: len(factored)] = np.triu(factored[: len(upper)])
    return upper


def _inverse(upper: np.ndarray) -> np.ndarray:
    return lapack.dtrtri(upper[:-1, :-1])[0] if len(upper) > 1 else np.zeros((0, 0))


def _nested(root: np.ndarray, order: np.ndarray, sizes: Sequence[int]) -> Selected:
    """Fit the first `size` columns of `order`, for each size."""
    upper, counts = _triangle(root, order), np.minimum(sizes, len(order))
    inverse, used = _inverse(upper), np.arange(len(order)) < counts[:, None]
    slopes = np.zeros((len(counts), root.shape[1] - 1))
    slopes[:, order] = (used * upper[:-1, -1]) @ inverse.T
    inflation = np.sqrt(used @ np.einsum("mq,mq->q", inverse, inverse))
    return Selected([order[:count] for count in counts], slopes, inflation)
