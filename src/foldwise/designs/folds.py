"""k-fold cross-validation: shuffled, stratified, grouped and repeated."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from foldwise.common.errors import check_count
from foldwise.data import Data
from foldwise.designs.dealing import deal
from foldwise.designs.design import Design, units_of
from foldwise.designs.rounds import Round, Scheme


@dataclass(frozen=True)
class Folds(Design):
    """Shuffle the rows into `k` folds, `repeats` times, and test each fold in turn.

    Groups stay whole. Classes are balanced across folds unless `stratify=False`;
    `stratify=True` also balances a numeric target, by its tenths.
    """

    k: int = 10
    repeats: int = 1
    _: KW_ONLY
    stratify: bool | None = None
    random_state: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("The number of folds", self.k, 2)
        check_count("repeats", self.repeats, 1)

    def rounds(self, data: Data, rng: np.random.Generator) -> list[Round]:
        self.refuse_time(data)
        k, strata = self._folds_for(data), data.outcome.strata(data.y, self.stratify)
        return [Round.partition(deal(data, k, strata, rng)) for _ in range(self.repeats)]

    def _folds_for(self, data: Data) -> int:
        return self.k

    def describe(self, scheme: Scheme) -> str:
        repeated = f", repeated {self.repeats} times" if self.repeats > 1 else ""
        return f"{scheme.n_splits // self.repeats}-fold cross-validation{repeated}"

    def inner(self) -> Design:
        return AtMostFolds(self.k, stratify=self.stratify)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.k * self.repeats


class AtMostFolds(Folds):
    """The default: fewer folds where there are fewer groups, or fewer rows in the rarest class."""

    def _folds_for(self, data: Data) -> int:
        limits = [self.k, data.n if data.groups is None else int(units_of(data).max()) + 1]
        if (codes := data.class_codes) is not None:
            counts = np.bincount(codes)
            limits.append(int(counts[counts > 0].min()))
        return max(2, min(limits))


class FirstFolds(AtMostFolds):
    """Test only the first three folds, where a rough figure will do."""

    def rounds(self, data: Data, rng: np.random.Generator) -> list[Round]:
        (made,) = super().rounds(data, rng)
        splits = [made.splits[fold] for fold in range(min(3, made.n_blocks))]
        return [Round(made.labels, made.n_blocks, splits)]

    def describe(self, scheme: Scheme) -> str:
        return f"{scheme.n_splits} folds of {scheme.rounds[0].n_blocks}"
