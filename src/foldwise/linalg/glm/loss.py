"""What the solvers need of a likelihood, for many fits to the same rows at once.

Shapes: b fits, n rows, q columns, a linear predictors, and d = a q coefficients in a fit.
Each fit has its own weights for the rows, so folds and bootstrap draws share one matrix product.
"""

from collections.abc import Callable
from functools import cache, cached_property
from typing import Any, Protocol

import numpy as np
from scipy import sparse

from foldwise.common.threads import spread

TILE_CELLS = 2**16  # linear predictors held at a time, so that they stay in the processor's cache
MOST_PAIR_CELLS = 2**20  # products of pairs of columns are kept up to this size


class Compiled(Protocol):
    """A loss for the proximal solver: a named tuple of arrays, whose methods numba can compile.

    `linear`, `state`, `residuals` and `out` are (a, n), and the rest (n,).
    """

    def update(
        self, linear: np.ndarray, weights: np.ndarray, state: np.ndarray, residuals: np.ndarray
    ) -> None:
        """Set `residuals` to minus the gradient by `linear`, and `state` to what `curve` needs."""

    def curve(
        self, state: np.ndarray, weights: np.ndarray, k: int, move: np.ndarray, out: np.ndarray
    ) -> None:
        """Set `out` to the Hessian by the linear predictors, times a `move` of the k-th."""


