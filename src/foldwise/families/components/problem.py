"""One sample's principal components, and how far `PCA`'s own would agree with them."""

import numpy as np

from foldwise.engine.sample import Sample
from foldwise.engine.steps import Step
from foldwise.families.least_squares.path import LeastSquares
from foldwise.families.linear.scaling import EPSILON, Coordinates
from foldwise.linalg.moments import Moments, Summary
from foldwise.linalg.solve import nested_inverse_root

# The narrowest gap between eigenvalues, beside the terms they are summed from, at which rounding
# leaves the components nine digits, or in single precision three.
NARROWEST_GAP = EPSILON / 1e-9
NARROWEST_SINGLE_GAP = float(np.finfo(np.float32).eps) / 1e-3


def solver_of(solver: str, shape: tuple[int, int], asked: np.ndarray) -> np.ndarray:
    """Name the solver that `PCA` uses for each `n_components`, with infinity for None."""
    rows, columns = shape
    if solver != "auto":
        return np.full(len(asked), solver)
    if columns <= 1000 and rows >= 10 * columns:
        return np.full(len(asked), "covariance_eigh")
    is_truncated = (max(shape) > 500) & (asked >= 1) & (asked < 0.8 * min(shape))
    return np.where(is_truncated, "randomized", "full")


class Components:
    """The components of `train`, strongest first. Weights reach only the regression on them."""

    def __init__(self, train: Sample, plain: Summary, scaler: Step | None) -> None:
        self.train, self.scaler = train, scaler
        self.frame = Coordinates.of(train, plain, scaler, intercept=True)
        if isinstance(plain, Moments):
            gram = self.frame.gram(plain)
            self.rows, self.cross, products = None, gram[-1, :-1], gram[:-1, :-1]
        else:
            self.rows = self.frame.rows(train)
            self.cross, products = (
                (train.y - self.frame.y_centre) @ self.rows,
                self.rows @ self.rows.T,
            )
        values, vectors = np.linalg.eigh(products)
        self.values, self.vectors = np.maximum(values[::-1], 0), vectors[:, ::-1]
        self.explained = np.cumsum(self.values) / (self.values.sum() or 1.0)

    def counts(self, asked: np.ndarray, solver: str) -> np.ndarray:
        """Return how many components each candidate keeps; 0 where only `PCA` itself can tell."""
        most, is_share = len(self.values), asked < 1
        counts = np.where(np.isinf(asked), most, asked).clip(max=most + 1).astype(int)
        narrowest = (
            NARROWEST_SINGLE_GAP
            if self.train.data.matrix.dtype.name in ("float32", "float16")
            else NARROWEST_GAP
        )
        if is_share.any():
            margins = asked[is_share] + np.array([[-narrowest], [narrowest]])
            fewest, more = np.searchsorted(self.explained, margins) + 1
            counts[is_share] = np.where(fewest == more, fewest, most + 1)
        solvers = solver_of(solver, (len(self.train), len(self.cross)), asked)
        # Each solver subtracts the means; covariance_eigh does so only after squaring them.
        offset = len(self.train) * np.sum((self.frame.centre / self.frame.scale) ** 2)
        is_centred = self.scaler is not None and self.scaler.get("with_mean")
        terms = self.values[0] + np.sqrt(self.values[0] * offset)
        terms = terms + offset * ((solvers == "covariance_eigh") & (not is_centred))
        gaps = -np.diff(self.values, append=[0, 0])[counts - 1]
        return counts * ((gaps > narrowest * terms) & (solvers != "randomized"))

    def regress(
        self, fitted: Summary, counts: np.ndarray, whiten: bool, model: LeastSquares
    ) -> tuple[np.ndarray, Coordinates]:
        """Return the slopes of the scaled columns, (c, p), NaN where unsure, and their frame."""
        values, basis = self.values[: counts.max()], self.vectors[:, : counts.max()]
        if self.rows is not None:
            basis = self.rows.T @ (basis / np.sqrt(values))
        if whiten:
            basis = basis * np.sqrt((len(self.train) - 1) / values)
            values = np.full(len(values), len(self.train) - 1.0)
        frame = self.frame._replace(y_centre=0.0)
        if model.intercept:
            frame = frame._replace(centre=fitted.mean[:-1], y_centre=fitted.mean[-1])
        if self.train.data.fit_weights is None:
            along = self.cross @ basis / (values + model.penalties[:, None])
            along *= np.arange(len(values)) < counts[:, None]
            weakest = values[counts - 1] / values[0]
        else:
            gram = self._weighted_gram(fitted, frame, basis)
            along, weakest = _nested_ridge(
                gram, values * fitted.mass / len(self.train), counts, model.penalties
            )
        # LinearRegression drops directions below its cutoff.
        along[(counts == 0) | (weakest <= 1.01 * (model.cutoff or 0) ** 2)] = np.nan
        return along @ basis.T, frame

    def _weighted_gram(self, fitted: Summary, frame: Coordinates, basis: np.ndarray) -> np.ndarray:
        """Return the weighted products of the scores (k) with the scores and y (k + 1)."""
        if isinstance(fitted, Moments):
            products = basis.T @ frame.gram(fitted)[:-1]
            return np.column_stack([products[:, :-1] @ basis, products[:, -1]])
        table = np.column_stack([frame.rows(self.train) @ basis, self.train.y - frame.y_centre])
        return (table[:, :-1].T * self.train.fit_weights) @ table


def _nested_ridge(
    gram: np.ndarray, sizes: np.ndarray, counts: np.ndarray, penalties: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Solve on the first `counts` columns, whose sums of squares are roughly `sizes`.

    Also returns a lower bound on each one's smallest eigenvalue over its largest, or else 0.
    """
    along, weakest = np.zeros((len(counts), len(gram))), np.zeros(len(counts))
    for penalty in np.unique(penalties):
        shifted, scale = gram[:, :-1] + penalty * np.eye(len(gram)), np.sqrt(sizes + penalty)
        inverse = nested_inverse_root(shifted / scale / scale[:, None], unit=1.0)
        size = len(inverse)
        inverse = inverse / scale[:size, None]
        chosen = np.flatnonzero((penalties == penalty) & (counts > 0) & (counts <= size))
        last = counts[chosen] - 1
        along[chosen, :size] = np.cumsum(inverse * (gram[:size, -1] @ inverse), axis=1).T[last]
        traces = np.cumsum(shifted.diagonal()[:size]) * np.cumsum((inverse**2).sum(axis=0))
        weakest[chosen] = 1 / traces[last]
    return along, weakest
