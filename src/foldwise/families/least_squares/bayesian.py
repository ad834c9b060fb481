"""Conjugate linear regression, whose posterior mean is ridge regression's solution."""

from collections.abc import Sequence

from foldwise.data import Data
from foldwise.engine.path import Path
from foldwise.engine.paths.shortcut import Shortcut
from foldwise.engine.steps import Candidate, Step
from foldwise.families.least_squares.path import LeastSquares, as_ridge
from foldwise.families.linear.scaling import SCALER_PARAMETERS


class PosteriorMean(LeastSquares):
    name = "posterior mean"
    covers = "`BayesianLinear`, alone or behind `StandardScaler`"
    method = "The posterior mean is a ridge solution, so it shares the least-squares shortcut."
    pattern = "(StandardScaler )?BayesianLinear"
    understood = {  # noqa: RUF012
        "StandardScaler": SCALER_PARAMETERS,
        "BayesianLinear": ("alpha", "noise", "noise_rows", "fit_intercept"),
    }

    def __init__(self, members: Sequence[Candidate]) -> None:
        super().__init__([as_ridge(member) for member in members])
        self.members, self.steps = members, members[0].steps  # what is refitted is the user's own

    @classmethod
    def objection(cls, steps: Sequence[Step]) -> str | None:
        if steps[-1].build(None).set_params(alpha=0).objection():
            return "BayesianLinear's prior is not valid"
        return super(LeastSquares, cls).objection(steps)

    def for_several_targets(self) -> Path | None:
        return LeastSquares([as_ridge(member) for member in self.members]).for_several_targets()

    def obstacle(self, data: Data) -> str | None:
        return Shortcut.obstacle(self, data)
