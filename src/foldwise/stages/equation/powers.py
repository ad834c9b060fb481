"""Multiplies orthogonal polynomials out into plain powers."""

import numpy as np

from foldwise.linalg.arnoldi import PolynomialBasis
from foldwise.stages.equation.form import NoEquation

MOST_CANCELLED = 1e6  # the sum of the powers' sizes over the score's, which leaves ten digits


def monomials_of(
    basis: PolynomialBasis, weights: np.ndarray, reaches: np.ndarray, size: float
) -> tuple[list[tuple[int, ...]], np.ndarray]:
    """Turn `weights` on the basis into weights on products of the centred columns.

    The constant is left out. The columns go up to `reaches` from their centres, and `size` is
    that of a typical score.
    """
    powers: list[tuple[int, ...]] = [()]
    for column, parent in basis.recipe.tolist():
        powers.append((*powers[parent], column))
    place = {each: position for position, each in enumerate(powers)}
    lower = [each for each in powers if len(each) < len(powers[-1])]
    raised = [[place[tuple(sorted((*each, j)))] for each in lower] for j in range(len(reaches))]
    rows = np.eye(len(powers))  # each polynomial's weight on each power
    for term, (column, parent) in enumerate(basis.recipe.tolist()):
        new = np.zeros(len(powers))
        if parent:
            new += rows[column + 1, 0] * rows[parent]
            for j, places in enumerate(raised):
                new[places] += rows[column + 1, j + 1] * rows[parent, : len(lower)]
        else:
            new[column + 1] = 1 / basis.scale[column]
        earlier = basis.overlap[term, : term + 1] @ rows[: term + 1]
        rows[term + 1] = (new - earlier) / basis.norms[term]
    plain = weights @ rows[1:, 1:]
    sizes = np.abs(plain) @ [reaches[list(each)].prod() for each in powers[1:]]
    if sizes.max() > MOST_CANCELLED * max(size, float(np.linalg.norm(weights))):
        raise NoEquation("its powers would cancel each other's digits if they were written out")
    return powers[1:], plain
