"""Least squares and ridge for several targets, which share each split's one factorisation."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from foldwise.common.threads import spread
from foldwise.data import Data, Predictions
from foldwise.engine.path import Fit
from foldwise.engine.paths.shortcut import LeftOutFit, Shortcut
from foldwise.engine.sample import Blocks, Sample
from foldwise.engine.summaries import summary
from foldwise.families.least_squares.left_out import relief_of
from foldwise.families.least_squares.path import LeastSquares
from foldwise.families.least_squares.problem import FURTHEST_MEAN, SquaresProblem
from foldwise.families.linear.fit import MOST_CANCELLATION
from foldwise.families.linear.scaling import is_constant
from foldwise.linalg.left_out import MOST_RESCALING, from_leverage
from foldwise.linalg.moments import Moments
from foldwise.linalg.solve import CONDITION_LIMIT

MOST_SHARED_BLOCKS = 32
REDUNDANT = 1e-14  # of the largest eigenvalue


class SeveralTargets(LeastSquares):
    """The problem of the first target gives the coordinates and the Gram matrix for them all."""

    covers = "the same, with several targets"
    method = "One factorisation a split serves every target and every penalty."
    outcomes = ("several numbers",)

    def obstacle(self, data: Data) -> str | None:
        return Shortcut.obstacle(self, data)

    def prepare(self, train: Sample) -> float:
        work = super().prepare(with_first_target(train))
        if not self._problem(with_first_target(train)).is_wide:
            Products.of(train, train.data.fit_weights is not None)
        return work + 2 * train.data.matrix.shape[1] ** 2 * train.data.y.shape[1]

    def solve_each(self, trains: Sequence[Sample]) -> Iterable[Fit | None]:
        return Shortcut.solve_each(self, trains)

    def solve(self, train: Sample, limit: float = CONDITION_LIMIT) -> "_SpectralFit | None":
        problem = self._problem(with_first_target(train))
        if not problem.is_sound:
            return None
        if problem.is_wide:
            _, singular, right = np.linalg.svd(problem.weighted_rows()[0], full_matrices=False)
            values, vectors = singular**2, right.T
        else:
            values, vectors = np.linalg.eigh(problem.gram()[:-1, :-1])
        if self.cutoff is not None:  # which must drop what is redundant, and nothing else
            kept = values > REDUNDANT * values.max()
            if not (kept.any() and self.cutoff**2 * limit < 1e-2):
                return None
            if not kept.all() and self.cutoff**2 < 10 * REDUNDANT:
                return None
            values, vectors = values[kept], vectors[:, kept]
        trusted = values.max() + self.penalties < limit * (max(values.min(), 0) + self.penalties)
        if not trusted.any():
            return None
        inverse = 1 / (values + self.penalties[trusted, None])
        fit = _SpectralFit(self.candidates[trusted], train, problem, vectors, inverse)
        return None if problem.is_offset and fit.reaches_far() else fit

    def solve_left_out(self, sample: Sample) -> Fit | None:
        # Leverages near one magnify the error, so the limit is stricter here.
        fit = self.solve(sample, CONDITION_LIMIT / 100)
        if fit is None or len(fit.candidates) < len(self.candidates):
            return None
        problem, scaler = fit.problem, self.scaler
        rescales = scaler is not None and scaler.get("with_std")
        has_origin = scaler is not None and not self.intercept
        if has_origin and (self.steps[0].get("with_mean") or is_constant(problem.summary).any()):
            return None  # the origin moves with the row left out
        if rescales and (problem.is_wide or (self.cutoff is not None and problem.weighted)):
            return None
        relieved = rescales and self.cutoff is None
        return LeftOutFit(self, sample, lambda tile: fit.left_out(tile, relieved))


class Products(NamedTuple):
    """Some rows' weight, their means of X and Y, and sums of products about those means."""

    mass: np.ndarray
    x_mean: np.ndarray
    y_mean: np.ndarray
    crosses: np.ndarray  # (p, t)
    squares: np.ndarray  # (t,)

    @classmethod
    def of(cls, sample: Sample, weighted: bool) -> "Products":
        """Summarise a sample, by adding its blocks' own if they are few."""
        blocks, counts = sample.blocks, sample.counts
        weighted = weighted and sample.data.weights is not None
        if counts is None or blocks.count > MOST_SHARED_BLOCKS:
            return cls._of_rows(sample, weighted)

        def by_block() -> Products:
            each = [sample.select(blocks.rows_between(k, k + 1)) for k in range(blocks.count)]
            work = 2 * blocks.data.matrix.shape[1] * blocks.data.y.size
            return cls.stack(spread(lambda block: cls._of_rows(block, weighted), each, work))

        parts = blocks.shared((cls, weighted), by_block)
        if (block := sample.only_block) is not None:
            return cls(*(each[block] for each in parts))
        masses = counts * parts.mass
        x_mean, y_mean = (masses @ each / masses.sum() for each in (parts.x_mean, parts.y_mean))
        dx, dy = parts.x_mean - x_mean, parts.y_mean - y_mean
        crosses = np.tensordot(1.0 * counts, parts.crosses, 1) + (dx.T * masses) @ dy
        return cls(masses.sum(), x_mean, y_mean, crosses, counts @ parts.squares + masses @ dy**2)

    @classmethod
    def stack(cls, parts: Sequence["Products"]) -> "Products":
        """Hold several summaries along a leading axis."""
        return cls(*map(np.array, zip(*parts, strict=True)))

    @classmethod
    def _of_rows(cls, sample: Sample, weighted: bool) -> "Products":
        weights = sample.truth.weights if weighted else np.ones(len(sample))
        X, Y, mass = sample.dense(), sample.y, weights.sum()
        x_mean, y_mean = (weights @ each / (mass or 1.0) for each in (X, Y))
        Y -= y_mean
        return cls(mass, x_mean, y_mean, (X - x_mean).T * weights @ Y, weights @ Y**2)


