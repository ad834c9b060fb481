"""The validation set."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from foldwise.common.errors import FoldwiseError, check_count, check_share
from foldwise.common.spelling import keyword
from foldwise.data import Data
from foldwise.designs.dealing import composition, shuffled
from foldwise.designs.design import Design, units_of
from foldwise.designs.rolling import past_and_future
from foldwise.designs.rounds import Round, Scheme


@dataclass(frozen=True)
class Holdout(Design):
    """Hold out a random share `test` of the rows (or groups), `repeats` times.

    With `time`, the latest rows are held out. `stratify` is as for `folds`.
    """

    test: float = 0.5
    repeats: int = 1
    _: KW_ONLY
    stratify: bool | None = None
    random_state: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_share("The share to test", self.test)
        check_count("repeats", self.repeats, 1)

    def rounds(self, data: Data, rng: np.random.Generator) -> list[Round]:
        if data.time is not None:
            return [self._latest(data, data.time)]
        units, strata = units_of(data), data.outcome.strata(data.y, self.stratify)
        count = int(units.max()) + 1
        if count < 2:
            raise FoldwiseError("A validation set can't be made from 1 group; give at least two.")
        if strata is not None and data.groups is not None:
            strata = composition(units, strata).argmax(axis=1)
        size = int(np.clip(round(self.test * count), 1, count - 1))
        rounds = []
        for _ in range(self.repeats):
            # Even steps through the strata give each its share of the test set.
            steps = ((np.arange(size) + rng.random()) * count / size).astype(int)
            tested = np.isin(units, shuffled(count, strata, rng)[steps])
            rounds.append(Round.single(data.n, np.flatnonzero(~tested), np.flatnonzero(tested)))
        return rounds

    def _latest(self, data: Data, time: np.ndarray) -> Round:
        if self.repeats > 1:
            raise FoldwiseError(
                f"With {keyword('time')} there is one validation set; use rolling for several."
            )
        cuts = np.unique(time)[1:]
        if not len(cuts):
            raise FoldwiseError(
                f"Every row has the same time; drop {keyword('time')}, or give one that varies."
            )
        earlier = np.searchsorted(np.sort(time), cuts)
        tested = time >= cuts[np.abs(earlier - (1 - self.test) * data.n).argmin()]
        return past_and_future(data, ~tested, tested)

    def describe(self, scheme: Scheme) -> str:
        sets = f"{self.repeats} validation sets" if self.repeats > 1 else "a validation set"
        return f"{sets} of {self.test:.0%}"

    def inner(self) -> Design:
        return replace(self, random_state=None)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.repeats
