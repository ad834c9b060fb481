"""Least-squares and ridge solutions that say whether their digits can be trusted."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack

from foldwise.common.threads import WORTH_THREADS, spread

# Rounding grows with the condition number; below this, nine digits of a solution survive.
CONDITION_LIMIT = 1e7
FEW_PENALTIES = 4  # up to here, a Cholesky factor for each beats one eigendecomposition


class Spectrum(NamedTuple):
    """A Gram matrix as `vectors @ diag(values) @ vectors.T`, and the response in that basis.

    A stack of Gram matrices gives a stack of results.
    """

    values: np.ndarray  # (r,)
    vectors: np.ndarray  # (p, r)
    response: np.ndarray  # (r,)

    @classmethod
    def of_gram(cls, gram: np.ndarray, cross: np.ndarray) -> "Spectrum":
        """Decompose quickly, with errors in proportion to the largest eigenvalue."""
        values, vectors = np.linalg.eigh(gram)
        return cls(np.maximum(values, 0), vectors, (cross[..., None, :] @ vectors)[..., 0, :])

    @classmethod
    def of_root(cls, root: np.ndarray) -> "Spectrum":
        """Decompose the root of [X, y] by Jacobi's method, which columns' scales don't harm."""
        singular, _, vectors, work, _, failed = lapack.dgejsv(root[:, :-1], joba=0, jobr=0, jobp=0)
        if failed:
            raise np.linalg.LinAlgError("The singular values did not converge.")
        cross = root[:, -1] @ root[:, :-1]
        return cls((singular * (work[0] / work[1])) ** 2, vectors, cross @ vectors)

    def trusts(self, penalties: np.ndarray) -> np.ndarray:
        """Say for which penalties the result of `of_gram` is accurate."""
        return self.values[..., -1:] + penalties < CONDITION_LIMIT * (
            self.values[..., :1] + penalties
        )

    def inverse(self, penalties: np.ndarray) -> np.ndarray:
        """Return the eigenvalues of the inverse for each penalty: (c, r)."""
        return 1 / (self.values[..., None, :] + penalties[:, None])

    def solve(self, penalties: np.ndarray) -> np.ndarray:
        """Return the coefficients for each penalty: (c, p)."""
        return (self.inverse(penalties) * self.response[..., None, :]) @ self.vectors.mT


def inner_products(rows: np.ndarray) -> np.ndarray:
    """Return `rows @ rows.T`, in blocks that threads can share."""
    n, work = len(rows), len(rows) * rows.size
    if work < 10 * WORTH_THREADS:
        return rows @ rows.T
    products, size = np.empty((n, n)), -(-n // max(2, n // 500))
    cuts = [slice(first, first + size) for first in range(0, n, size)]

    def fill(block: tuple[slice, slice]) -> None:
        products[block] = found = rows[block[0]] @ rows[block[1]].T
        products[block[::-1]] = found.T

    # Those on the diagonal cost half as much, so they come last.
    spread(fill, [*combinations(cuts, 2), *zip(cuts, cuts, strict=True)], work)
    return products


def cholesky_solve(matrix: np.ndarray, right: np.ndarray, rescale: bool) -> np.ndarray | None:
    """Solve a positive definite system, or return None if it is too ill-conditioned.

    The method doesn't mind the columns' scales, and with `rescale` the judgement doesn't either.
    """
    diagonal = matrix.diagonal()
    if not diagonal.min() > 0:
        return None
    if rescale:
        scale = np.sqrt(diagonal)
        solution = cholesky_solve(matrix / scale / scale[:, None], right / scale, rescale=False)
        return None if solution is None else solution / scale
    try:
        upper = np.linalg.cholesky(matrix).T
    except np.linalg.LinAlgError:
        return None
    reciprocal = lapack.dpocon(upper, np.abs(matrix).sum(axis=0).max())[0]
    return lapack.dpotrs(upper, right)[0] if reciprocal * CONDITION_LIMIT > 1 else None


def ridge_solve(
    gram: np.ndarray,
    cross: np.ndarray,
    penalties: np.ndarray,
    rescale: bool = True,
    spectrum: Spectrum | None = None,
) -> np.ndarray:
    """Solve `(gram + penalty I) b = cross` for each penalty: (c, p), NaN where untrustworthy."""
    solutions = np.full((len(penalties), len(cross)), np.nan)
    pending = np.arange(len(penalties))
    if spectrum is not None or len(penalties) > FEW_PENALTIES:
        spectrum = spectrum or Spectrum.of_gram(gram, cross)
        trusted = spectrum.trusts(penalties)
        if trusted.all():
            return spectrum.solve(penalties)
        solutions[trusted], pending = spectrum.solve(penalties[trusted]), pending[~trusted]
    for index in pending[np.argsort(-penalties[pending])]:
        shifted = gram.copy()
        shifted.flat[:: len(gram) + 1] += penalties[index]
        solution = cholesky_solve(shifted, cross, rescale)
        if solution is None:
            break  # smaller penalties are worse still
        solutions[index] = solution
    return solutions


def scaled_condition_holds(gram: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """Say for which penalties `gram + penalty I` is well conditioned after scaling."""
    diagonal = gram.diagonal()
    varies = diagonal > 0
    if not varies.any():
        return penalties > 0
    scale = np.sqrt(diagonal[varies])
    values = np.linalg.eigvalsh(gram[varies][:, varies] / scale / scale[:, None])
    smallest = (max(values[0], 0) * diagonal.max() + penalties) / (diagonal.max() + penalties)
    return (values[-1] < CONDITION_LIMIT * smallest) & (varies.all() | (penalties > 0))


def truncated_solve(roots: np.ndarray, cutoff: float) -> tuple[np.ndarray, np.ndarray]:
    """Solve least squares from roots of [X, y], (..., m, p + 1), dropping weak directions.

    As in `LinearRegression`, singular values below `cutoff` times the largest are dropped.
    Returns the coefficients, NaN where rounding would decide them, and the rank.
    """
    left, singular, right = np.linalg.svd(roots[..., :-1], full_matrices=False)
    relative = singular / np.where(singular[..., :1] > 0, singular[..., :1], np.nan)
    kept = relative > cutoff
    along = np.einsum("...mr,...m->...r", left, roots[..., -1]) / np.where(kept, singular, np.inf)
    coefficients = np.einsum("...r,...rp->...p", along, right)
    on_the_edge = np.abs(relative - cutoff) < 1e-4 * cutoff + 1e-14
    doubtful = (on_the_edge | (kept & (relative < 1 / CONDITION_LIMIT))).any(axis=-1)
    coefficients[doubtful | ~kept.any(axis=-1)] = np.nan
    return coefficients, kept.sum(axis=-1)


def nested_inverse_root(gram: np.ndarray, unit: float) -> np.ndarray:
    """Invert the upper Cholesky factor of as many leading columns as stay well conditioned.

    `unit` is the sum of squares that a healthy column has.
    """
    factor, failed_at = lapack.dpotrf(gram)
    size = failed_at - 1 if failed_at else len(gram)
    if not size:
        return np.zeros((0, 0))
    inverse = lapack.dtrtri(factor[:size, :size])[0]
    largest = np.maximum(np.maximum.accumulate(gram.diagonal()[:size]), unit)
    size = int((np.cumsum((inverse**2).sum(axis=0)) * largest < CONDITION_LIMIT).sum())
    return inverse[:size, :size]
