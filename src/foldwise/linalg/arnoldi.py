"""Polynomials that are orthonormal on given points, by Arnoldi's recurrence."""

from dataclasses import dataclass
from itertools import combinations_with_replacement
from math import comb

import numpy as np

from foldwise.common.errors import FoldwiseError

MOST_TERMS = 5_000
DEPENDENT = 1e-10  # a term is dropped when less than this share of it is new


def count_terms(columns: int, degree: int) -> int:
    """Count the monomials of degrees 1 to `degree`."""
    return comb(columns + degree, degree) - 1


@dataclass(frozen=True, eq=False)
class PolynomialBasis:
    """Each term is a column times an earlier term, less its part along all the earlier terms.

    Terms come in order of degree, so a lower degree's basis is the first columns of a higher's.
    """

    centre: np.ndarray
    scale: np.ndarray
    recipe: np.ndarray  # (terms, 2): the column, and the earlier term (0 is the constant)
    overlap: np.ndarray  # (terms, terms)
    norms: np.ndarray  # infinite for a term that adds nothing on these points

    @classmethod
    def fit(cls, X: np.ndarray, degree: int) -> "PolynomialBasis":
        """Orthonormalise on the rows of X."""
        n, columns = X.shape
        if (terms := count_terms(columns, degree)) > MOST_TERMS:
            raise FoldwiseError(
                f"Degree {degree} in {columns} columns makes {terms:,} terms, past the limit of "
                f"{MOST_TERMS:,}; lower the degree or use fewer columns."
            )
        centre, spread = X.mean(axis=0), X.std(axis=0)
        scale = np.where(X.max(axis=0) > X.min(axis=0), spread, np.inf)
        points = ((X - centre) / scale).T
        recipe = _recipe(columns, degree)
        values, overlap = np.ones((terms + 1, n)), np.zeros((terms, terms))
        norms = np.empty(terms)
        for term, (column, parent) in enumerate(recipe.tolist()):
            new, earlier = _product(points, values, column, parent), values[: term + 1]
            before = new @ new
            for _ in range(2):  # the second pass removes what rounding left of the first
                along = earlier @ new / n
                new -= along @ earlier
                overlap[term, : term + 1] += along
            after = new @ new
            norms[term] = (after / n) ** 0.5 if after > DEPENDENT**2 * before else np.inf
            values[term + 1] = new / norms[term]
        return cls(centre, scale, recipe, overlap, norms)

    def at(self, X: np.ndarray) -> np.ndarray:
        """Evaluate every term at the rows of X: (m, terms)."""
        points = ((X - self.centre) / self.scale).T
        values = np.ones((len(self.recipe) + 1, len(X)))
        for term, (column, parent) in enumerate(self.recipe.tolist()):
            earlier = self.overlap[term, : term + 1] @ values[: term + 1]
            values[term + 1] = (_product(points, values, column, parent) - earlier) / self.norms[
                term
            ]
        return values[1:].T


def _product(points: np.ndarray, values: np.ndarray, column: int, parent: int) -> np.ndarray:
    # Higher terms are built from the orthonormal first ones, so collinear columns do no harm.
    return values[column + 1] * values[parent] if parent else points[column].copy()


def _recipe(columns: int, degree: int) -> np.ndarray:
    position: dict[tuple[int, ...], int] = {(): 0}
    steps = []
    for power in range(1, degree + 1):
        for monomial in combinations_with_replacement(range(columns), power):
            steps.append((monomial[-1], position[monomial[:-1]]))
            position[monomial] = len(steps)
    return np.array(steps).reshape(-1, 2)
