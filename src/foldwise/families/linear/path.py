"""The shortcut of a likelihood with a penalty, for all the folds and penalties together."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse

from foldwise.common.errors import is_number
from foldwise.common.threads import spread
from foldwise.data import Data
from foldwise.engine.path import Fit
from foldwise.engine.paths.shortcut import Shortcut
from foldwise.engine.sample import Sample
from foldwise.engine.steps import Candidate
from foldwise.families.linear.doubts import doubts_of
from foldwise.families.linear.problem import MOST_CELLS, Settings, WeightedProblem
from foldwise.linalg.glm.ridge_path import Solutions


class WeightedShortcut(Shortcut):
    """Solves together the training sets that pose the same `problem`."""

    def __init__(
        self, members: Sequence[Candidate], settings: Settings, strengths: Sequence[float]
    ) -> None:
        super().__init__(members)
        self.settings = settings
        # The distinct penalties from the strongest down, and which of them each candidate has.
        negated, self.ranks = np.unique_inverse(-np.array(strengths, float))
        self.strengths = np.abs(negated)

    def seen_by(self, data: Data, counts: np.ndarray) -> Hashable:
        """Return what training sets must share to be solved together. If false, one is refitted."""
        raise NotImplementedError

    def problem(self, sample: Sample, counts: np.ndarray, seen: Any) -> WeightedProblem:
        """Pose the training sets that take `sample`'s rows `counts` (s, n) times."""
        raise NotImplementedError

    def obstacle(self, data: Data) -> str | None:
        if not (sparse.issparse(data.matrix) and data.is_finite):
            return super().obstacle(data)
        return "sparse X can't be centred" if self.settings.centres else None

    def chains(self, data: Data) -> Sequence[Sequence[Candidate]]:
        return [[self.members[index] for index in np.argsort(self.ranks)]]

    def solve(self, train: Sample) -> Fit | None:
        return next(iter(self.solve_each([train])))

    def solve_each(self, trains: Sequence[Sample]) -> Iterable[Fit | None]:
        data = trains[0].data
        cells = data.n if self.settings.shares_design else data.matrix.size + data.n
        at_once = max(2, MOST_CELLS // cells)
        for first in range(0, len(trains), at_once):
            yield from self._solve_together(trains[first : first + at_once])

    # Whatever overflows becomes NaN, and so is refitted.
    @np.errstate(all="ignore")
    def _solve_together(self, trains: Sequence[Sample]) -> list[Fit | None]:
        data, counts = trains[0].data, np.array([counts_of(train) for train in trains])
        seen = [self.seen_by(data, each) for each in counts]
        alike: dict[Hashable, list[int]] = {}
        for index, key in enumerate(seen):
            if key:
                alike.setdefault(key if self.settings.shares_design else index, []).append(index)

        def solve(group: list[int]) -> tuple[WeightedProblem, Solutions]:
            rows = np.flatnonzero(counts[group].any(axis=0))
            theirs = counts[group].take(rows, axis=1).astype(np.float64)
            problem = self.problem(trains[group[0]].select(rows), theirs, seen[group[0]])
            return problem, problem.solve(self.strengths)

        groups, fits = list(alike.values()), list[Fit | None]([None] * len(trains))
        work = (
            0
            if self.settings.shares_design
            else 10 * len(groups) * (len(self.strengths) + 2) * data.matrix.size
        )
        for group, (problem, solved) in zip(groups, spread(solve, groups, work), strict=True):
            for index, fit in zip(group, self._fits(problem, solved), strict=True):
                fits[index] = fit
        return fits

    def _fits(self, problem: WeightedProblem, solved: Solutions) -> Iterator[Fit | None]:
        """Yield each set's fit of the candidates that have a clear optimum."""
        found = np.isfinite(solved.coefficients.sum(axis=2)) & ~problem.is_offset[:, None]
        doubts = doubts_of(problem, self.strengths, solved)[:, self.ranks]
        for optima, kept, hardness in zip(
            solved.coefficients, found[:, self.ranks], doubts, strict=True
        ):
            fit = (
                problem.fit(self.candidates[kept], optima[self.ranks[kept]]) if kept.any() else None
            )
            if fit is not None and (hard := kept & (hardness > 1)).any():
                fit.doubts = dict(zip(self.candidates[hard].tolist(), hardness[hard], strict=True))
            yield fit


def stops_validly(settings: Settings) -> dict[str, bool]:
    """Say which of the parameters that stop a solver have values that it takes."""
    return {
        "tol": is_number(settings.tol) and 0 <= settings.tol < 1,
        "max_iter": isinstance(settings.max_iter, Integral) and settings.max_iter > 0,
    }


def counts_of(train: Sample) -> np.ndarray:
    """Count how often each row of the data is trained on."""
    if train.counts is None:
        return np.bincount(train.rows, minlength=train.data.n)
    return train.counts[train.blocks.labels]
