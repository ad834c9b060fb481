"""Summaries of a sample's [X, y], merged from those of its blocks."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import TypeVar

import numpy as np
from scipy import sparse

from foldwise.common.threads import spread
from foldwise.engine.sample import TILE_CELLS, Blocks, Sample, tile_rows
from foldwise.linalg.moments import Marginals, Moments, Summary

Kind = TypeVar("Kind", bound=Summary)

MOST_RUNS = 256  # beyond this many blocks, runs of neighbouring blocks are summarised together
MOST_CELLS = 2**26  # numbers that the kept summaries may hold
TILES_AT_ONCE = 8


def summary(sample: Sample, kind: type[Kind], weighted: bool) -> Kind:
    """Summarise the sample's rows. Each block is read once, whichever splits ask."""
    weighted = weighted and sample.data.weights is not None
    blocks, counts = sample.blocks, sample.counts
    if counts is None:
        return _of_samples([sample], kind, weighted).part(0)
    edges, stack = _kept(blocks, kind, weighted)
    if len(edges) - 1 == blocks.count:
        block = sample.only_block
        return stack.merge(counts) if block is None else stack.part(block)
    # Whole runs come from the stack, and the rest from the rows.
    least = np.minimum.reduceat(counts, edges[:-1])
    extra = counts - np.repeat(least, np.diff(edges))
    parts = [stack.merge(least)] if least.any() else []
    for run in np.flatnonzero(np.maximum.reduceat(extra, edges[:-1])):
        rows = blocks.rows_between(edges[run], edges[run + 1])
        rest = sample.select(np.repeat(rows, extra[blocks.labels[rows]]))
        parts.append(summary(rest, kind, weighted))
    return kind.total(parts)


def stacked_moments(samples: Sequence[Sample], weighted: bool) -> Moments:
    """Return the moments of several samples of one round, along a leading axis."""
    blocks = samples[0].blocks
    if all(sample.counts is not None for sample in samples):
        edges, stack = _kept(blocks, Moments, weighted and blocks.data.weights is not None)
        if len(edges) - 1 == blocks.count:
            return stack.merge(np.array([sample.counts for sample in samples]))
    return Moments.stack([summary(sample, Moments, weighted) for sample in samples])


def is_at_hand(sample: Sample, kind: type[Summary], weighted: bool) -> bool:
    """Say whether `summary` would need no pass over the rows."""
    key = (kind, weighted and sample.data.weights is not None)
    return sample.counts is not None and sample.blocks.has_shared(key)


def with_target(sample: Sample) -> np.ndarray:
    """Copy [X, y] as one float64 array."""
    return np.concatenate([sample.dense(), sample.y[:, None]], axis=1)


def _kept(blocks: Blocks, kind: type[Kind], weighted: bool) -> tuple[np.ndarray, Kind]:
    return blocks.shared((kind, weighted), lambda: _of_runs(blocks, kind, weighted))


def _of_runs(blocks: Blocks, kind: type[Kind], weighted: bool) -> tuple[np.ndarray, Kind]:
    cells = (blocks.data.matrix.shape[1] + 1) ** (1 if kind is Marginals else 2)
    count = max(1, min(blocks.count, MOST_RUNS, MOST_CELLS // cells))
    if blocks.count == blocks.data.n > MOST_RUNS // 4:
        count = 1  # leave-one-out mostly wants the total
    edges = np.arange(count + 1) * blocks.count // count
    runs = [Sample(blocks, rows=blocks.rows_between(*edges[run : run + 2])) for run in range(count)]
    return edges, _of_samples(runs, kind, weighted)


def _of_samples(samples: list[Sample], kind: type[Kind], weighted: bool) -> Kind:
    """Return the samples' summaries as a stack."""
    width = samples[0].data.matrix.shape[1] + 1
    size = max(TILE_CELLS // width, 16) if kind is Marginals else max(tile_rows(width), 4 * width)

    weights = samples[0].data.weights if weighted else None
    if issubclass(kind, Marginals) and sparse.issparse(X := samples[0].data.matrix):
        return kind.stack(
            [
                kind.of_sparse(
                    sparse.hstack([X[each.rows], each.y[:, None]], format="csr", dtype=np.float64),
                    None if weights is None else weights[each.rows],
                )
                for each in samples
            ]
        )

    cuts = [sample.tiles(size * TILES_AT_ONCE) for sample in samples]
    pieces = [piece for each in cuts for piece in each]
    shape = (len(pieces), *[width] * (1 if kind is Marginals else 2))
    stack = kind(np.empty(shape[:1]), np.empty(shape[:2]), np.empty(shape))

    def fill(index: int) -> None:  # in place, since fresh memory costs as much as the sums
        found = kind.total(
            [
                kind.of(with_target(tile), None if weights is None else weights[tile.rows])
                for tile in pieces[index].tiles(size)
            ]
        )
        stack.mass[index], stack.mean[index] = found.mass, found.mean
        stack.spread[index] = found.spread

    work = sum(map(len, samples)) * width * (40 + (0 if kind is Marginals else width))
    spread(fill, range(len(pieces)), work)
    if len(pieces) == len(samples):
        return stack
    edges = pairwise(accumulate(map(len, cuts), initial=0))
    return kind.stack([kind.total([stack.part(i) for i in range(*each)]) for each in edges])
