"""Each row's nearest training rows, in order, from one search that a round's splits share."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from foldwise.engine.paths.scaling import EPSILON, Coordinates, is_constant
from foldwise.engine.sample import Sample, tile_rows
from foldwise.engine.steps import Step
from foldwise.engine.summaries import summary
from foldwise.linalg.moments import Marginals
from foldwise.linalg.nearest import Index, Nearest, squared_norms

SPARE = 4  # neighbours beyond the largest k, which show where a tie ends
LEAST_KEPT = 0.1  # of a column's variance, when a row is taken from it
MOST_SHARED = 2**26  # neighbours that a round may keep for all its rows


class Neighbours(NamedTuple):
    """The neighbours of m rows, nearest first, ending with at least one that is unknown."""

    rows: np.ndarray  # (m, count): positions in the data; -1 for unknown
    squares: np.ndarray  # (m, count): squared distances; for the unknown, a lower bound

    @classmethod
    def ranked(
        cls, rows: np.ndarray, squares: np.ndarray, horizon: np.ndarray, count: int
    ) -> "Neighbours":
        """Sort candidates and keep `count`. Beyond the horizon, others may come between them."""
        order, width = np.argsort(squares, axis=1)[:, : count + 1], min(count + 1, rows.shape[1])
        found = cls(np.full((len(rows), count + 1), -1), np.full((len(rows), count + 1), np.inf))
        order = order + rows.shape[1] * np.arange(len(rows))[:, None]
        found.rows[:, :width], found.squares[:, :width] = rows.take(order), squares.take(order)
        found.rows[found.squares >= horizon[:, None]] = -1
        found.rows[:, -1] = -1
        np.minimum(found.squares, horizon[:, None], out=found.squares)
        return found


class Space:
    """The distances of a model fitted to `train`: Minkowski's, after its scaler."""

    def __init__(self, train: Sample, scaler: Step | None, power: float) -> None:
        self.train, self.scaler, self.power = train, scaler, power
        self.marginals = summary(train, Marginals, False)
        self.frame = Coordinates.of(train, self.marginals, scaler, intercept=False)
        self.centred = self.frame._replace(centre=self.marginals.mean[:-1])
        self._index: Index | None = None

    @property
    def rescales(self) -> bool:
        """Whether distances depend on the training rows."""
        return self.scaler is not None and self.scaler.get("with_std")

    @cached_property
    def scale_error(self) -> float:
        """The share by which a variance, merged from blocks, may differ from the scaler's."""
        if not self.rescales:
            return 0.0
        offsets = np.abs(self.centred.centre) / self.frame.scale
        return 1e-12 + 16 * EPSILON * offsets.max(where=~is_constant(self.marginals), initial=0)

    def left_out_scale(self, sample: Sample) -> tuple[np.ndarray, np.ndarray]:
        """Return the scales without each training row in `sample`, and whether they kept digits."""
        n, varies = len(self.train), ~is_constant(self.marginals)
        if not self.rescales:
            return self.frame.scale, np.ones(len(sample), bool)
        kept = (1 - self.centred.rows(sample) ** 2 / (n - 1)) * n / (n - 1)
        scale = self.frame.scale * np.sqrt(np.where(varies, np.maximum(kept, LEAST_KEPT), 1))
        return scale, (kept > LEAST_KEPT).all(axis=1)

    def search(self, sample: Sample, count: int) -> Neighbours:
        """Search the training rows themselves."""
        if self._index is None:
            queries = max(len(sample), self.train.data.n - len(self.train))
            self._index = Index(self.centred.rows(self.train), self.power, queries, rough=False)
        near = self._index.nearest(self.centred.rows(sample), count)
        rows = self.train.rows[near.rows]
        return Neighbours.ranked(rows, self.measure(sample, rows), near.horizon, count)

    def measure(
        self, sample: Sample, rows: np.ndarray, scale: np.ndarray | None = None
    ) -> np.ndarray:
        """Return the squared distances to some `rows` for each of the sample's, from differences."""
        matrix, queries, squares = self.train.data.matrix, sample.dense(), np.empty(rows.shape)
        shrink = np.broadcast_to(1 / (self.frame.scale if scale is None else scale), queries.shape)
        size = max(1, tile_rows(1) // 2 // (rows.shape[1] * queries.shape[1]))
        for start in range(0, len(rows), size):
            piece = slice(start, start + size)
            near = (
                matrix.take(rows[piece], axis=0)
                if matrix.flags.c_contiguous
                else matrix[rows[piece]]
            )
            differences = near.astype(np.float64, copy=False)
            differences -= queries[piece, None]
            if self.power == 2 and self.rescales:
                differences *= differences
                squares[piece] = (differences @ shrink[piece, :, None] ** 2)[..., 0]
                continue
            if self.rescales:
                differences *= shrink[piece, None]
            squares[piece] = squared_norms(differences, self.power)
        return squares


class SharedSearch:
    """Every row's neighbours among all the rows. A split keeps those that it trains on."""

    def __init__(self, space: Space, count: int) -> None:
        points = space.centred.rows(space.train)
        self.scale = space.frame.scale
        self.near: Nearest = Index(points, space.power, len(points), True).nearest(points, count)

    @staticmethod
    def length(count: int, n: int, trained: int, rescales: bool) -> int:
        """Return how many neighbours leave `count` among `trained` rows, for nearly every row."""
        share = trained / n
        enough = (count + 1 + 2 * np.sqrt(count * (1 - share))) / share
        return int(enough * (1 + rescales * min(0.5, 5 / np.sqrt(n)))) + 1

    def among(
        self,
        space: Space,
        sample: Sample,
        count: int,
        left_out_scale: np.ndarray | None = None,
    ) -> Neighbours:
        """Find the neighbours in `space`; or with each row's own scale, among all other rows."""
        rows, train = self.near.rows[sample.rows], space.train
        scale = space.frame.scale if left_out_scale is None else left_out_scale
        squares = space.measure(sample, rows, scale)
        if left_out_scale is None:
            assert train.counts is not None
            squares[train.counts[train.blocks.labels[rows]] == 0] = np.inf
        else:
            squares[rows == sample.rows[:, None]] = np.inf
        horizon = self.near.horizon[sample.rows] * (self.scale / scale).min(axis=-1) ** 2
        return Neighbours.ranked(rows, squares, horizon, count)
