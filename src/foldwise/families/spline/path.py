"""Smoothing splines over the degrees of freedom."""

from collections.abc import Collection, Sequence

import numpy as np

from foldwise.common.threads import spread
from foldwise.data import Data, Predictions
from foldwise.engine.path import Failed, Fit
from foldwise.engine.paths.shortcut import LeftOutFit, Shortcut
from foldwise.engine.sample import Sample
from foldwise.engine.steps import Candidate, Step
from foldwise.linalg.spline import Smoother, Splines
from foldwise.models.spline import is_df, too_few_knots

WORK_A_ROW = 2_000  # operations in the sweeps that find one df


class SmoothingPath(Shortcut):
    """A spline with given df is the same on any scale of x, so a scaler changes nothing."""

    name = "spline"
    covers = "`SmoothingSpline`"
    method = (
        "The rows are sorted and their ties gathered once for every df, and leave-one-out comes "
        "from a few fits to all rows."
    )
    pattern = "(StandardScaler )?SmoothingSpline"
    axes = ("df",)
    understood = {  # noqa: RUF012
        "StandardScaler": ("with_mean", "with_std"),
        "SmoothingSpline": ("df",),
    }

    def __init__(self, members: Sequence[Candidate]) -> None:
        super().__init__(members)
        self.dfs = self.values_of("df").astype(np.float64)

    @classmethod
    def takes(cls, steps: Sequence[Step]) -> bool:
        return is_df(steps[-1].get("df"))

    def obstacle(self, data: Data) -> str | None:
        return super().obstacle(data) or (
            "X has more than one column" if data.matrix.shape[1] > 1 else None
        )

    def prepare(self, train: Sample) -> float:
        return len(train) * len(self.dfs) * WORK_A_ROW

    def solve(self, train: Sample) -> Fit | None:
        smoother = _smoother(train)
        possible = self.dfs <= len(smoother.knots)
        if not possible.any():
            return None
        return _SplineFit(self.candidates[possible], smoother.fit(self.dfs[possible]))

    def leave_one_out(self, sample: Sample) -> Sequence[Fit] | None:
        if self.obstacle(sample.data):
            return None
        smoother = _smoother(sample)
        most = smoother.most_df_left_out

        def left_out(member: Candidate) -> Fit:
            alone = SmoothingPath(
                [member]
            )  # so that a row is refitted only for the df that needs it
            if alone.dfs[0] > most:
                return Failed(alone.candidates, too_few_knots(alone.dfs[0], most))
            predicted = np.empty(sample.data.n)
            predicted[sample.rows] = smoother.left_out(alone.dfs[0])
            return LeftOutFit(
                alone, sample, lambda tile: Predictions(value=predicted[None, tile.rows])
            )

        return spread(left_out, self.members, 3 * self.prepare(sample))


def _smoother(sample: Sample) -> Smoother:
    return Smoother(sample.dense()[:, 0], sample.y, sample.fit_weights)


class _SplineFit(Fit):
    def __init__(self, candidates: np.ndarray, splines: Splines) -> None:
        self.candidates, self.splines = candidates, splines

    def predict(self, sample: Sample, wanted: Collection[str]) -> Predictions:
        return Predictions(value=self.splines.at(sample.dense()[:, 0]))
