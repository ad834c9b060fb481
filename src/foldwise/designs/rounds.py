"""Splits as counts over blocks of rows, which never need n² memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from foldwise.designs.design import Design


class Split(NamedTuple):
    """How many times each block's rows are trained on, and tested on."""

    train: np.ndarray
    test: np.ndarray
    order: np.ndarray | None = None  # the training rows, where a splitter chose their order


@dataclass(frozen=True)
class EachBlock(Sequence[Split]):
    """The splits that test each block in turn and train on the rest, made on demand."""

    n_blocks: int

    def __len__(self) -> int:
        return self.n_blocks

    def __getitem__(self, block: Any) -> Any:
        test = np.zeros(self.n_blocks, np.int8)
        test[block] = 1
        return Split(1 - test, test)


def rows_of(labels: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """List each row as often as its block counts, in the rows' own order."""
    if counts.max() <= 1:
        return counts.astype(bool).take(labels).nonzero()[0]
    return np.repeat(np.arange(len(labels)), counts.take(labels))


@dataclass(frozen=True, eq=False)
class Round:
    """One labelling of the rows with blocks 0, 1, 2..., and the splits made from those blocks."""

    labels: np.ndarray
    n_blocks: int
    splits: Sequence[Split]

    @classmethod
    def partition(cls, labels: np.ndarray) -> "Round":
        """Test each block once."""
        n_blocks = int(labels.max()) + 1
        return cls(labels.astype(np.min_scalar_type(n_blocks)), n_blocks, EachBlock(n_blocks))

    @classmethod
    def single(cls, n: int, train: np.ndarray, test: np.ndarray) -> "Round":
        """Make one split from row numbers, which may repeat or leave rows unused."""
        trained, tested = np.bincount(train, minlength=n), np.bincount(test, minlength=n)
        base = int(tested.max()) + 1
        kinds = trained * base + tested
        present = np.flatnonzero(np.bincount(kinds))
        labels = np.searchsorted(present, kinds).astype(np.min_scalar_type(len(present)))
        order = train if (np.diff(train) < 0).any() else None
        return cls(labels, len(present), [Split(present // base, present % base, order)])

    @property
    def is_partition(self) -> bool:
        """Whether each block is tested once, by a fit to all the others."""
        return isinstance(self.splits, EachBlock)

    @property
    def leaves_one_out(self) -> bool:
        """Whether each row is tested alone, whichever design brought that about."""
        return self.is_partition and self.n_blocks == len(self.labels)

    @cached_property
    def sizes(self) -> np.ndarray:
        """The number of rows in each block."""
        return np.bincount(self.labels, minlength=self.n_blocks)

    def split_sizes(self) -> tuple[np.ndarray, np.ndarray]:
        """Count each split's training rows and test rows."""
        if self.is_partition:
            return len(self.labels) - self.sizes, self.sizes
        sizes = np.array(
            [(each.train @ self.sizes, each.test @ self.sizes) for each in self.splits]
        )
        return sizes[:, 0], sizes[:, 1]


@dataclass(frozen=True, eq=False)
class Scheme:
    """A design applied to some rows. Its splits are numbered across its rounds."""

    design: "Design"
    rounds: Sequence[Round]

    @property
    def description(self) -> str:
        """The design's name for a sentence."""
        return self.design.describe(self)

    @cached_property
    def n_splits(self) -> int:
        """The number of splits."""
        return sum(len(each.splits) for each in self.rounds)

    @property
    def leaves_one_out(self) -> bool:
        """Whether this is one round of leave-one-out."""
        return len(self.rounds) == 1 and self.rounds[0].leaves_one_out

    @property
    def is_partition(self) -> bool:
        """Whether every round is a k-fold split of all the rows."""
        return all(each.is_partition for each in self.rounds)

    @cached_property
    def runs_forward(self) -> bool:
        """Whether the splits follow the rows' times, or take the rows' order for their time."""
        if self.design.follows_time or self.is_partition or self.n_splits < 2:
            return self.design.follows_time
        return all(train.max() < test.min() for train, test in self.index_pairs())

    @cached_property
    def split_sizes(self) -> tuple[np.ndarray, np.ndarray]:
        """Each split's numbers of training rows and test rows."""
        train, test = zip(*(each.split_sizes() for each in self.rounds), strict=True)
        return np.concatenate(train), np.concatenate(test)

    @property
    def k(self) -> float:
        """How many test sets the tested rows would fill; repeats don't raise it."""
        if self.is_partition:
            return self.n_splits / len(self.rounds)
        tested = np.zeros(len(self.rounds[0].labels), bool)
        for each in self.rounds:
            tested |= np.any([split.test for split in each.splits], axis=0)[each.labels]
        return float(tested.sum() / self.split_sizes[1].mean())

    def index_pairs(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Yield each split's training and test rows."""
        for each in self.rounds:
            for train, test, order in each.splits:
                rows = rows_of(each.labels, train) if order is None else order
                yield rows, rows_of(each.labels, test)
