"""Partial least squares, for every number of components."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial

import numpy as np

from foldwise.common.errors import is_count, is_number
from foldwise.common.threads import spread
from foldwise.data import Predictions
from foldwise.engine.path import Fit
from foldwise.engine.paths.shortcut import Shortcut
from foldwise.engine.sample import Sample
from foldwise.engine.steps import Candidate, Step
from foldwise.engine.summaries import stacked_moments, summary
from foldwise.families.least_squares.problem import FURTHEST_MEAN
from foldwise.families.least_squares.several import Products, with_first_target
from foldwise.families.linear.fit import LinearFit
from foldwise.families.linear.scaling import (
    SCALER_PARAMETERS,
    Coordinates,
    is_constant,
    lie_far_out,
    squares,
)
from foldwise.families.pls.largest import from_largest
from foldwise.linalg.moments import Marginals, Moments, Summary
from foldwise.linalg.pls import pls_path

STACK_CELLS = 2**20  # numbers in the problems that are solved together, to stay in the cache
LEAST_SPREAD = 1e-6  # `PLSRegression` takes a residual under 2e-15 for zero, whatever its unit


class PartialLeastSquares(Shortcut):
    name = "partial least squares"
    covers = "`PLSRegression`, alone or behind `StandardScaler`, over `n_components`"
    method = (
        "The moments of each fold are computed once and merged, and one run on them serves every "
        "number of components. Those that rounding could steer share one fit of the estimator."
    )
    pattern = "(StandardScaler )?PLSRegression"
    axes = ("n_components",)
    understood = {  # noqa: RUF012
        "StandardScaler": SCALER_PARAMETERS,
        "PLSRegression": ("n_components", "scale", "max_iter", "tol", "copy"),
    }
    outcomes = ("numbers", "several numbers")
    solves_left_out = False

    def __init__(self, members: Sequence[Candidate]) -> None:
        super().__init__(members)
        self.sizes, scaler = self.values_of("n_components"), self.step_of("StandardScaler")
        self.scales_y = self.steps[-1].get("scale")
        self.scales_x = self.scales_y or (scaler is not None and scaler.get("with_std"))

    @classmethod
    def covered(cls, steps: Sequence[Step]) -> dict[str, bool]:
        tol, max_iter = steps[-1].get("tol"), steps[-1].get("max_iter")
        return {"tol": is_number(tol) and 0 <= tol < 1, "max_iter": is_count(max_iter, 2)}

    @classmethod
    def takes(cls, steps: Sequence[Step]) -> bool:
        return is_count(steps[-1].get("n_components"), 1)

    def solve_each(self, trains: Sequence[Sample]) -> Iterable[Fit | None]:
        p, rows = trains[0].data.matrix.shape[1], max(map(len, trains))
        is_wide = p >= rows
        if not is_wide:  # the blocks' own summaries are made on all cores
            summary(with_first_target(trains[0]), Moments, weighted=False)
        most, targets = min(self.sizes.max(), p), trains[0].data.outcome.width
        size = 1 if is_wide else max(1, STACK_CELLS // (p * (p + 4 * most * targets)))
        stacks = [trains[first : first + size] for first in range(0, len(trains), size)]
        work = 8 * len(trains) * most * p * min(p, rows)
        solved = spread(partial(self._solve_stack, is_wide), stacks, work)
        return [fit for fits in solved for fit in fits]

    def _solve_stack(self, is_wide: bool, trains: Sequence[Sample]) -> list[Fit | None]:
        firsts = [with_first_target(train) for train in trains]
        of: Summary = (
            Marginals.stack([summary(firsts[0], Marginals, weighted=False)])
            if is_wide
            else stacked_moments(firsts, weighted=False)
        )
        idle, norms = is_constant(of), np.sqrt(squares(of)[:, :-1])
        scale = np.where(idle, np.inf, norms if self.scales_x else 1.0)
        if is_wide:
            rows, Y = trains[0].dense(), trains[0].y.reshape(len(trains[0]), -1)
            rows -= of.mean[0, :-1]
            levels = Y.mean(axis=0)[None]
            cross, y_squares = ((Y - levels).T @ rows)[None], len(Y) * Y.var(axis=0)[None]
        elif trains[0].data.y.ndim == 1:
            levels, cross, y_squares = of.mean[:, -1:], of.spread[:, -1:, :-1], squares(of)[:, -1:]
        else:
            products = Products.stack([Products.of(train, weighted=False) for train in trains])
            levels, cross, y_squares = products.y_mean, products.crosses.mT, products.squares

        def times_gram(vectors: np.ndarray) -> np.ndarray:
            each = (vectors / scale[:, None])[:, :, None]  # BLAS is quicker with one at a time
            found = each @ rows.T @ rows if is_wide else each @ of.spread[:, None, :-1, :-1]
            return found[:, :, 0] / scale[:, None]

        y_norms, far = np.sqrt(y_squares), lie_far_out(of, FURTHEST_MEAN) | idle
        y_scale = np.where(self.scales_y & (y_norms > 0), y_norms, 1.0)
        most = min(self.sizes.max(), scale.shape[1], max(map(len, trains)))
        paths = pls_path(
            times_gram,
            cross / y_scale[..., None] / scale[:, None],
            norms / scale,
            y_norms / y_scale,
            most,
            self.steps[-1].get("tol"),
            self.steps[-1].get("max_iter"),
        )
        deviations = y_norms / np.sqrt(of.mass)[:, None]
        least = np.maximum(np.abs(levels) / FURTHEST_MEAN, 0 if self.scales_y else LEAST_SPREAD)
        fits: list[Fit | None] = []
        for i, train in enumerate(trains):
            slopes = paths[i, self.sizes.clip(max=most) - 1] * y_scale[i, :, None]
            sure = (self.sizes <= most) & np.isfinite(slopes.sum(axis=(1, 2)))
            # A column that is nearly constant is scaled up by the estimator, rounding and all.
            varies = far[i].any() and np.diff(_columns(train, far[i]), axis=0).any()
            if varies or not (sure.any() and (deviations[i] > least[i]).all()):
                fits.append(None)
                continue
            candidates, slopes, centre = self.candidates[sure], slopes[sure], of.mean[i, :-1]
            fits.append(
                LinearFit(candidates, slopes[:, 0], Coordinates(centre, scale[i], levels[i, 0]))
                if train.data.y.ndim == 1
                else _SeveralFit(candidates, slopes / scale[i], centre, levels[i])
            )
        return fits

    def finish(self, train: Sample, left_out: Collection[int]) -> Iterator[Fit]:
        members = [each for each in self.members if each.position in left_out]
        fits = [] if self.obstacle(train.data) else from_largest(members, train)
        yield from fits
        if rest := set(left_out).difference(*(fit.candidates for fit in fits)):
            yield from super().finish(train, rest)


def _columns(sample: Sample, which: np.ndarray) -> np.ndarray:
    return sample.data.matrix[np.ix_(sample.rows, np.flatnonzero(which))]


class _SeveralFit(Fit):
    def __init__(
        self, candidates: np.ndarray, slopes: np.ndarray, centre: np.ndarray, levels: np.ndarray
    ) -> None:
        self.candidates, self.slopes, self.centre, self.levels = candidates, slopes, centre, levels

    def predict(self, sample: Sample, wanted: Collection[str]) -> Predictions:
        return Predictions(value=(sample.dense() - self.centre) @ self.slopes.mT + self.levels)
