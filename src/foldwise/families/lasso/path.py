"""The lasso and the elastic net, along their path of penalties."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from foldwise.common.errors import is_count, is_number
from foldwise.common.threads import spread
from foldwise.data import Data
from foldwise.engine.path import Fit
from foldwise.engine.paths.shortcut import Shortcut
from foldwise.engine.sample import Sample
from foldwise.engine.steps import Candidate, Step
from foldwise.engine.summaries import summary
from foldwise.families.lasso.fit import LassoFit
from foldwise.families.linear.scaling import SCALER_PARAMETERS, Coordinates, squares
from foldwise.linalg.moments import Marginals, Moments, Summary

if TYPE_CHECKING:
    from foldwise.linalg.elastic_net.problem import GramProblem

ALWAYS_GRAM = 256  # columns whose Gram matrix is cheap, however few the rows
WIDEST_GRAM = 1500
FEW_COLUMNS = 64  # up to which splits differ much, and each is quick to check
NEAR = 1e-6  # of the squared error: a distance from the optimum that needs no trial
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
        self.runs = [falling[ratios[falling] == ratio] for ratio in np.unique(ratios)[::-1]]

    @classmethod
    def covered(cls, steps: Sequence[Step]) -> dict[str, bool]:
        model = steps[-1]
        tol, max_iter = model.get("tol"), model.get("max_iter")
        return {
            "tol": is_number(tol) and 0 <= tol < np.inf,
            "max_iter": is_count(max_iter, 1),
            "precompute": isinstance(model.get("precompute"), bool),
            "fit_intercept": isinstance(model.get("fit_intercept"), bool | np.bool_),
            "selection": model.get("selection") in ("cyclic", "random"),
        }

    @classmethod
    def takes(cls, steps: Sequence[Step]) -> bool:
        alpha, ratio = steps[-1].get("alpha"), steps[-1].get("l1_ratio")
        return is_number(alpha) and 0 < alpha < np.inf and is_number(ratio) and 0 <= ratio <= 1

    def obstacle(self, data: Data) -> str | None:
        if not (sparse.issparse(data.matrix) and data.is_finite):
            return super().obstacle(data)
        is_centred = self.scaler is not None and self.scaler.get("with_mean")
        return "sparse X can't be centred" if is_centred else None

    def chains(self, data: Data) -> Sequence[Sequence[Candidate]]:
        return [[self.members[index] for index in run] for run in self.runs]

    def prepare(self, train: Sample) -> float:
        is_whole, columns = isinstance(_summary(train), Moments), train.data.matrix.shape[1]
        return (20 + len(self.members)) * columns * (10 * columns if is_whole else 2 * len(train))

    def solve_each(self, trains: Sequence[Sample]) -> Iterable[Fit | None]:
        # The estimator has it hardest with the fewest rows.
        hardest, work = min(trains, key=len), len(trains) * self.prepare(trains[0])
        is_narrow = trains[0].data.matrix.shape[1] <= FEW_COLUMNS
        fits = spread(lambda train: self.solve(train, is_narrow or train is hardest), trains, work)
        doubts = {k for fit in fits if fit is not None for k in fit.doubts}
        for fit in filter(None, fits if doubts else ()):
            fit.doubts = {k: fit.doubts.get(k, 0) for k in doubts.intersection(fit.candidates)}
        return fits

    def solve(self, train: Sample, is_checked: bool = True) -> Fit | None:
        fitted = _summary(train)
        if not (fitted.mass > 0 and np.isfinite(squares(fitted)).all()):
            return None
        frame = Coordinates.of(train, fitted, self.scaler, self.intercept)
        problem = _problem(train, fitted, frame)
        l1, l2, tol = self.l1 * fitted.mass, self.l2 * fitted.mass, self._own_tol
        solved = problem.solve_chains(l1, l2, self.runs, tol)
        is_sure = np.isfinite(solved.slopes.sum(axis=1))
        if not is_sure.any():
            return None
        members = [member for member, sure in zip(self.members, is_sure, strict=True) if sure]
        fit = LassoFit(
            members,
            solved.slopes[is_sure],
            solved.slack[is_sure],
            None if isinstance(fitted, Moments) else solved.columns,
            frame,
            train,
        )
        for run in self.runs if is_checked else ():
            last = run[-1]
            excess = np.inf
            if isinstance(fitted, Moments) and self.steps[-1].get("selection") == "cyclic":
                # These are the estimator's very steps, with half of its iterations.
                limits = l1[last], l2[last], self.tol, self.max_iter // 2
                excess = problem.excess_after_descent(solved.slopes[last], *limits)
            if not excess <= NEAR:
                doubted = self.candidates[run[is_sure[run]]].tolist()
                fit.doubts = {**fit.doubts, **dict.fromkeys(doubted, excess)}
        return fit

    @property
    def _own_tol(self) -> float:
        """The tolerance for iterating, well inside the estimator's."""
        return max(min(self.tol, 1e-4) / 30, FINEST_TOL)


def _summary(train: Sample) -> Summary:
    matrix = train.data.matrix
    widest = 0 if sparse.issparse(matrix) else min(len(train), WIDEST_GRAM)
    kind = Moments if matrix.shape[1] <= max(widest, ALWAYS_GRAM) else Marginals
    return summary(train, kind, train.data.fit_weights is not None)


def _problem(train: Sample, fitted: Summary, frame: Coordinates) -> "GramProblem":
    from foldwise.linalg.elastic_net.problem import GramProblem, WideProblem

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