class _SpectralFit(Fit):
    """Its slopes are `vectors @ (inverse * response)`, and are never multiplied out."""

    def __init__(
        self,
        candidates: np.ndarray,
        train: Sample,
        problem: SquaresProblem,
        vectors: np.ndarray,
        inverse: np.ndarray,
    ) -> None:
        self.candidates, self.problem, self.frame = candidates, problem, problem.frame
        self.vectors, self.inverse = vectors, inverse  # (p, r) and (c, r)
        if problem.is_wide:  # so that nothing holds columns × targets
            weights = np.ones(len(train)) if train.fit_weights is None else train.fit_weights
            self.level = np.average(train.y, 0, weights) * bool(problem.intercept)
            self.response = (self.frame.rows(train) @ vectors).T * weights @ (train.y - self.level)
            self.deviations = train.y.std(axis=0)
        else:
            products = Products.of(train, problem.weighted)
            self.level = products.y_mean * bool(problem.intercept)
            self.response = self._rotated(products)
            self.deviations = np.sqrt(products.squares / products.mass)

    def _rotated(self, of: Products) -> np.ndarray:
        """Return the products of the rotated columns with the targets: (r, t)."""
        offsets = np.outer(of.mass * (of.x_mean - self.frame.centre), of.y_mean - self.level)
        return (self.vectors.T / self.frame.scale) @ (of.crosses + offsets)

    def reaches_far(self) -> bool:
        """Say whether a refit's last digits would be the rounding of a far-off column's mean."""
        means = np.abs(self.problem.summary.mean[:-1] / self.frame.scale)
        reach = (means @ np.abs(self.vectors * each @ self.response) for each in self.inverse)
        return any((each > FURTHEST_MEAN * self.deviations).any() for each in reach)

    def predict(self, sample: Sample, wanted: Collection[str]) -> Predictions:
        return Predictions(
            value=self._along(self.frame.rows(sample) @ self.vectors * self.inverse[:, None])
        )

    def _along(self, directions: np.ndarray) -> np.ndarray:
        """Turn (c, m, r) into fitted values (c, m, t)."""
        values = directions.reshape(-1, len(self.response)) @ self.response
        values += self.level
        return values.reshape(*directions.shape[:2], -1)

    def squared_error(self, sample: Sample) -> np.ndarray | None:
        if len(sample) <= len(self.vectors) or self.problem.is_wide:
            return None
        products = Products.of(sample, weighted=True)
        gram = self.frame.gram(summary(with_first_target(sample), Moments, weighted=True))[:-1, :-1]
        gram, twice = self.vectors.T @ gram @ self.vectors, 2 * self._rotated(products)
        total = products.squares + products.mass * (products.y_mean - self.level) ** 2

        def explained(inverse: np.ndarray) -> np.ndarray:
            slopes = inverse[:, None] * self.response
            return np.einsum("rt,rt->t", twice - gram @ slopes, slopes)

        work = 2 * self.inverse.size * self.response.size
        errors = total - np.array(spread(explained, list(self.inverse), work))
        terms = total + (self.inverse**2 * gram.diagonal()) @ self.response**2
        return errors if (errors * MOST_CANCELLATION >= terms).all() else None

    def left_out(self, tile: Sample, relieved: bool) -> Predictions:
        """Predict each row from the others, by its leverage, which all targets have in common."""
        problem, rows = self.problem, self.frame.rows(tile)
        rotated = rows @ self.vectors
        directions = rotated * self.inverse[:, None]
        if relieved:
            directions = self._relieved(rotated, relief_of(problem)(tile))
        leverage = np.einsum("cmr,mr->cm", directions, rotated)
        leverage += bool(problem.intercept) / problem.summary.mass
        leverage *= 1.0 if tile.fit_weights is None else tile.fit_weights
        return Predictions(
            value=from_leverage(tile.y, self._along(directions), leverage[..., None])
        )

    def _relieved(self, rotated: np.ndarray, relief: np.ndarray) -> np.ndarray:
        """Allow for a scaler: without a row, each column's penalty changes by a small share."""
        n, penalties = len(self.problem.train), self.problem.penalties[:, None, None]
        is_safe = relief.max(axis=1, keepdims=True) <= MOST_RESCALING
        change = np.where(is_safe, 1 - (1 - relief) * n / (n - 1), 0)
        total = term = rotated * self.inverse[:, None]
        while np.abs(term).max() > 1e-15 * np.abs(total).max():  # a Neumann series
            term = (
                (term @ self.vectors.T * change) @ self.vectors * penalties * self.inverse[:, None]
            )
            total = total + term
        return np.where(is_safe, total, np.nan)


def with_first_target(sample: Sample) -> Sample:
    """Return the same rows with the first target alone."""
    blocks = sample.blocks
    if blocks.data.y.ndim == 1:
        return sample
    alone = blocks.shared(
        with_first_target, lambda: Blocks(blocks.data.by_target[0], blocks.labels, blocks.count)
    )
    return sample.over(alone)
