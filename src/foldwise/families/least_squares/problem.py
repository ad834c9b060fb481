"""One least-squares or ridge problem, solved by the cheapest route that keeps its digits."""

from functools import cached_property

import numpy as np

from foldwise.common.notes import note
from foldwise.engine.sample import Sample
from foldwise.engine.steps import Step
from foldwise.engine.summaries import summary
from foldwise.families.linear.scaling import (
    EPSILON,
    Coordinates,
    is_constant,
    lie_far_out,
    squares,
    variances,
)
from foldwise.linalg.moments import Marginals, Moments, Root
from foldwise.linalg.solve import (
    CONDITION_LIMIT,
    Spectrum,
    inner_products,
    ridge_solve,
    truncated_solve,
)

# Where a column's mean is this many standard deviations from zero, the last digits of a refit are
# its own rounding, and only a refit has them.
FURTHEST_MEAN = 2e-9 / EPSILON
NEAR_MEAN = 100  # and up to here, the rounding of the mean needs no thought


class SquaresProblem:
    """Ridge regression for several `penalties`, or with a `cutoff`, `LinearRegression`."""

    def __init__(
        self,
        train: Sample,
        scaler: Step | None,
        intercept: bool,
        penalties: np.ndarray,
        cutoff: float | None,
    ) -> None:
        self.train, self.scaler, self.intercept = train, scaler, intercept
        self.penalties, self.cutoff = penalties, cutoff
        self.weighted = train.data.fit_weights is not None
        self.is_wide = train.data.matrix.shape[1] >= len(train)
        self.summary = summary(train, Marginals if self.is_wide else Moments, self.weighted)
        self.is_sound = self._is_sound()
        if self.is_sound:
            self.frame = Coordinates.of(train, self.summary, scaler, intercept)

    def _is_sound(self) -> bool:
        of = self.summary
        if not (of.mass > 0 and np.isfinite(squares(of)).all()):
            return False
        far = lie_far_out(of, FURTHEST_MEAN)
        if not far.any():
            return True
        if self.cutoff is None and not self.penalties.min() > 1e9 * squares(of)[:-1][far].max():
            return False  # no penalty outweighs the rounding in a constant column
        # A constant column is harmless while the rounding in its mean is small beside the others.
        noise = np.abs(of.mean[:-1][far] * EPSILON).max()
        others = 1.0 if self.scaler and self.scaler.get("with_std") else variances(of).max() ** 0.5
        plain = summary(self.train, Marginals, False) if self.weighted else of
        return bool(is_constant(plain)[far].all() and not far.all() and noise < 1e-12 * others)

    def gram(self) -> np.ndarray:
        """Return the cross-products of [X, y]."""
        assert isinstance(self.summary, Moments)
        return self.frame.gram(self.summary)

    def root(self) -> np.ndarray:
        """Return a root of the cross-products of [X, y]."""
        if self.is_wide:
            return np.column_stack(self.weighted_rows())
        return self.frame.root(summary(self.train, Root, self.weighted))

    def weighted_rows(self) -> tuple[np.ndarray, np.ndarray]:
        """Return X and y, each row multiplied by the root of its weight."""
        rows, y = self.frame.rows(self.train), self.train.y - self.frame.y_centre
        if (weights := self.train.fit_weights) is None:
            return rows, y
        return rows * np.sqrt(weights)[:, None], y * np.sqrt(weights)

    @cached_property
    def kernel(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray | None]:
        """Return the rows' inner products, the rows, y, and the direction that centring removed.

        That direction is given an ordinary eigenvalue, since y has no part along it.
        """
        rows, y = self.weighted_rows()
        kernel, constant, weights = inner_products(rows), None, self.train.fit_weights
        if self.intercept:
            constant = np.sqrt(
                (np.ones(len(y)) if weights is None else weights) / self.summary.mass
            )
            kernel += kernel.diagonal().mean() * np.outer(constant, constant)
        if weights is not None:
            unused = np.flatnonzero(weights == 0)
            kernel[unused, unused] = kernel.diagonal().mean()
        return kernel, rows, y, constant

    @cached_property
    def kernel_spectrum(self) -> Spectrum:
        """The kernel's eigendecomposition, which leave-one-out and the fit to all rows share."""
        kernel, _, y, _ = self.kernel
        return Spectrum.of_gram(kernel, y)

    def errors_on_own_rows(self) -> np.ndarray | None:
        """Return the weighted squared errors, if the kernel's spectrum is known and gives them."""
        spectrum = vars(self).get("kernel_spectrum")
        if spectrum is None or self.is_offset or not spectrum.trusts(self.penalties).all():
            return None
        return self.penalties**2 * (spectrum.inverse(self.penalties) ** 2 @ spectrum.response**2)

    @cached_property
    def is_offset(self) -> bool:
        """Whether some column lies so far from zero that its mean's rounding could matter."""
        return bool((~is_constant(self.summary) & lie_far_out(self.summary, NEAR_MEAN)).any())

    def solve(self) -> np.ndarray:
        """Return the solutions in the model's coordinates: (c, p), NaN where it must refit."""
        solutions = self._solve()
        if self.is_offset:
            reach = np.abs(solutions) @ np.abs(self.summary.mean[:-1] / self.frame.scale)
            spread = np.sqrt(squares(self.summary)[-1] / self.summary.mass)
            solutions[reach > FURTHEST_MEAN * spread] = np.nan
        return solutions

    def _solve(self) -> np.ndarray:
        if is_harmless(self.cutoff):
            if self.is_wide:
                kernel, rows, y, _ = self.kernel
                known = vars(self).get("kernel_spectrum")
                solutions = ridge_solve(kernel, y, self.penalties, False, known) @ rows
            else:
                gram, rescale = self.gram(), self.cutoff is None
                solutions = ridge_solve(gram[:-1, :-1], gram[-1, :-1], self.penalties, rescale)
            if self.cutoff is None or np.isfinite(solutions[0, 0]):
                return solutions
        assert self.cutoff is not None
        root = self.root()
        solution, rank = truncated_solve(root, self.cutoff)
        note_dropped_directions(root, int(rank), self)
        return np.tile(solution, (len(self.penalties), 1))


def is_harmless(cutoff: float | None) -> bool:
    """Say whether a cutoff is too small to drop anything from a well-conditioned problem."""
    return cutoff is None or cutoff**2 * CONDITION_LIMIT < 1e-2


def note_dropped_directions(root: np.ndarray, rank: int, problem: SquaresProblem) -> None:
    """Tell the user when `LinearRegression` drops directions that are weak, not redundant."""
    columns = root[:, :-1][:, ~is_constant(problem.summary)]
    if rank < min(columns.shape) and columns.any(axis=0).all():
        singular = np.linalg.svd(columns / np.linalg.norm(columns, axis=0), compute_uv=False)
        if singular[rank] > 1e-12:
            note(
                "LinearRegression dropped directions that are weak beside the strongest, so some "
                "scores are not those of least squares. Use OrthogonalPolynomial for powers, and "
                "StandardScaler for columns on very different scales."
            )
