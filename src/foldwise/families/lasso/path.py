"""The lasso and the elastic net, along their path of penalties."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from foldwise.data import Data
from foldwise.engine.path import Fit
from foldwise.engine.paths.shortcut import Shortcut
from foldwise.engine.sample import Sample
from foldwise.engine.steps import Candidate, Step
from foldwise.engine.summaries import summary
from foldwise.errors import is_number
from foldwise.families.lasso.fit import LassoFit
from foldwise.families.linear.scaling import SCALER_PARAMETERS, Coordinates, squares
from foldwise.linalg.moments import Marginals, Moments, Summary
from foldwise.notes import note
from foldwise.threads import spread

if TYPE_CHECKING:
    from foldwise.linalg.elastic_net import GramProblem

ALWAYS_GRAM = 256  # columns whose Gram matrix is cheap, however few the rows
WIDEST_GRAM = 1500
DEFAULT_MAX_ITER = 1000
FINEST_TOL = 1e-12  # rounding hides any further progress
_SHARED = ("alpha", "fit_intercept", "precompute", "max_iter", "copy_X", "tol", "warm_start")


class Lasso(Shortcut):
    name = "lasso"
    covers = "`Lasso` and `ElasticNet`, alone or behind `StandardScaler`"
    method = (
        "Each penalty starts from the solution for the one before it, on the folds' merged moments "
        "or, if X is wide or sparse, on a working set of columns that is checked against the rest."
    )
    pattern = "(StandardScaler )?(Lasso|ElasticNet)"
    axes = ("alpha", "l1_ratio")
    understood = {  # noqa: RUF012
        "StandardScaler": SCALER_PARAMETERS,
        "Lasso": (*_SHARED, "random_state", "selection"),
        "ElasticNet": (*_SHARED, "random_state", "selection", "l1_ratio"),
    }

    def __init__(self, members: Sequence[Candidate]) -> None:
        super().__init__(members)
        model = self.steps[-1]
        self.scaler, self.intercept = self.step_of("StandardScaler"), model.get("fit_intercept")
        self.tol, self.max_iter = (
            max(float(model.get("tol")), FINEST_TOL),
            int(model.get("max_iter")),
        )
        alphas, ratios = self.values_of("alpha") * 1.0, self.values_of("l1_ratio") * 1.0
        self.l1, self.l2 = alphas * ratios, alphas * (1 - ratios)
        falling = np.argsort(-alphas, kind="stable")
        self.chains = [falling[ratios[falling] == ratio] for ratio in np.unique(ratios)[::-1]]

    @classmethod
    def objection(cls, steps: Sequence[Step]) -> str | None:
        model = steps[-1]
        tol, max_iter = model.get("tol"), model.get("max_iter")
        covered = {
            "tol": is_number(tol) and 0 <= tol < np.inf,
            "max_iter": isinstance(max_iter, int | np.integer) and max_iter >= 1,
            "precompute": isinstance(model.get("precompute"), bool),
            "fit_intercept": isinstance(model.get("fit_intercept"), bool | np.bool_),
            "selection": model.get("selection") in ("cyclic", "random"),
        }
        for name, is_covered in covered.items():
            if not is_covered:
                return f"{model.kind}'s {name} has a value that its shortcut doesn't cover"
        return super().objection(steps)

    @classmethod
    def takes(cls, steps: Sequence[Step]) -> bool:
        alpha, ratio = steps[-1].get("alpha"), steps[-1].get("l1_ratio")
        return is_number(alpha) and 0 < alpha < np.inf and is_number(ratio) and 0 <= ratio <= 1

    def obstacle(self, data: Data) -> str | None:
        if not (sparse.issparse(data.matrix) and data.is_finite):
            return super().obstacle(data)
        is_centred = self.scaler is not None and self.scaler.get("with_mean")
        return "sparse X can't be centred" if is_centred else None

    def prepare(self, train: Sample) -> float:
        is_whole, columns = isinstance(_summary(train), Moments), train.data.matrix.shape[1]
        return (20 + len(self.members)) * columns * (10 * columns if is_whole else 2 * len(train))

    def solve_each(self, trains: Sequence[Sample]) -> Iterable[Fit | None]:
        # The samples are alike, so the first tells whether the estimator would converge.
        return spread(
            lambda train: self.solve(train, speaks=train is trains[0]),
            trains,
            len(trains) * self.prepare(trains[0]),
        )

    def solve(self, train: Sample, speaks: bool = True) -> Fit | None:
        fitted = _summary(train)
        if not (fitted.mass > 0 and np.isfinite(squares(fitted)).all()):
            return None
        frame = Coordinates.of(train, fitted, self.scaler, self.intercept)
        problem = _problem(train, fitted, frame)
        l1, l2, tol = self.l1 * fitted.mass, self.l2 * fitted.mass, self._own_tol
        solved = problem.solve_chains(l1, l2, self.chains, tol)
        is_sure = np.isfinite(solved.slopes.sum(axis=1))
        for chain in self.chains:
            if self.max_iter < DEFAULT_MAX_ITER:
                # Lowered on purpose, so the model that stops early is the one to score.
                for index in chain[::-1]:
                    if self._converges(problem, l1[index], l2[index]):
                        break
                    is_sure[index] = False
            elif speaks and not self._converges(problem, l1[chain[-1]], l2[chain[-1]]):
                speaks = False
                note(
                    f"{self.steps[-1].kind} itself may stop at max_iter={self.max_iter} before it "
                    "converges at the smallest alpha. These scores are of converged models; raise "
                    "max_iter so that your own fit is one too."
                )
        if not is_sure.any():
            return None
        members = [member for member, sure in zip(self.members, is_sure, strict=True) if sure]
        return LassoFit(
            members,
            solved.slopes[is_sure],
            solved.slack[is_sure],
            None if isinstance(fitted, Moments) else solved.columns,
            frame,
            train,
        )

    @property
    def _own_tol(self) -> float:
        """The tolerance for iterating, well inside the estimator's."""
        return max(min(self.tol, 1e-4) / 30, FINEST_TOL)

    def _converges(self, problem: "GramProblem", l1: float, l2: float) -> bool:
        """Say whether the estimator would converge, with room for other folds and penalties."""
        return problem.descent_converges(l1, l2, self.tol, self.max_iter // 2)


def _summary(train: Sample) -> Summary:
    matrix = train.data.matrix
    widest = 0 if sparse.issparse(matrix) else min(len(train), WIDEST_GRAM)
    kind = Moments if matrix.shape[1] <= max(widest, ALWAYS_GRAM) else Marginals
    return summary(train, kind, train.data.fit_weights is not None)


def _problem(train: Sample, fitted: Summary, frame: Coordinates) -> "GramProblem":
    from foldwise.linalg.elastic_net import GramProblem, WideProblem

    if isinstance(fitted, Moments):
        return GramProblem(frame.gram(fitted))
    weights = train.fit_weights
    roots = np.ones(len(train)) if weights is None else np.sqrt(weights)
    y = (train.y - frame.y_centre) * roots
    if sparse.issparse(train.data.matrix):
        rows = sparse.csc_array(train.data.matrix[train.rows], dtype=np.float64)
        rows.sum_duplicates()
        rows.data *= roots[rows.indices] / np.repeat(frame.scale, np.diff(rows.indptr))
        return WideProblem(rows, roots, frame.centre / frame.scale, y)
    rows = frame.rows(train)
    if weights is not None:
        rows *= roots[:, None]
    return WideProblem(rows, roots, np.zeros_like(frame.centre), y)
