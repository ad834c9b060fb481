"""A likelihood on several training sets, as weightings of one design matrix.

A scaler only changes what a unit of each slope costs, so it becomes part of the penalty.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from foldwise.engine.path import Fit
from foldwise.engine.sample import Sample
from foldwise.engine.steps import Step
from foldwise.engine.summaries import summary
from foldwise.families.linear.scaling import Coordinates
from foldwise.linalg.glm.loss import Loss
from foldwise.linalg.glm.ridge_path import Solutions
from foldwise.linalg.moments import Marginals

WIDEST_DENSIFIED = 100  # sparse X with more columns stays sparse
MOST_CELLS = 2**24  # numbers held at a time for the training sets that are solved together
TIGHTEST = 1e-12
MOST_OFFSET = 1e8  # a column's squared mean over its variance


class Settings(NamedTuple):
    """What all the candidates of a path have in common."""

    scaler: Step | None
    solver: str
    has_intercept: bool
    tol: float
    max_iter: int
    l1_ratio: float = 0.0
    class_weight: Any = None
    intercept_scaling: float = 1.0

    @property
    def is_intercept_free(self) -> bool:
        """Whether an unpenalised intercept makes the origin of X irrelevant."""
        return self.has_intercept and self.solver != "liblinear"

    @property
    def centres(self) -> bool:
        """Whether the scaler subtracts the means."""
        return self.scaler is not None and self.scaler.get("with_mean")

    @property
    def shares_design(self) -> bool:
        """Whether different training sets can be fitted about the same origin."""
        return self.is_intercept_free or not self.centres


class WeightedProblem:
    """The training sets that take `sample`'s rows `counts` (s, n) times."""

    curvature: float  # of a typical row's loss, in its linear predictor
    steepest: float  # and about the most that any row has

    def __init__(self, settings: Settings, sample: Sample, counts: np.ndarray) -> None:
        self.settings, self.sample = settings, sample
        self.columns = sample.data.matrix.shape[1]
        self.centre, design = self._design(counts[0])
        self.loss = self._loss(design)
        self.weigh(counts)

    def weigh(self, counts: np.ndarray) -> None:
        """Turn to other training sets of the same rows."""
        self.counts, self.weights = counts, self._weights(counts)
        self.sizes = counts.sum(axis=1, keepdims=True)
        self.masses = self.weights.sum(axis=1, keepdims=True)
        self.shifts, self.scales, self.magnitudes = self._scaling(counts)
        self.units = self.scales.copy()  # what a unit of each coefficient counts for in the penalty
        if self.settings.is_intercept_free:
            self.units[:, -1] = 0

    def _design(self, counts: np.ndarray) -> tuple[np.ndarray, Any]:
        """Return an origin, and the rows about it with a last column of ones for an intercept."""
        settings, sample, p = self.settings, self.sample, self.columns
        matrix, centre = sample.data.matrix, np.zeros(p)
        if sparse.issparse(matrix) and p > WIDEST_DENSIFIED:
            ones = [np.ones((len(sample), 1))] * settings.has_intercept
            return centre, sparse.hstack([matrix[sample.rows], *ones], "csr", np.float64)
        design = np.ones((p + settings.has_intercept, len(sample)))
        first = 0
        for tile in sample.tiles(max(64, 2**15 // p)):
            design[:p, first : first + len(tile)] = tile.dense().T
            first += len(tile)
        if settings.is_intercept_free:
            # A median, so that one set's outlier can't cost the other sets their digits.
            some = np.sort(design[:p, :: len(sample) // 32 + 1], axis=1)
            centre = some[:, some.shape[1] // 2]
        elif settings.centres:
            centre = design[:p] @ counts / counts.sum()
        design[:p] -= centre[:, None]
        return centre, design.T

    def _loss(self, design: Any) -> Loss:
        raise NotImplementedError

    def _weights(self, counts: np.ndarray) -> np.ndarray:
        given = self.sample.fit_weights
        return counts if given is None else counts * given

    def _scaling(self, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Describe the columns that the estimator sees, `(design - shifts) / scales`: each (s, q).

        The third array has their mean squares.
        """
        settings, p, masses = self.settings, self.columns, self.sizes
        means = counts @ self.loss.design / masses
        squares = self.loss.sums_of_squares(counts) / masses
        variances = np.maximum(squares - means**2, 0)
        shifts, scales = np.zeros_like(means), np.ones_like(means)
        if settings.is_intercept_free:
            shifts[:, :p] = means[:, :p] if settings.centres else -self.centre
        elif settings.has_intercept:
            scales[:, p] = 1 / settings.intercept_scaling
        if settings.scaler is not None and settings.scaler.get("with_std"):
            scales[:, :p] = np.sqrt(np.where(variances > 0, variances, 1))[:, :p]
            noise = 1e-5 * squares[:, :p] + (1e-15 * masses * self.centre) ** 2
            for index in np.flatnonzero(((variances[:, :p] < noise) & (squares[:, :p] > 0)).any(1)):
                train = self.train(int(index))
                plain = summary(train, Marginals, False)
                scales[index, :p] = Coordinates.of(train, plain, settings.scaler, True).scale
        # A column that is all offset makes the estimator's own solver stall unpredictably.
        offsets = (means - shifts) ** 2
        self.is_offset = (offsets > MOST_OFFSET * np.maximum(variances, scales**2)).any(axis=1)
        return shifts, scales, (variances + offsets) / scales**2

    def train(self, index: int) -> Sample:
        """Return one of the training sets."""
        return self.sample.select(self.sample.rows.repeat(self.counts[index].astype(np.intp)))

    @property
    def tol(self) -> float:
        """The gradient of the mean `loss` at which the estimator stops."""
        return self.settings.tol

    @property
    def accuracy(self) -> float:
        """The Newton decrement at which an answer is closer than the estimator's own."""
        # The estimator's `tol` bounds gradients, which grow with the units of its columns.
        largest = self.magnitudes[:, : self.columns].max(initial=1)
        accuracy = min(self.tol, 1e-4) / 10 / largest**0.5
        if self.settings.solver.startswith("newton"):  # whose last step lands far inside `tol`
            accuracy /= 100
        return max(accuracy, TIGHTEST)

    def ridges(self, strengths: np.ndarray) -> np.ndarray:
        """Return the curvature that each penalty adds to each set's mean loss: (s, c)."""
        raise NotImplementedError

    def noise(self, solved: Solutions) -> float:
        """Return the size of the mean loss, if it is far below one, beside which errors count."""
        return 1.0

    def solve(self, strengths: np.ndarray) -> Solutions:
        """Fit each set with each penalty, which must be in falling order."""
        raise NotImplementedError

    def fit(self, candidates: np.ndarray, coefficients: np.ndarray) -> Fit:
        """Read one set's `coefficients` (c, d)."""
        raise NotImplementedError
