"""Logistic regression on several training sets, as weightings of one design matrix.

A scaler only changes what a unit of each slope costs, so it becomes part of the penalty.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils.class_weight import compute_class_weight

from foldwise.engine.sample import Sample
from foldwise.engine.steps import Step
from foldwise.engine.summaries import summary
from foldwise.families.linear.scaling import Coordinates
from foldwise.families.logistic.fit import LogisticFit
from foldwise.linalg.glm.logistic import Binomial, Multinomial, contrasts
from foldwise.linalg.glm.loss import Loss
from foldwise.linalg.glm.ridge_path import Solutions, ridge_path
from foldwise.linalg.moments import Marginals

WIDEST_DENSIFIED = 100  # sparse X with more columns stays sparse
MOST_CELLS = 2**24  # numbers held at a time for the training sets that are solved together
TIGHTEST = 1e-12
MOST_OFFSET = 1e8  # a column's squared mean over its variance


class Settings(NamedTuple):
    """What all the candidates of a path have in common."""

    scaler: Step | None
    solver: str
    l1_ratio: float
    class_weight: Any
    has_intercept: bool
    intercept_scaling: float
    tol: float
    max_iter: int

    @classmethod
    def of(cls, steps: Sequence[Step]) -> "Settings":
        """Read a model, and the scaler before it if there is one."""
        model = steps[-1]
        solver, share = model.get("solver"), model.get("l1_ratio")
        if solver == "auto":
            solver = "newton-cd" if share else "lbfgs"
        return cls(
            steps[0] if len(steps) > 1 else None,
            solver,
            share,
            model.get("class_weight"),
            model.get("fit_intercept"),
            1.0 if model.is_default("intercept_scaling") else model.get("intercept_scaling"),
            model.get("tol"),
            model.get("max_iter"),
        )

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


class LogisticProblem:
    """The training sets that take `sample`'s rows `counts` (s, n) times, and see all `classes`."""

    def __init__(
        self, settings: Settings, sample: Sample, counts: np.ndarray, classes: np.ndarray
    ) -> None:
        self.settings, self.sample, self.classes = settings, sample, classes
        y = sample.y if len(classes) == sample.data.n_classes else classes.searchsorted(sample.y)
        self.columns = sample.data.matrix.shape[1]
        self.centre, design = self._design(counts[0])
        self.loss = self._loss(design, y)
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

    def _loss(self, design: Any, y: np.ndarray) -> Loss:
        count = len(self.classes)
        if count == 2:
            return Binomial(design, y)
        return Multinomial(design, y, np.eye(count) if self.settings.l1_ratio else contrasts(count))

    def _weights(self, counts: np.ndarray) -> np.ndarray:
        given, by_class = self.sample.fit_weights, self.settings.class_weight
        weights, y = counts if given is None else counts * given, self.loss.y
        if by_class == "balanced":
            masses = np.array([np.bincount(y, each, len(self.classes)) for each in weights])
            return weights * (masses.mean(axis=1, keepdims=True) / masses)[:, y]
        if by_class:
            labels = self.sample.data.outcome.decode(self.classes)
            return weights * compute_class_weight(by_class, classes=labels, y=labels)[y]
        return weights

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

    def solve(self, strengths: np.ndarray, start: np.ndarray | None = None) -> Solutions:
        """Fit each set with each value of 1 / C, which must be in falling order.

        `start` (c, d) may give the fits to all the rows.
        """
        settings, loss = self.settings, self.loss
        # The estimator's `tol` bounds gradients, which grow with the units of its columns.
        accuracy = (
            min(settings.tol, 1e-4) / 10 / self.magnitudes[:, : self.columns].max(initial=1) ** 0.5
        )
        if settings.solver.startswith("newton"):  # whose last step lands far inside `tol`
            accuracy /= 100
        accuracy = max(accuracy, TIGHTEST)
        if settings.l1_ratio:
            from foldwise.linalg.glm.lasso_path import lasso_path  # loads numba

            return lasso_path(
                loss, self.weights, self.units, strengths, settings.l1_ratio, accuracy
            )
        return ridge_path(loss, self.weights, self.units, strengths, accuracy, start)

    def fit(self, candidates: np.ndarray, coefficients: np.ndarray) -> LogisticFit:
        """Read one set's `coefficients` (c, d)."""
        scores, p = self.class_coefficients(coefficients), self.columns
        levels = scores[:, :, p] if self.settings.has_intercept else np.zeros(scores.shape[:2])
        return LogisticFit(candidates, self.classes, scores[:, :, :p], levels, self.centre)

    def class_coefficients(self, coefficients: np.ndarray) -> np.ndarray:
        """Turn (..., d) into the design's coefficients in each score: (..., 1 or classes, q)."""
        loss = self.loss
        coefficients = coefficients.reshape(*coefficients.shape[:-1], loss.outputs, loss.width)
        return loss.basis @ coefficients if isinstance(loss, Multinomial) else coefficients
