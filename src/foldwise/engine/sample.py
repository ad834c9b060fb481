"""Lazy views of the rows of some blocks."""

import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from foldwise.data import Data, take_rows
from foldwise.designs.rounds import rows_of
from foldwise.metrics import Truth

Value = TypeVar("Value")

TILE_CELLS = 2**17  # numbers in a tile, so that it stays in the processor's cache


def tile_rows(width: int) -> int:
    """Return how many rows of this width to handle at a time."""
    return max(TILE_CELLS // max(width, 1), 256)


def dense_rows(matrix: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Copy some rows. `take` is faster, but would copy the whole of a matrix in another order."""
    return matrix.take(rows, 0) if matrix.flags.c_contiguous else matrix[rows]


class Blocks:
    """The data under one round's labelling, and the work that its splits share."""

    def __init__(self, data: Data, labels: np.ndarray | None = None, count: int = 1) -> None:
        self.data, self.count = data, count
        self.labels = np.zeros(data.n, np.uint8) if labels is None else labels
        self._shared: dict[Any, Any] = {}
        self._lock = threading.RLock()

    def shared(self, key: Any, compute: Callable[[], Value]) -> Value:
        """Compute something once for all the splits of this round."""
        if key not in self._shared:
            with self._lock:
                if key not in self._shared:
                    self._shared[key] = compute()
        return self._shared[key]

    def has_shared(self, key: Any) -> bool:
        """Say whether `shared` would return at once."""
        return key in self._shared

    def with_X(self, X: Any) -> "Blocks":
        """Return the same blocks with other predictors."""
        return Blocks(self.data.with_X(X), self.labels, self.count)

    def everything(self, seed: int = 0) -> "Sample":
        """Return the sample of all rows."""
        return Sample(self, np.ones(self.count, np.int8), self.rows_between(0, self.count), seed)

    @property
    def sizes(self) -> np.ndarray:
        """The number of rows in each block."""
        return self.shared("sizes", lambda: np.bincount(self.labels, minlength=self.count))

    def rows_between(self, first: int, stop: int) -> np.ndarray:
        """List the rows of blocks `first` to `stop - 1`."""
        if stop - first == self.count:
            return self.shared("rows", lambda: np.arange(self.data.n))
        order, starts = self.shared(
            "order",
            lambda: (np.argsort(self.labels, kind="stable"), np.r_[0, np.cumsum(self.sizes)]),
        )
        return order[starts[first] : starts[stop]]


class Sample:
    """The rows of `blocks`, those of each block taken `counts` times; or else the given `rows`.

    `seed` is for whatever is fitted to it at random. It is the same for every candidate.
    """

    __slots__ = ("_rows", "blocks", "counts", "seed", "split")

    def __init__(
        self,
        blocks: Blocks,
        counts: np.ndarray | None = None,
        rows: np.ndarray | None = None,
        seed: int = 0,
        split: int | None = None,
    ) -> None:
        self.blocks, self.counts, self._rows, self.seed = blocks, counts, rows, seed
        self.split = split  # the number of the run's split that trains on it, if one does

    @property
    def data(self) -> Data:
        """All the rows, of which this sample is some."""
        return self.blocks.data

    @property
    def rows(self) -> np.ndarray:
        """The positions in `data`, in the order in which an estimator sees them."""
        if self._rows is None:
            assert self.counts is not None
            if (block := self.only_block) is None:
                self._rows = rows_of(self.blocks.labels, self.counts)
            else:
                self._rows = self.blocks.rows_between(block, block + 1)
        return self._rows

    @property
    def only_block(self) -> int | None:
        """The block that this sample is, if it is exactly one."""
        return (
            int(self.counts.argmax())
            if self.counts is not None and self.counts.sum() == 1
            else None
        )

    def __len__(self) -> int:
        return len(self._rows) if self._rows is not None else int(self.counts @ self.blocks.sizes)

    @property
    def y(self) -> np.ndarray:
        """The target: values, or class codes."""
        return self.data.y[self.rows]

    @property
    def target(self) -> np.ndarray:
        """The target as the user spelled it."""
        return self.data.outcome.decode(self.y)

    @property
    def fit_weights(self) -> np.ndarray | None:
        """The weights for the final step's fit."""
        return None if self.data.fit_weights is None else self.data.fit_weights[self.rows]

    @property
    def truth(self) -> Truth:
        """What predictions for these rows are scored against."""
        return Truth.of(self.data, self.rows)

    def X(self) -> Any:
        """Copy the predictors, in the user's kind of container."""
        return take_rows(self.data.X, self.rows)

    def dense(self) -> np.ndarray:
        """Copy numeric predictors as a float64 array."""
        matrix = self.data.matrix
        if sparse.issparse(matrix):
            return np.asarray(matrix[self.rows].toarray(), np.float64)
        return np.asarray(dense_rows(matrix, self.rows), np.float64)

    def select(self, rows: np.ndarray) -> "Sample":
        """Return a sample of other rows of the same data."""
        return Sample(self.blocks, rows=rows, seed=self.seed)

    def tiles(self, size: int) -> list["Sample"]:
        """Cut into consecutive samples of at most `size` rows."""
        if len(self) <= size:
            return [self]
        return [self.select(self.rows[start : start + size]) for start in range(0, len(self), size)]

    def over(self, blocks: Blocks) -> "Sample":
        """Return the same rows of `blocks`, which differ only in their predictors."""
        return Sample(blocks, self.counts, self._rows, self.seed)

    def with_X(self, X: Any) -> "Sample":
        """Return these rows alone, with `X` as their predictors."""
        return Sample(
            Blocks(self.data.take(self.rows, X)),
            np.ones(1, np.int8),
            np.arange(len(self)),
            self.seed,
        )

    def as_scored(self, X: Any = None) -> Data:
        """Return these rows with a simpler outcome, whose weights come from them alone."""
        data = self.data.take(self.rows, X)
        data = replace(data, weights=data.fit_weights, weight_fit=True)
        return data.outcome.by_site(data, 0).scored

    def as_data(self) -> Data:
        """Return these rows as data to be split again. Copies of a row stay together."""
        data = self.data.take(self.rows)
        assert data.origin is not None
        if data.groups is None and np.bincount(data.origin).max() > 1:
            return replace(data, groups=data.origin)
        return data
