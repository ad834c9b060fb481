"""Best subset and stepwise selection over the number of columns, from merged moments."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.linalg import lapack

from foldwise.common.errors import FoldwiseError, is_count
from foldwise.common.threads import spread
from foldwise.engine.path import Failed, Fit
from foldwise.engine.paths.shortcut import Shortcut
from foldwise.engine.sample import Sample
from foldwise.engine.steps import Candidate, Step
from foldwise.engine.summaries import summary, with_target
from foldwise.families.least_squares.problem import FURTHEST_MEAN, NEAR_MEAN
from foldwise.families.linear.fit import LinearFit
from foldwise.families.linear.scaling import SCALER_PARAMETERS, Coordinates
from foldwise.linalg.moments import Moments, Root, Summary
from foldwise.linalg.selection import ShortRoot, select

MOST_INFLATION = 1e5  # beyond this, a refit's last digits are its own rounding
LEAST_RECIPROCAL = 1e-3  # of the root's condition number, for moments to keep enough digits


class Subsets(Shortcut):
    name = "subsets"
    covers = "`BestSubset` and `Stepwise`, alone or behind `StandardScaler`, over `size`"
    method = (
        "The moments of each fold are computed once and merged, and one search of each training "
        "set selects the columns for every size."
    )
    pattern = "(StandardScaler )?(BestSubset|Stepwise)"
    axes = ("size",)
    understood = {  # noqa: RUF012
        "StandardScaler": SCALER_PARAMETERS,
        "BestSubset": ("size",),
        "Stepwise": ("size", "direction"),
    }

    def __init__(self, members: Sequence[Candidate]) -> None:
        super().__init__(members)
        self.sizes, self.selector = self.values_of("size").tolist(), self.steps[-1].build(None)

    @classmethod
    def takes(cls, steps: Sequence[Step]) -> bool:
        return is_count(steps[-1].get("size"), 0)

    def prepare(self, train: Sample) -> float:
        rows, columns = len(train), train.data.matrix.shape[1]
        try:
            self.selector.method_for(columns)
        except FoldwiseError:
            return 0.0
        if rows > columns:
            _root_of(train)
        if self.steps[-1].kind == "BestSubset":
            return 2.0**columns
        return min(rows, columns) * columns * max(self.sizes)

    def solve_each(self, trains: Sequence[Sample]) -> Iterable[Fit | None]:
        refusals: list[Fit] = []

        def solve(train: Sample) -> Fit | None:
            # A refusal costs the whole budget, and one is enough to leave every size unscored.
            fit = refusals[0] if refusals else self.solve(train)
            if isinstance(fit, Failed):
                refusals.append(fit)
            return fit

        return spread(solve, trains, len(trains) * self.prepare(trains[0]))

    def solve(self, train: Sample) -> Fit | None:
        try:
            method = self.selector.method_for(train.data.matrix.shape[1])
            rows = _root_of(train)
            if not (rows.mass > 0 and np.isfinite(rows.spread).all()):
                return None
            found = select(method, rows, len(train), self.sizes)
        except FoldwiseError as refusal:
            return Failed(self.candidates, refusal)
        # Neither the selection nor the fit depends on a scaler, except through rounding.
        deviations = np.linalg.norm(rows.spread[:, :-1], axis=0) / np.sqrt(rows.mass)
        far = np.abs(rows.mean[:-1]) > FURTHEST_MEAN * deviations
        is_offset = (np.abs(rows.mean[:-1]) > NEAR_MEAN * deviations).any()
        if is_offset and _distinct_rows(train) <= len(far) + 1:
            return None  # the rounding in a far mean could pass for one more row
        found.slopes[(found.inflation > MOST_INFLATION) | found.slopes[:, far].any(axis=1)] = np.nan
        frame = Coordinates(rows.mean[:-1], np.ones(len(far)), rows.mean[-1])
        return LinearFit.of_trusted(self.candidates, found.slopes, frame)


def _distinct_rows(train: Sample) -> int:
    weights = train.fit_weights
    return len(np.unique(train.rows if weights is None else train.rows[weights > 0]))


def _root_of(train: Sample) -> Summary:
    """Summarise [X, y] by a root: of the moments where they keep enough digits, else by QR."""
    weighted = train.data.fit_weights is not None
    if len(train) <= train.data.matrix.shape[1]:
        return ShortRoot.of(with_target(train), train.fit_weights)
    moments = summary(train, Moments, weighted)
    lengths = np.sqrt(moments.spread.diagonal())
    if lengths.all():
        upper, failed = lapack.dpotrf(moments.spread / lengths / lengths[:, None])
        if not failed and lapack.dtrcon(upper)[0] * len(lengths) ** 0.5 > LEAST_RECIPROCAL:
            return Root(moments.mass, moments.mean, upper * lengths)
    return summary(train, Root, weighted)
