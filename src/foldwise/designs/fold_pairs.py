"""The splits of nested cross-validation for an interval: each fold, then each pair of folds."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from foldwise.data import Data
from foldwise.designs.dealing import deal
from foldwise.designs.design import Design
from foldwise.designs.rounds import Round, Split


@dataclass(frozen=True)
class FoldPairs(Design):
    """A fit without folds i and j serves as the inner split of both, which halves the work."""

    k: int
    repeats: int

    @property
    def left_out(self) -> np.ndarray:
        """The two folds that each split of a repeat tests; an outer split names one twice."""
        outer = [(fold, fold) for fold in range(self.k)]
        return np.array([*outer, *combinations(range(self.k), 2)])

    def rounds(self, data: Data, rng: np.random.Generator) -> list[Round]:
        tests = np.eye(self.k, dtype=np.int8)[self.left_out].max(axis=1)
        splits = [Split(1 - test, test) for test in tests]
        return [Round(deal(data, self.k, None, rng), self.k, splits) for _ in range(self.repeats)]
