"""Cubic smoothing splines by effective degrees of freedom, in time linear in the rows."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.polynomial import chebyshev

from foldwise.linalg.left_out import from_leverage

NODES = 14  # Chebyshev nodes, which interpolate a fit to rounding error over a factor of e in give
LEAST_SLACK = 1e-3  # the df lost with a row is divided by one minus its leverage too


@dataclass(frozen=True, eq=False)
class Splines:
    """Piecewise cubics, by their `values` and `slopes` (c, m) at the knots; straight beyond."""

    knots: np.ndarray
    values: np.ndarray
    slopes: np.ndarray

    def at(self, x: np.ndarray) -> np.ndarray:
        """Evaluate every spline: (c, len(x))."""
        inside = x.clip(self.knots[0], self.knots[-1])
        left = np.searchsorted(self.knots, inside).clip(min=1) - 1
        gap, beyond = self.knots[left + 1] - self.knots[left], x - inside
        u = (inside - self.knots[left]) / gap
        share = u * u * (3 - 2 * u)
        values = self.values.take(left, axis=1) * (1 - share)
        values += self.values.take(left + 1, axis=1) * share
        values += self.slopes.take(left, axis=1) * (gap * u * (1 - u) ** 2 + beyond.clip(max=0))
        values += self.slopes.take(left + 1, axis=1) * (gap * u * u * (u - 1) + beyond.clip(min=0))
        return values


class Smoother:
    """Rows gathered at their distinct x. Rows without weight make no knot."""

    def __init__(self, x: np.ndarray, y: np.ndarray, weights: np.ndarray | None) -> None:
        self.x, self.y = x, y
        self.counted = np.ones(len(x), bool) if weights is None else weights > 0
        self.knots, self.knot_of = np.unique(x[self.counted], return_inverse=True)
        w = np.ones(len(x)) if weights is None else weights[self.counted]
        self.row_weights = w / w.max(initial=0)
        self.weights = np.bincount(self.knot_of, self.row_weights)
        self.centre = self.row_weights @ y[self.counted] / (self.weights.sum() or 1)
        centred = y[self.counted] - self.centre
        self.means = np.bincount(self.knot_of, self.row_weights * centred) / self.weights

    @property
    def most_df_left_out(self) -> int:
        """The degrees of freedom that are still possible, whichever row is left out."""
        return len(self.knots) - bool((np.bincount(self.knot_of) == 1).any())

    @cached_property
    def _arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        gaps = np.diff(self.knots, append=self.knots[-1]) / (self.knots[-1] - self.knots[0])
        return gaps, self.weights, self.means

    def fit(self, dfs: np.ndarray) -> Splines:
        """Fit a spline for each df, which must lie between 2 and the number of knots."""
        return self._fit(dfs)[0]

    def _fit(self, dfs: np.ndarray) -> tuple[Splines, list[float], np.ndarray]:
        from foldwise.linalg.spline_kernels import fit_df

        gaps, weights, means = self._arrays
        # With many knots, df − 1 grows as the fourth root of the give.
        starts = 4 * np.log(8**0.5 * (dfs - 1) / (gaps**0.75 @ weights**0.25))
        found, room = np.empty((len(dfs), 3, len(gaps))), np.empty((len(gaps), 8))
        log_gives = [
            fit_df(gaps, weights, means, float(df), start, each, room)
            for df, start, each in zip(dfs, starts, found, strict=True)
        ]
        slopes = found[:, 1] / (self.knots[-1] - self.knots[0])
        return Splines(self.knots, found[:, 0] + self.centre, slopes), log_gives, found[:, 2]

    def left_out(self, df: float) -> np.ndarray:
        """Predict each row by the spline with `df` on all the others, or give NaN.

        Without a row, the same df needs a little more give, so the hat formula at one give is
        not enough. Fits at a few gives are interpolated to each row's own.
        """
        splines, (log_give,), leverages = self._fit(np.array([df]))
        if 2 < df < len(self.knots):
            fitted, leverage = self._at_own_gives(df, log_give)
        else:  # a line, or the knots' means, with or without the row
            fitted = splines.values[0, self.knot_of]
            leverage = leverages[0, self.knot_of] * self.row_weights
        predicted = np.empty(len(self.x))
        predicted[self.counted] = from_leverage(self.y[self.counted], fitted, leverage, LEAST_SLACK)
        if not self.counted.all():
            predicted[~self.counted] = splines.at(self.x[~self.counted])[0]
        return predicted

    def _at_own_gives(self, df: float, log_give: float) -> tuple[np.ndarray, np.ndarray]:
        from foldwise.linalg.spline_kernels import regain_df, sweep

        steps, to_series, to_derivative = _interpolation()
        found, room = np.empty((NODES, 3, len(self.knots))), np.empty((len(self.knots), 8))
        traces = [
            sweep(*self._arrays, give, each, room)
            for give, each in zip(np.exp(log_give + steps), found, strict=True)
        ]
        series = np.empty((len(self.knots), 3, NODES))
        np.matmul(found[:, 0].T, to_series, out=series[:, 0])
        np.matmul(found[:, 2].T, to_series, out=series[:, 1])
        np.matmul(series[:, 1], to_derivative, out=series[:, 2])
        fitted, leverage = np.empty((2, len(self.knot_of)))
        regain_df(df, traces @ to_series, series, self.knot_of, self.row_weights, fitted, leverage)
        return fitted + self.centre, leverage


@cache
def _interpolation() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return nodes in [0, 1], the map from values there to a series, and on to its derivative."""
    nodes = chebyshev.chebpts1(NODES)
    derivative = np.pad(chebyshev.chebder(np.eye(NODES), scl=2), ((0, 1), (0, 0)))
    return (nodes + 1) / 2, np.linalg.inv(chebyshev.chebvander(nodes, NODES - 1)).T, derivative.T
