"""Rolling time windows: train on the past, test on what follows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from foldwise.common.errors import FoldwiseError, check_count
from foldwise.common.notes import note
from foldwise.common.spelling import either, keyword
from foldwise.data import Data
from foldwise.designs.design import Design
from foldwise.designs.rounds import Round, Scheme, Split


@dataclass(frozen=True)
class Rolling(Design):
    """Test `splits` consecutive periods, each by a fit to the times before it.

    `gap` times are skipped before each test period, and at most `window` times are trained on.
    Both count distinct values of `time`. Without `time`, the rows are taken to be in order.
    """

    splits: int = 5
    gap: int = 0
    window: int | None = None

    follows_time = True

    def __post_init__(self) -> None:
        check_count(keyword("splits"), self.splits, 1)
        check_count("gap", self.gap, 0)
        if self.window is not None:
            check_count("window", self.window, 1)

    def rounds(self, data: Data, rng: np.random.Generator) -> list[Round]:
        time = np.arange(data.n) if data.time is None else np.unique_inverse(data.time)[1]
        periods = self._periods(int(time.max()) + 1)
        if data.groups is not None:
            return [
                past_and_future(
                    data, (time >= first) & (time < last), (time >= start) & (time < end)
                )
                for first, last, start, end in periods
            ]
        edges = np.unique(np.append(periods, 0))[:-1]
        splits = [
            Split(1 * ((edges >= first) & (edges < last)), 1 * ((edges >= start) & (edges < end)))
            for first, last, start, end in periods
        ]
        return [Round(np.searchsorted(edges, time, side="right") - 1, len(edges), splits)]

    def _periods(self, times: int) -> np.ndarray:
        """Return each split's bounds of training and of testing, as a row of four."""
        length = times // (self.splits + 1)
        start = times - length * np.arange(self.splits, 0, -1)
        last = start - self.gap
        if length < 1 or last[0] < 1:
            raise FoldwiseError(
                f"{self.splits} rolling splits with a gap of {self.gap} can't be made from "
                f"{times} distinct times; use fewer splits or a smaller gap."
            )
        first = np.maximum(0, last - (self.window or times))
        return np.column_stack([first, last, start, start + length])

    def describe(self, scheme: Scheme) -> str:
        return f"{scheme.n_splits} rolling time windows"

    def inner(self) -> Design:
        return AtMostRolling(self.splits, self.gap, self.window)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.splits


class AtMostRolling(Rolling):
    """Rolling windows that become fewer where the times are too few for them."""

    def _periods(self, times: int) -> np.ndarray:
        splits = max(1, min(self.splits, times // (self.gap + 1) - 1))
        return Rolling._periods(replace(self, splits=splits), times)


def past_and_future(data: Data, past: np.ndarray, future: np.ndarray) -> Round:
    """Make one split in time. Groups that are tested give up their earlier rows."""
    if data.groups is not None:
        shared = past & np.isin(data.groups, data.groups[future])
        past = past & ~shared
        if not past.any():
            raise FoldwiseError(
                "Every group in a training period is also in its test period; "
                f"{either('drop groups', 'use --group none')} to forecast the same groups, "
                f"or drop {keyword('time')} to test on new ones."
            )
        if shared.any():
            note(
                "Groups that reach into a test period were left out of that split's training rows."
            )
    return Round.single(data.n, np.flatnonzero(past), np.flatnonzero(future))
