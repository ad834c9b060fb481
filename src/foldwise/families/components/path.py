"""Regression on principal components, for every number of them."""

from collections.abc import Sequence

import numpy as np

from foldwise.common.errors import is_number
from foldwise.data import Data
from foldwise.engine.path import Fit
from foldwise.engine.paths.shortcut import Shortcut
from foldwise.engine.sample import Sample
from foldwise.engine.steps import Candidate, Step
from foldwise.engine.summaries import summary
from foldwise.families.components.problem import Components, solver_of
from foldwise.families.least_squares.path import LeastSquares
from foldwise.families.linear.fit import LinearFit
from foldwise.families.linear.scaling import squares
from foldwise.linalg.moments import Marginals, Moments, Summary

EXACT_SOLVERS = ("auto", "full", "covariance_eigh")


class PrincipalComponents(Shortcut):
    name = "principal components"
    covers = "`PCA` then `LinearRegression` or `Ridge`, alone or behind `StandardScaler`"
    method = (
        "One decomposition of each split's merged moments serves every number of components and "
        "every penalty."
    )
    pattern = "(StandardScaler )?PCA (LinearRegression|Ridge)"
    axes = ("n_components", "alpha")
    understood = {  # noqa: RUF012
        **LeastSquares.understood,
        "PCA": ("n_components", "copy", "whiten", "svd_solver", "random_state"),
    }

    def __init__(self, members: Sequence[Candidate]) -> None:
        super().__init__(members)
        self.model = LeastSquares([member.after(len(self.steps) - 1) for member in members])
        self.scaler, self.solver = self.step_of("StandardScaler"), self.steps[-2].get("svd_solver")
        asked = [member.steps[-2].get("n_components") for member in members]
        self.asked = np.array([np.inf if each is None else each for each in asked], float)

    @classmethod
    def objection(cls, steps: Sequence[Step]) -> str | None:
        if (solver := steps[-2].get("svd_solver")) not in EXACT_SOLVERS:
            return f"PCA's solver {solver!r} is not a direct one"
        return LeastSquares.objection(steps[-1:]) or super().objection(steps)

    @classmethod
    def takes(cls, steps: Sequence[Step]) -> bool:
        asked = steps[-2].get("n_components")
        is_count = isinstance(asked, int | np.integer) and asked >= 1
        is_share = is_number(asked) and 0 < asked < 1
        return (asked is None or is_count or is_share) and LeastSquares.takes(steps)

    def obstacle(self, data: Data) -> str | None:
        if (obstacle := super().obstacle(data)) is not None:
            return obstacle
        # Any training set from half of the rows to all of them would be treated alike.
        shapes = [(rows, data.matrix.shape[1]) for rows in (data.n // 2, data.n)]
        if all(
            (solver_of(self.solver, shape, self.asked) == "randomized").all() for shape in shapes
        ):
            return "PCA picks its randomised solver for X of this shape, unless svd_solver='full'"
        return None

    def prepare(self, train: Sample) -> float:
        _summary(train, weighted=False)
        rows, columns = len(train), train.data.matrix.shape[1]
        size = min(rows, columns)
        return (
            0.0 if size < 48 else 10 * size**3 + (rows * rows * columns if columns >= rows else 0)
        )

    def solve(self, train: Sample) -> Fit | None:
        plain, is_weighted = _summary(train, False), train.data.fit_weights is not None
        fitted = _summary(train, True) if is_weighted else plain
        if not (fitted.mass > 0 and np.isfinite(squares(plain)).all() and len(train) > 1):
            return None
        components = Components(train, plain, self.scaler)
        counts = components.counts(self.asked, self.solver)
        if not counts.any():
            return None
        solutions, frame = components.regress(
            fitted, counts, self.steps[-2].get("whiten"), self.model
        )
        fit = LinearFit.of_trusted(self.candidates, solutions, frame)
        if fit is not None:
            kept = counts[np.isfinite(solutions.sum(axis=1))]
            fit.detail = {"explained variance": components.explained[kept - 1]}
        return fit


def _summary(train: Sample, weighted: bool) -> Summary:
    is_wide = train.data.matrix.shape[1] >= len(train)
    return summary(train, Marginals if is_wide else Moments, weighted)