class Loss:
    """The weighted negative log-likelihood of `y`, given `design` (n, q)."""

    outputs = 1  # linear predictors for a row

    def __init__(self, design: Any, y: np.ndarray, offset: np.ndarray | None = None) -> None:
        self.is_sparse = sparse.issparse(design)
        self.design: Any = design if self.is_sparse else np.asfortranarray(design)
        self.y, self.offset = y, offset
        self.n, self.width = design.shape
        self.size = self.outputs * self.width

    def on_rows(self, rows: np.ndarray) -> "Loss":
        """Return the loss of some rows."""
        return self.like(self.design[rows] if self.is_sparse else self.design.T[:, rows].T, rows)

    def on_columns(self, columns: np.ndarray) -> "Loss":
        """Return the loss of some columns."""
        return self.like(self.design[:, columns], slice(None))

    @cached_property
    def extents(self) -> np.ndarray:
        """The most that a unit change in each coefficient moves a linear predictor: (d,)."""
        largest = abs(self.design).max(axis=0)
        largest = largest.toarray().ravel() if self.is_sparse else largest
        return largest if self.outputs == 1 else np.tile(largest, self.outputs)

    def sums_of_squares(self, weights: np.ndarray) -> np.ndarray:
        """Return each column's weighted sum of squares: (b, q)."""
        if self.is_sparse:
            return weights @ self._squared

        def of_tile(design: Any, rows: slice) -> np.ndarray:
            return weights[:, rows] @ (design * design)

        return self._total(of_tile, max(TILE_CELLS // self.width, 128), 20 * self.width)

    def linear(self, coefficients: np.ndarray) -> np.ndarray:
        """Return the linear predictors (b a, n)."""
        return self._linear(coefficients, self.design, slice(None))

    def _linear(self, coefficients: np.ndarray, design: Any, rows: slice) -> np.ndarray:
        linear = coefficients.reshape(-1, self.width) @ design.T
        if self.offset is not None:
            linear += self.offset[rows]
        return np.ascontiguousarray(linear)

    def _total(self, of_tile: Callable[[Any, slice], Any], size: int, work: int) -> Any:
        """Add up over tiles of `size` rows. `work` is the operations for one row."""
        if self.n <= 2 * size or self.is_sparse:
            return of_tile(self.design, slice(None))

        def of_run(starts: np.ndarray) -> Any:
            return sum(of_tile(self.design[i : i + size], slice(i, i + size)) for i in starts)

        starts = np.arange(0, self.n, size)
        runs = np.array_split(starts, min(8, len(starts)))
        return sum(spread(of_run, runs, self.n * work / 4))

    @cached_property
    def _squared(self) -> Any:
        return self.design.power(2)

    @cached_property
    def by_column(self) -> Any:
        """A sparse design in compressed-column form."""
        return self.design.tocsc()

    def like(self, design: Any, rows: Any) -> "Loss":
        """Return the loss of some rows, given another design for them."""
        raise NotImplementedError

    def values(self, linear: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return the losses (b,) at the linear predictors (b a, n). Only selection needs them."""
        raise NotImplementedError

    def gradient(self, coefficients: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return the gradients (b, d) at `coefficients` (b, d) under `weights` (b, n)."""
        raise NotImplementedError

    def hessian(self, linear: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return the Hessians (b, d, d) at the linear predictors (b a, n)."""
        raise NotImplementedError

    def diagonal(self, linear: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return the Hessians' diagonals (b, d), or something close that is quicker."""
        return self.hessian(linear, weights).diagonal(0, 1, 2)

    def compiled(self) -> Compiled:
        """Return the same loss for the proximal solver."""
        raise NotImplementedError


class RowLoss(Loss):
    """A sum over rows, which needs only each row's `_residuals` and `_variances`."""

    def gradient(self, coefficients: np.ndarray, weights: np.ndarray) -> np.ndarray:
        def of_tile(design: Any, rows: slice) -> np.ndarray:
            linear = self._linear(coefficients, design, rows)
            return self._residuals(linear, weights[:, rows], rows) @ design

        count = len(coefficients) * self.outputs
        size = max(TILE_CELLS // max(count, self.width // 2), 256)
        return self._total(of_tile, size, (count + 4) * (4 * self.width + 50)).reshape(
            coefficients.shape
        )

    def hessian(self, linear: np.ndarray, weights: np.ndarray) -> np.ndarray:
        def of_tile(design: Any, rows: slice) -> np.ndarray:
            return self._hessian(design, linear[:, rows], weights[:, rows], rows)

        size = max(TILE_CELLS // self.size, self.size, 512)
        return self._total(of_tile, size, self.size**2 * len(weights))

    def diagonal(self, linear: np.ndarray, weights: np.ndarray) -> np.ndarray:
        variances = self._variances(linear, weights, slice(None))
        return self.sums_of_squares(variances).reshape(len(weights), -1)

    def _products(self, design: Any, weights: np.ndarray) -> np.ndarray:
        """Return the columns' cross-products under each row of `weights`: (b, q, q)."""
        if self.is_sparse:
            return np.array([(design.T @ design.multiply(w[:, None])).toarray() for w in weights])
        is_small = self.n * self.width**2 <= 2 * MOST_PAIR_CELLS and design is self.design
        if is_small and (len(weights) >= 6 or "_pairs" in vars(self)):
            return (weights @ self._pairs.T).take(_pair_positions(self.width), axis=1)
        products = np.empty((len(weights), self.width, self.width))
        for roots, out in zip(np.sqrt(weights), products, strict=True):
            scaled = design.T * roots
            np.matmul(scaled, scaled.T, out=out)
        return products

    @cached_property
    def _pairs(self) -> np.ndarray:
        columns, first = self.design.T, 0
        pairs = np.empty((self.width * (self.width + 1) // 2, self.n))
        for index, column in enumerate(columns):
            np.multiply(columns[index:], column, out=pairs[first : first + self.width - index])
            first += self.width - index
        return pairs

    def _residuals(self, linear: np.ndarray, weights: np.ndarray, rows: slice) -> np.ndarray:
        raise NotImplementedError

    def _variances(self, linear: np.ndarray, weights: np.ndarray, rows: slice) -> np.ndarray:
        raise NotImplementedError

    def _hessian(
        self, design: Any, linear: np.ndarray, weights: np.ndarray, rows: slice
    ) -> np.ndarray:
        return self._products(design, self._variances(linear, weights, rows))


@cache
def _pair_positions(width: int) -> np.ndarray:
    first, second = np.triu_indices(width)
    positions = np.empty((width, width), np.intp)
    positions[first, second] = positions[second, first] = np.arange(len(first))
    return positions
