"""A filter, then least squares: every size is a corner of one matrix of cross-products."""

from collections.abc import Sequence

import numpy as np

from foldwise.data import Data
from foldwise.engine.path import Fit
from foldwise.engine.paths.ranked import has_ranking, selectors_of
from foldwise.engine.paths.shortcut import Shortcut
from foldwise.engine.sample import Sample
from foldwise.engine.steps import Candidate, Step
from foldwise.families.least_squares.path import LeastSquares
from foldwise.families.least_squares.problem import SquaresProblem, is_harmless
from foldwise.families.linear.fit import LinearFit
from foldwise.linalg.solve import ridge_solve

_FILTERS = ("SelectKBest", "SelectPercentile")
_FILTER = f"({'|'.join(_FILTERS)})"


class Filtered(Shortcut):
    name = "filtered least squares"
    covers = (
        "`SelectKBest` or `SelectPercentile`, then `LinearRegression` or `Ridge`, with "
        "`StandardScaler` before or between"
    )
    method = (
        "The columns are ranked once a split, and every size is solved from one matrix of moments."
    )
    pattern = f"(StandardScaler {_FILTER}|{_FILTER}( StandardScaler)?) (LinearRegression|Ridge)"
    axes = ("alpha", "k", "percentile")
    solves_left_out = False

    def __init__(self, members: Sequence[Candidate]) -> None:
        super().__init__(members)
        self.at = [step.kind in _FILTERS for step in self.steps].index(True)
        self.unfiltered = LeastSquares([m._replace(steps=_unfiltered(m.steps)) for m in members])

    @classmethod
    def objection(cls, steps: Sequence[Step]) -> str | None:
        return LeastSquares.objection(_unfiltered(steps))

    @classmethod
    def takes(cls, steps: Sequence[Step]) -> bool:
        return LeastSquares.takes(steps) and any(map(has_ranking, steps))

    def obstacle(self, data: Data) -> str | None:
        is_wide = data.matrix is not None and 2 * data.matrix.shape[1] > data.n
        return super().obstacle(data) or ("X is wide" if is_wide else None)

    def prepare(self, train: Sample) -> float:
        return self.unfiltered.prepare(train)

    def solve(self, train: Sample) -> Fit | None:
        plain, X = self.unfiltered, train.X()
        problem = SquaresProblem(
            train, plain.scaler, plain.intercept, plain.penalties, plain.cutoff
        )
        if (
            not problem.is_sound
            or problem.is_wide
            or problem.is_offset
            or not is_harmless(plain.cutoff)
        ):
            return None
        try:
            X = self.steps[0].build(None).fit_transform(X) if self.at else X
            selectors = selectors_of([each.steps[self.at] for each in self.members], X, train)
            kept = np.array([each.get_support() for each in selectors])
        except Exception:
            return None  # refitting says what is wrong
        gram, solutions = problem.gram(), np.zeros(kept.shape)
        for mask in {each.tobytes(): each for each in kept}.values():
            alike, columns = np.flatnonzero((kept == mask).all(axis=1)), np.flatnonzero(mask)
            if len(columns):
                corner, cross = gram[np.ix_(columns, columns)], gram[-1, columns]
                solved = ridge_solve(corner, cross, plain.penalties[alike], plain.cutoff is None)
                solutions[np.ix_(alike, columns)] = solved
            else:
                solutions[alike] = np.nan
        return LinearFit.of_trusted(self.candidates, solutions, problem.frame)

    def fits(self, n_splits: int) -> int:
        return n_splits


def _unfiltered(steps: Sequence[Step]) -> tuple[Step, ...]:
    return tuple(step for step in steps if step.kind not in _FILTERS)
