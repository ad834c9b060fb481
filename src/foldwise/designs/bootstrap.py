"""The bootstrap: train on rows drawn with replacement, and test on those never drawn."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from foldwise.common.errors import FoldwiseError, check_count
from foldwise.data import Data
from foldwise.designs.dealing import composition
from foldwise.designs.design import Design, units_of
from foldwise.designs.rounds import Round, Scheme, Split

MOST_INNER_DRAWS = 20  # tuning needs only the candidates' order, and runs in every outer draw
MOST_COUNTS_HELD = 2**18  # beyond this, each draw is made again when it is needed
SURELY_DRAWN = 40  # a draw misses all of so many units, or hits all, less than once in 1e16
MOST_TRIES = 20  # for a draw that holds every class


@dataclass(frozen=True)
class Bootstrap(Design):
    """Draw the rows (or whole groups) with replacement, `draws` times, and test on the rest.

    The score is the out-of-bag one. `assess` adds the .632+ and optimism-corrected estimates.
    A draw that leaves nothing to test, or that lacks a class, is made again.
    """

    draws: int = 200
    _: KW_ONLY
    random_state: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("draws", self.draws, 1)

    def rounds(self, data: Data, rng: np.random.Generator) -> list[Round]:
        self.refuse_time(data)
        units = units_of(data)
        count = int(units.max()) + 1
        if count < 2:
            raise FoldwiseError("A bootstrap can't be drawn from 1 group; give at least two.")
        holders = []
        if (codes := data.class_codes) is not None:
            present = composition(units, codes).T > 0
            holders = [np.flatnonzero(each) for each in present if 0 < each.sum() < SURELY_DRAWN]
        seeds = [_usable_seed(count, holders, rng) for _ in range(self.draws)]
        draws = Draws(count, seeds)
        splits = list(draws) if count * self.draws <= MOST_COUNTS_HELD else draws
        return [Round(units.astype(np.min_scalar_type(count)), count, splits)]

    def describe(self, scheme: Scheme) -> str:
        return f"{self.draws} bootstrap draw{'s' * (self.draws > 1)}"

    def inner(self) -> Design:
        return Bootstrap(min(self.draws, MOST_INNER_DRAWS))

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.draws


@dataclass(frozen=True)
class Draws(Sequence[Split]):
    """Splits made on demand from their seeds, so that draws × rows is never held."""

    n_blocks: int
    seeds: Sequence[int]

    def __len__(self) -> int:
        return len(self.seeds)

    def __getitem__(self, draw: Any) -> Any:
        counts = _counts(self.n_blocks, self.seeds[draw])
        return Split(counts, (counts == 0).astype(np.int8))


def _counts(count: int, seed: int) -> np.ndarray:
    return np.bincount(np.random.default_rng(seed).integers(count, size=count), minlength=count)


def _usable_seed(count: int, holders: Sequence[np.ndarray], rng: np.random.Generator) -> int:
    """Find a draw that leaves something out and, if it can, reaches each rare class's holders."""
    tries = 0
    while True:
        seed, tries = int(rng.integers(2**63)), tries + 1
        if count >= SURELY_DRAWN and not holders:
            return seed
        counts = _counts(count, seed)
        if not counts.all() and (tries > MOST_TRIES or all(counts[each].any() for each in holders)):
            return seed
