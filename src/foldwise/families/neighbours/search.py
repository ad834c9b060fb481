"""Each row's nearest training rows, in order, from one search that a round's splits share."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np

from foldwise.common.threads import spread
from foldwise.engine.sample import Sample, dense_rows, tile_rows
from foldwise.engine.steps import Step
from foldwise.engine.summaries import summary
from foldwise.families.linear.scaling import EPSILON, Coordinates, is_constant
from foldwise.families.neighbours.nearest import Index, squared_norms
from foldwise.linalg.moments import Marginals

Value = TypeVar("Value")

SPARE = 3  # neighbours beyond the largest k, which show where a tie ends
LEAST_KEPT = 0.1  # of a column's variance, when a row is taken from it
MOST_SHARED = 2**25  # neighbours that a round may keep for all its rows
MOST_TERMS = 2**24  # and squared differences, which each split's scaler weights anew
FEW_QUERIES = 32


class Nearest(NamedTuple):
    """The neighbours of m rows, nearest first, ending with at least one that is unknown."""

    rows: np.ndarray  # (count, m): positions in the data; -1 for unknown
    squares: np.ndarray  # (count, m): squared distances; for the unknown, a lower bound

    @classmethod
    def ranked(
        cls, rows: np.ndarray, squares: np.ndarray, horizon: np.ndarray, count: int
    ) -> "Nearest":
        """Sort candidates (m, any) and keep `count`. Past the horizon, others may come between."""
        order, m = np.argsort(squares, axis=1)[:, : count + 1], len(rows)
        order = np.ascontiguousarray(order.T) + rows.shape[1] * np.arange(m)
        found = cls(np.full((count + 1, m), -1), np.full((count + 1, m), np.inf))
        found.rows[: len(order)], found.squares[: len(order)] = (
            rows.take(order),
            squares.take(order),
        )
        found.rows[found.squares >= horizon] = -1
        found.rows[-1] = -1
        np.minimum(found.squares, horizon, out=found.squares)
        return found

    def without(self, unwanted: np.ndarray, count: int) -> "Nearest":
        """Close up the gaps that the `unwanted` leave, and keep `count`."""
        length, m = self.rows.shape
        sources = np.full((max(length, count + 1), m), length - 1, np.int32)
        slots, flat = np.arange(m), sources.ravel()
        for place, is_wanted in enumerate(~unwanted[:-1]):
            flat[slots] = place  # an unwanted one is overwritten by the next
            slots += m * is_wanted
        flat[slots] = length - 1
        sources = sources[: count + 1] * m + np.arange(m)
        rows = self.rows.take(sources)
        rows[-1] = -1
        return Nearest(rows, self.squares.take(sources))


class Space:
    """The distances of a model fitted to `train`: Minkowski's, after its scaler."""

    def __init__(self, train: Sample, scaler: Step | None, power: float) -> None:
        self.train, self.scaler, self.power = train, scaler, power
        self.marginals = summary(train, Marginals, False)
        self.frame = Coordinates.of(train, self.marginals, scaler, intercept=False)
        self.centred = self.frame._replace(centre=self.marginals.mean[:-1])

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

    @cached_property
    def is_trained(self) -> np.ndarray:
        """Whether each row of the data is a training row."""
        assert self.train.counts is not None
        return (self.train.counts > 0)[self.train.blocks.labels]

    def left_out_scale(self, sample: Sample) -> tuple[np.ndarray, np.ndarray]:
        """Return the scales without each training row in `sample`, and whether they kept digits."""
        n, varies = len(self.train), ~is_constant(self.marginals)
        if not self.rescales:
            return self.frame.scale, np.ones(len(sample), bool)
        kept = (1 - self.centred.rows(sample) ** 2 / (n - 1)) * n / (n - 1)
        scale = self.frame.scale * np.sqrt(np.where(varies, np.maximum(kept, LEAST_KEPT), 1))
        return scale, (kept > LEAST_KEPT).all(axis=1)

    @cached_property
    def _index(self) -> Index:
        queries = self.train.data.n - len(self.train)
        rows = self.centred.rows(self.train)
        return Index(rows, self.power, queries if queries > 0 else len(rows), rough=False)

    @cached_property
    def _index_for_few(self) -> Index:
        return Index(self.centred.rows(self.train), self.power, 1, rough=False)

    def search(self, sample: Sample, count: int) -> Nearest:
        """Search the training rows themselves. A few stray queries don't repay building a tree."""
        index = self._index_for_few if len(sample) <= FEW_QUERIES else self._index
        near = index.nearest(self.centred.rows(sample), count)
        rows = self.train.rows[near.rows]
        return Nearest.ranked(rows, self.measure(sample, rows), near.horizon, count)

    def measure(
        self, sample: Sample, rows: np.ndarray, scale: np.ndarray | None = None
    ) -> np.ndarray:
        """Return squared distances from each of the sample's rows to its `rows` (m, any)."""
        scale = self.frame.scale if scale is None else scale
        parts = []
        for piece, differences in self.differences(sample, rows):
            if self.rescales:
                differences /= scale if scale.ndim == 1 else scale[piece, None]
            parts.append(squared_norms(differences, self.power))
        return np.concatenate(parts)

    def differences(self, sample: Sample, rows: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """Yield the differences that `measure` needs, in the units of X, a few rows at a time."""
        matrix, queries = self.train.data.matrix, sample.dense()
        size = max(1, tile_rows(1) // 2 // (rows.shape[1] * queries.shape[1]))
        for start in range(0, len(rows), size):
            piece = slice(start, start + size)
            near = dense_rows(matrix, rows[piece]).astype(np.float64, copy=False)
            near -= queries[piece, None]
            yield piece, near


class SharedSearch:
    """Every row's neighbours among all the rows. A split keeps those that it trains on."""

    def __init__(self, space: Space, count: int) -> None:
        sample, points = space.train, space.centred.rows(space.train)
        self.near = near = Index(points, space.power, len(points), True).nearest_to_each(count)
        self.scale, self.terms, self.ranked = space.frame.scale, None, None
        if not space.rescales:  # every split then ranks the rows alike

            def rank(tile: Sample) -> Nearest:
                rows, horizon = near.rows[tile.rows], near.horizon[tile.rows]
                return Nearest.ranked(rows, space.measure(tile, rows), horizon, rows.shape[1])

            parts = over_pieces(rank, sample, count)
            self.ranked = Nearest(*(np.hstack(each) for each in zip(*parts, strict=True)))
        elif space.power == 2 and near.rows.size * points.shape[1] <= MOST_TERMS:
            self.terms = np.empty((*near.rows.shape, points.shape[1]))
            for piece, differences in space.differences(sample, near.rows):
                np.square(differences, out=self.terms[piece])

    @staticmethod
    def length(count: int, n: int, trained: int, rescales: bool) -> int:
        """Return how many neighbours leave `count` among `trained` rows, for nearly every row."""
        share = trained / n
        spare = max(1.0, np.log10(n) - 2)  # among more rows, some have worse luck
        enough = (count + spare + 2 * np.sqrt(count * (1 - share))) / share
        return int(enough * (1 + rescales * min(0.5, 5 / np.sqrt(n)))) + 1

    def among(
        self,
        space: Space,
        sample: Sample,
        count: int,
        left_out_scale: np.ndarray | None = None,
    ) -> Nearest:
        """Find the neighbours in `space`; or with each row's own scale, among all other rows."""
        own = sample.rows

        def is_unwanted(rows: np.ndarray, own: np.ndarray) -> np.ndarray:
            return rows == own if left_out_scale is not None else ~space.is_trained.take(rows)

        if self.ranked is not None:
            found = Nearest(*(each.take(own, axis=1) for each in self.ranked))
            return found.without(is_unwanted(found.rows, own), count)
        rows, scale = (
            self.near.rows[own],
            space.frame.scale if left_out_scale is None else left_out_scale,
        )
        if self.terms is None or left_out_scale is not None:
            squares = space.measure(sample, rows, scale)
        elif 2 * len(own) > len(self.terms):
            squares = (self.terms @ scale**-2.0)[own]
        else:
            squares = self.terms[own] @ scale**-2.0
        squares[is_unwanted(rows, own[:, None])] = np.inf
        horizon = self.near.horizon[own] * (self.scale / scale).min(axis=-1) ** 2
        return Nearest.ranked(rows, squares, horizon, count)


def over_pieces(function: Callable[[Sample], Value], sample: Sample, count: int) -> list[Value]:
    """Map over pieces of a sample whose lists of `count` neighbours fit the processor's cache."""
    work = len(sample) * count * (sample.data.matrix.shape[1] + 100)
    return spread(function, sample.tiles(tile_rows(2 * count)), work)
