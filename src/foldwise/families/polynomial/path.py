"""Polynomial least squares over the degree, from one nested factorisation."""

from collections.abc import Sequence

import numpy as np

from foldwise.common.errors import is_count, is_number
from foldwise.data import Predictions
from foldwise.engine.path import Fit
from foldwise.engine.paths.leading import MappedFit, Mapper
from foldwise.engine.paths.shortcut import LeftOutFit, Shortcut
from foldwise.engine.sample import Blocks, Sample
from foldwise.engine.steps import Candidate, Step
from foldwise.engine.summaries import summary
from foldwise.families.least_squares.path import LeastSquares
from foldwise.families.linear.fit import LinearFit
from foldwise.families.linear.scaling import Coordinates
from foldwise.linalg.arnoldi import MOST_TERMS, PolynomialBasis, count_terms
from foldwise.linalg.left_out import from_leverage
from foldwise.linalg.moments import Moments
from foldwise.linalg.solve import nested_inverse_root

MOST_DRIFT = 1e-10


class Polynomial(Shortcut):
    """Least squares depends only on the span of its columns, so one basis serves every fold."""

    name = "polynomial"
    covers = "`OrthogonalPolynomial`, then `LinearRegression`"
    method = (
        "Each degree's columns extend the last one's, so one factorisation serves every degree, "
        "and leave-one-out has a closed form."
    )
    pattern = "OrthogonalPolynomial (StandardScaler )?LinearRegression"
    axes = ("degree",)
    understood = {**LeastSquares.understood, "OrthogonalPolynomial": ("degree",)}  # noqa: RUF012

    def __init__(self, members: Sequence[Candidate]) -> None:
        super().__init__(members)
        self.degrees = self.values_of("degree", step=0)

    @classmethod
    def objection(cls, steps: Sequence[Step]) -> str | None:
        tol = steps[-1].get("tol")
        if not steps[-1].get("fit_intercept"):
            return "without an intercept, the polynomials' span depends on the training rows"
        if not (is_number(tol) and 1e-13 <= tol <= 1e-6):
            return f"LinearRegression has tol={tol!r}"
        return super().objection(steps)

    @classmethod
    def takes(cls, steps: Sequence[Step]) -> bool:
        return is_count(steps[0].get("degree"), 1)

    def _basis(self, blocks: Blocks) -> tuple[Mapper, np.ndarray] | None:
        """Return the map onto the basis, and how many of its columns each candidate uses."""
        columns = blocks.data.matrix.shape[1]
        terms = np.array([count_terms(columns, int(degree)) for degree in self.degrees], object)
        possible = terms <= MOST_TERMS
        if not possible.any():
            return None
        basis = PolynomialBasis.fit(blocks.everything().dense(), int(self.degrees[possible].max()))
        used = np.isfinite(basis.norms)
        if not used.any():
            return None

        def mapper(sample: Sample) -> Sample:
            def evaluate() -> Blocks:
                values = basis.at(sample.blocks.everything().dense())
                return sample.blocks.with_X(np.ascontiguousarray(values[:, used]))

            return sample.over(sample.blocks.shared(basis, evaluate))

        sizes = np.full(len(terms), MOST_TERMS + 1)
        sizes[possible] = np.cumsum(used)[terms[possible].astype(int) - 1]
        # Where rounding has bent the recurrence, each fold's own basis is bent differently.
        values = mapper(blocks.everything()).data.X
        drift = np.abs(np.tril(values.T @ values / len(values) - np.eye(used.sum()))).max(axis=1)
        sizes[sizes > (np.maximum.accumulate(drift) < MOST_DRIFT).sum()] = MOST_TERMS + 1
        return mapper, sizes

    def _factor(self, train: Sample) -> tuple[Mapper, np.ndarray, Moments, np.ndarray] | None:
        found = train.blocks.shared(self, lambda: self._basis(train.blocks))
        if found is None:
            return None
        mapper, sizes = found
        moments = summary(mapper(train), Moments, train.data.fit_weights is not None)
        inverse = nested_inverse_root(moments.spread[:-1, :-1], moments.mass)
        return (mapper, sizes, moments, inverse) if sizes.min() <= len(inverse) else None

    def solve(self, train: Sample) -> Fit | None:
        if (factored := self._factor(train)) is None:
            return None
        mapper, sizes, moments, inverse = factored
        size, trusted = len(inverse), sizes <= len(inverse)
        steps = np.cumsum(inverse * (moments.spread[-1, :size] @ inverse), axis=1)
        solutions = np.zeros((trusted.sum(), len(moments.mean) - 1))
        solutions[:, :size] = steps[:, sizes[trusted] - 1].T
        frame = Coordinates.of(train, moments, None, intercept=True)
        return MappedFit(LinearFit(self.candidates[trusted], solutions, frame), mapper, tiled=True)

    def solve_left_out(self, sample: Sample) -> Fit | None:
        if (factored := self._factor(sample)) is None:
            return None
        mapper, sizes, moments, inverse = factored
        size = len(inverse)
        if sizes.max() > size:
            return None
        response = moments.spread[-1, :size] @ inverse
        included = (np.arange(size) < sizes[:, None]) * 1.0  # (c, size)

        def formula(tile: Sample) -> Predictions:
            basis = (mapper(tile).dense() - moments.mean[:-1])[:, :size] @ inverse
            leverage = included @ (basis**2).T + 1 / moments.mass
            if (weights := tile.fit_weights) is not None:
                leverage *= weights
            fitted = moments.mean[-1] + (included * response) @ basis.T
            return Predictions(value=from_leverage(tile.y, fitted, leverage))

        return LeftOutFit(self, sample, formula)
