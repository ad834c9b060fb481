"""Least squares and ridge regression, from merged moments."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

import numpy as np
from scipy import sparse
from sklearn.linear_model import Ridge

from foldwise.common.errors import is_number
from foldwise.data import Data, Predictions
from foldwise.designs.rounds import EachBlock
from foldwise.engine.family import load
from foldwise.engine.path import Fit, Path, WithoutBlocks
from foldwise.engine.paths.shortcut import LeftOutFit, Shortcut
from foldwise.engine.sample import Blocks, Sample
from foldwise.engine.steps import Candidate, Step
from foldwise.engine.summaries import stacked_moments
from foldwise.families.least_squares.left_out import left_out_formula
from foldwise.families.least_squares.problem import NEAR_MEAN, SquaresProblem, is_harmless
from foldwise.families.least_squares.without_blocks import downdated, stacked
from foldwise.families.linear.fit import LinearFit
from foldwise.families.linear.scaling import SCALER_PARAMETERS, Coordinates, lie_far_out
from foldwise.linalg.solve import Spectrum

SMALL = 48  # columns or rows below which a factorisation is too quick for threads
WIDEST_SPARSE = 500  # beyond this, dense cross-products cost more than the iterative solver


class LeastSquares(Shortcut):
    name = "least squares"
    covers = "`LinearRegression` and `Ridge`, alone or behind `StandardScaler`"
    method = (
        "The moments of each fold are computed once and merged, one factorisation serves every "
        "penalty, and leave-one-out has a closed form."
    )
    pattern = "(StandardScaler )?(LinearRegression|Ridge)"
    axes = ("alpha",)
    understood = {  # noqa: RUF012
        "StandardScaler": SCALER_PARAMETERS,
        "LinearRegression": ("fit_intercept", "copy_X", "n_jobs", "tol"),
        "Ridge": ("alpha", "fit_intercept", "copy_X", "solver", "tol", "random_state"),
    }

    def __init__(self, members: Sequence[Candidate]) -> None:
        super().__init__(members)
        model = self.steps[-1]
        self.scaler, self.intercept = self.step_of("StandardScaler"), model.get("fit_intercept")
        self.cutoff = None if model.kind == "Ridge" else float(model.get("tol"))
        is_ridge = self.cutoff is None
        self.penalties = self.values_of("alpha") * 1.0 if is_ridge else np.zeros(len(members))

    @classmethod
    def objection(cls, steps: Sequence[Step]) -> str | None:
        return cls.solver_objection(steps[-1]) or super().objection(steps)

    @staticmethod
    def solver_objection(model: Step) -> str | None:
        """Say why a model's solver doesn't reach the least-squares solution."""
        has_solver = hasattr(model.estimator, "solver")
        if has_solver and model.get("solver") not in ("auto", "cholesky", "svd"):
            return f"{model.kind}'s solver {model.get('solver')!r} is not a direct one"
        if not (is_number(model.get("tol")) and 0 <= model.get("tol") < 1):
            return f"{model.kind} has tol={model.get('tol')!r}"
        return None

    @classmethod
    def takes(cls, steps: Sequence[Step]) -> bool:
        alpha = steps[-1].get("alpha") if hasattr(steps[-1].estimator, "alpha") else 0.0
        return is_number(alpha) and 0 <= alpha < np.inf

    def obstacle(self, data: Data) -> str | None:
        if not (sparse.issparse(data.matrix) and data.is_finite):
            return super().obstacle(data)
        if self.cutoff is not None or self.steps[-1].get("solver") != "auto":
            return "on sparse X, only Ridge's default solver has a shortcut"
        if self.scaler is not None and self.scaler.get("with_mean"):
            return "sparse X can't be centred"
        is_wide = data.matrix.shape[1] > WIDEST_SPARSE
        return f"X is sparse with more than {WIDEST_SPARSE} columns" if is_wide else None

    def chains(self, data: Data) -> Sequence[Sequence[Candidate]]:
        is_iterative = sparse.issparse(data.matrix)  # by conjugate gradients
        return (
            [[self.members[index] for index in np.argsort(self.penalties)]] if is_iterative else ()
        )

    def for_several_targets(self) -> Path | None:
        return load("least_squares.several:SeveralTargets")(self.members)

    def _problem(self, train: Sample) -> SquaresProblem:
        def pose() -> SquaresProblem:
            return SquaresProblem(train, self.scaler, self.intercept, self.penalties, self.cutoff)

        # Leave-one-out and the training scores both start from the problem on all rows.
        is_everything = train.counts is not None and (train.counts == 1).all()
        return train.blocks.shared(self, pose) if is_everything else pose()

    def prepare(self, train: Sample) -> float:
        rows, columns = len(train), train.data.matrix.shape[1]
        size = min(rows, columns)
        if size < SMALL:
            return 0.0
        self._problem(train)
        return 10 * size**3 + (rows * rows * columns if columns >= rows else 0)

    def solve_each(self, trains: Sequence[Sample]) -> Iterable[Fit | None]:
        """Solve small, ordinary problems as one stack, since calls then cost more than sums."""
        data, p = trains[0].data, trains[0].data.matrix.shape[1]
        weighted = data.fit_weights is not None
        is_small = p < SMALL and len(trains) > 2 and min(map(len, trains)) > p
        if (
            not is_small
            or self.chains(data)
            or not is_harmless(self.cutoff)
            or (weighted and self.scaler)
        ):
            return super().solve_each(trains)
        moments = stacked_moments(trains, weighted)
        if not (moments.mass.all() and np.isfinite(moments.spread).all()):
            return super().solve_each(trains)
        frames = Coordinates.of(trains[0], moments, self.scaler, self.intercept)
        gram = frames.gram(moments)
        spectra = Spectrum.of_gram(gram[:, :-1, :-1], gram[:, -1, :-1])
        ordinary = np.asarray(spectra.trusts(self.penalties).all(axis=1))
        ordinary &= ~lie_far_out(moments, NEAR_MEAN).any(axis=1)
        with np.errstate(divide="ignore", invalid="ignore"):
            solutions = spectra.solve(self.penalties)
        return [
            LinearFit(self.candidates, solution, Coordinates(*frame))
            if is_ordinary
            else self.solve(train)
            for train, is_ordinary, solution, *frame in zip(
                trains, ordinary, solutions, *frames, strict=True
            )
        ]

    def solve(self, train: Sample) -> Fit | None:
        problem = self._problem(train)
        if not problem.is_sound:
            return None
        if not self.chains(train.data) and (errors := problem.errors_on_own_rows()) is not None:
            return _KernelFit(self.candidates, problem, errors)
        fit = LinearFit.of_trusted(self.candidates, problem.solve(), problem.frame)
        if fit is not None and self.chains(train.data):
            fit.doubts = dict.fromkeys(fit.candidates.tolist(), -len(train))
        return fit

    def solve_left_out(self, sample: Sample) -> Fit | None:
        problem = self._problem(sample)
        formula = left_out_formula(problem) if problem.is_sound else None
        if formula is None or (
            self.chains(sample.data) and not self.is_reached(self.solve(sample), sample)
        ):
            return None
        return LeftOutFit(self, sample, lambda rows: Predictions(value=formula(rows)))

    def without_each_block(self, blocks: Blocks) -> WithoutBlocks | None:
        if self.obstacle(blocks.data) or self.chains(blocks.data):
            return None
        is_by_row = blocks.count == blocks.data.n
        if is_by_row and (found := downdated(self._problem(blocks.everything()))):
            return found
        splits, fits = EachBlock(blocks.count), list[Fit | None]()
        for first in range(0, blocks.count, self.batch):
            batch = range(first, min(first + self.batch, blocks.count))
            fits += self.solve_each([Sample(blocks, splits[block].train) for block in batch])
        return stacked(fits, blocks)


def as_ridge(member: Candidate) -> Candidate:
    """Put `Ridge` in the place of a model that solves the same equations."""
    *leading, model = member.steps
    ridge = Ridge(model.get("alpha"), fit_intercept=model.get("fit_intercept"))
    return Candidate(member.position, (*leading, Step(model.prefix, ridge, {})))


class _KernelFit(Fit):
    """A wide fit to all rows, whose slopes are worked out only if it has to predict."""

    def __init__(
        self, candidates: np.ndarray, problem: SquaresProblem, own_errors: np.ndarray
    ) -> None:
        self.candidates, self.problem, self.own_errors = candidates, problem, own_errors

    @cached_property
    def _linear(self) -> LinearFit:
        return LinearFit(self.candidates, self.problem.solve(), self.problem.frame)

    def predict(self, sample: Sample, wanted: Collection[str]) -> Predictions:
        return self._linear.predict(sample, wanted)

    def squared_error(self, sample: Sample) -> np.ndarray | None:
        train = self.problem.train
        is_own = sample.blocks is train.blocks and np.array_equal(sample.rows, train.rows)
        return self.own_errors if is_own and sample.data.weight_fit else None
