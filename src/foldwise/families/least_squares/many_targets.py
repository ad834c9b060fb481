"""Least squares for many targets at once, from one factorisation a split."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from foldwise.data import Predictions
from foldwise.engine.path import Failed, Fit, Path
from foldwise.engine.paths.shortcut import LeftOutFit
from foldwise.engine.sample import Blocks, Sample, tile_rows
from foldwise.families.least_squares.path import LeastSquares
from foldwise.families.least_squares.problem import Problem
from foldwise.linalg.left_out import from_leverage
from foldwise.linalg.many_targets import Solver

MOST_SHARED_BLOCKS = 32
AGREEMENT = 1e-10  # of the target's spread


class ManyTargets(Path):
    """Its candidates are the columns of `targets` (n, c), fitted as `model` fits its one candidate.

    Rows must be unweighted. Each map is first tried on the real target, and if it doesn't give
    `model`'s own answer, the candidates fail, and the caller must fit them one by one.
    """

    batch, is_threaded, solves_left_out = LeastSquares.batch, True, True

    def __init__(self, model: LeastSquares, targets: np.ndarray) -> None:
        self.model, self.candidates = model, np.arange(targets.shape[1])
        self.level = float(targets[:, 0].mean()) * bool(model.intercept)
        self.targets = targets - self.level

    def _problem(self, train: Sample) -> Problem:
        model = self.model
        return Problem(train, model.scaler, model.intercept, model.penalties, model.cutoff)

    def _solver(self, problem: Problem, root: np.ndarray, stretch: float = 1.0) -> Solver:
        penalty = float(problem.penalties[0]) * stretch
        return Solver.of(root[:, :-1], penalty, problem.cutoff or 1e-12)

    def fit(self, train: Sample) -> Iterator[Fit]:
        if (problem := self._problem(train)).is_sound:
            root = problem.root()
            solver = self._solver(problem, root)
            error = root[:, :-1] @ (solver(root[:, -1] @ root[:, :-1]) - problem.solve()[0])
            if np.linalg.norm(error) <= AGREEMENT * np.linalg.norm(root[:, -1]):
                means, crosses = self._crosses(train, problem)
                slopes = solver(crosses.T) / problem.frame.scale
                yield _Fits(self.candidates, problem.frame.centre, slopes, self.level + means)
                return
        yield Failed(self.candidates, ArithmeticError("One factorisation would lose digits."))

    def _crosses(self, train: Sample, problem: Problem) -> tuple[np.ndarray, np.ndarray]:
        """Return the targets' fitted means (c,), and their products with the columns (p, c)."""
        blocks, counts, frame = train.blocks, train.counts, problem.frame
        if counts is None or blocks.count > MOST_SHARED_BLOCKS or problem.is_wide:
            targets = self.targets[train.rows]
            means = targets.mean(axis=0) * bool(problem.intercept)
            return means, frame.rows(train).T @ (targets - means)
        centres, totals, products = blocks.shared(self, lambda: self._by_block(blocks))
        means = counts @ totals / len(train) * bool(problem.intercept)
        excess = counts[:, None] * (totals - blocks.sizes[:, None] * means)
        crosses = np.tensordot(counts * 1.0, products, 1) + (centres - frame.centre).T @ excess
        return means, crosses / frame.scale[:, None]

    def _by_block(self, blocks: Blocks) -> list[np.ndarray]:
        """Return each block's means of X, totals of the targets, and centred cross-products."""
        found = []
        for block in range(blocks.count):
            sample = Sample(blocks, rows=blocks.rows_between(block, block + 1))
            X, targets = sample.dense(), self.targets[sample.rows]
            centre, total = X.sum(axis=0) / max(len(X), 1), targets.sum(axis=0)
            found.append((centre, total, (X - centre).T @ (targets - total / max(len(X), 1))))
        return [np.array(each) for each in zip(*found, strict=True)]

    def leave_one_out(self, sample: Sample) -> Sequence[Fit] | None:
        if (own := self.model.solve_left_out(sample)) is None:
            return None
        problem, n, scaler = self._problem(sample), len(sample), self.model.scaler
        frame, rescales = problem.frame, scaler is not None and scaler.get("with_std")
        stretch = n / (n - 1) if rescales else 1.0  # the scaler's variances, without a row
        root = problem.root()
        solver, (means, crosses) = (
            self._solver(problem, root, stretch),
            self._crosses(sample, problem),
        )
        crosses = np.column_stack([crosses, root[:, -1] @ root[:, :-1]])
        allowed = AGREEMENT * np.linalg.norm(root[:, -1]) / np.sqrt(n)
        column_means = (problem.summary.mean[:-1] - frame.centre) / frame.scale

        def formula(tile: Sample) -> Predictions:
            rows = frame.rows(tile)
            if rescales and (penalty := float(problem.penalties[0]) * stretch):
                directions = solver.relieved(rows, penalty, (rows - column_means) ** 2 / (n - 1))
            else:
                directions = solver(rows)
            leverage = np.einsum("mp,mp->m", directions, rows) + bool(problem.intercept) / n
            y = np.column_stack([self.targets[tile.rows] - means, tile.y - frame.y_centre])
            predicted = from_leverage(y, directions @ crosses, leverage[:, None])
            expected = own.predict(tile, ["value"])["value"][0] - frame.y_centre
            predicted[~(np.abs(predicted[:, -1] - expected) <= allowed)] = np.nan
            return Predictions(value=(predicted[:, :-1] + (self.level + means)).T)

        return [LeftOutFit(self, sample, formula)]


@dataclass
class _Fits(Fit):
    candidates: np.ndarray
    centre: np.ndarray
    slopes: np.ndarray  # (c, p)
    means: np.ndarray  # (c,)

    def predict(self, sample: Sample, wanted: Collection[str]) -> Predictions:
        values = self.slopes @ (sample.dense() - self.centre).T
        values += self.means[:, None]
        return Predictions(value=values)


class Predicting:
    """The tally that keeps the test rows and each candidate's predictions for them."""

    def observe(
        self, fit: Fit, split: int, train: Sample, test: Sample
    ) -> tuple[np.ndarray, np.ndarray]:
        tiles = test.tiles(tile_rows(test.data.matrix.shape[1]))
        return test.rows, Predictions.join([fit.predict(tile, ["value"]) for tile in tiles])[
            "value"
        ]
