"""Rolling time windows: train on the past, test on what follows."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from foldwise.common.errors import FoldwiseError, check_count
from foldwise.common.notes import note
from foldwise.common.spelling import either, keyword
from foldwise.data import Data
from foldwise.designs.design import Design
from foldwise.designs.durations import Length, check_length, clock_of, is_duration, span_of, worded
from foldwise.designs.rounds import Round, Scheme, Split


@dataclass(frozen=True)
class Rolling(Design):
    """Test `splits` consecutive periods, each by a fit to the times before it.

    Each length is a number of distinct times or, where `time` holds dates, a duration such as
    "28D" or a `timedelta`. Without `time`, the rows are taken to be in order.

    Parameters
    ----------
    splits : int, default=5
    gap : int or duration, default=0
        What is skipped before each test period.
    window : int or duration, optional
        The most that is trained on. By default, all the past.
    test_size : int or duration, optional
        The length of a test period; the last ends with the data. By default the times are shared
        equally among the periods and the first training set.
    """

    splits: int = 5
    gap: Length = 0
    window: Length | None = None
    test_size: Length | None = None

    follows_time = True

    def __post_init__(self) -> None:
        check_count(keyword("splits"), self.splits, 1)
        check_length("gap", self.gap, 0)
        for name in ("window", "test_size"):
            if getattr(self, name) is not None:
                check_length(name, getattr(self, name), 1)

    def rounds(self, data: Data, rng: np.random.Generator) -> list[Round]:
        codes, time = np.unique_inverse(np.arange(data.n) if data.time is None else data.time)
        periods = self._periods(self._clock(data, codes))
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

    def _clock(self, data: Data, codes: np.ndarray) -> np.ndarray:
        """Return the distinct times: as dates, if a duration needs them."""
        lengths = self.gap, self.window, self.test_size
        if not (durations := [each for each in lengths if each is not None and is_duration(each)]):
            return codes
        if data.dates is None:
            raise FoldwiseError(
                f"The duration {worded(durations[0])!r} needs dates; give them as "
                f"{keyword('time')} to a study or to Tuned's fit, or count distinct times."
            )
        return clock_of(data.dates[codes], durations)

    def _bounds(self, times: np.ndarray) -> np.ndarray:
        """Return each split's bounds of training and of testing, as a row of four."""
        count, back = len(times), np.arange(min(self.splits, len(times)), -1, -1)
        if is_duration(self.test_size):
            edges = np.searchsorted(times, times[-1] - back * span_of(self.test_size), "right")
        else:
            length: Any = self.test_size or count // (self.splits + 1)
            edges = np.maximum(count - back * length, 0)
        start, end = edges[:-1], edges[1:]
        last, cut = _before(times, start, times[np.minimum(start, count - 1)], self.gap)
        first, _ = _before(times, last, cut, count if self.window is None else self.window)
        return np.column_stack([first, last, start, end])

    def _periods(self, times: np.ndarray) -> np.ndarray:
        """Return the bounds, or say which period is empty."""
        first, last, start, end = (periods := self._bounds(times)).T
        if last[0] < 1 or not (self.test_size or len(times) > self.splits):
            size = f" of {worded(self.test_size)}" if self.test_size else ""
            raise FoldwiseError(
                f"{self.splits} rolling splits{size} with a gap of {worded(self.gap)} can't be "
                f"made from {len(times)} distinct times; use fewer splits or a smaller gap"
                f"{' or test_size' if size else ''}."
            )
        for name, is_empty in {"test_size": start == end, "window": first == last}.items():
            if is_empty.any():
                resumes = np.datetime_as_string(times[start[is_empty][0]], "auto")
                raise FoldwiseError(
                    f"A {name} of {worded(getattr(self, name))} holds no rows in the pause "
                    f"before {resumes}; give a longer one, or a number of distinct times."
                )
        return periods

    def describe(self, scheme: Scheme) -> str:
        size = f" of {worded(self.test_size)}" if is_duration(self.test_size) else ""
        return f"{scheme.n_splits} rolling time windows{size}"

    def inner(self) -> Design:
        return AtMostRolling(self.splits, self.gap, self.window, self.test_size)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.splits


class AtMostRolling(Rolling):
    """Rolling windows that become fewer where the times are too few for them."""

    def _periods(self, times: np.ndarray) -> np.ndarray:
        if self.test_size is not None:
            first, last, start, end = (periods := self._bounds(times)).T
            if (is_sound := (first < last) & (start < end) & (last >= end - start)).any():
                return periods[is_sound]
        skipped = len(times) - 1 - _before(times, np.array(len(times) - 1), times[-1], self.gap)[0]
        splits = max(1, min(self.splits, len(times) // (int(skipped) + 1) - 1))
        return Rolling._periods(replace(self, splits=splits, test_size=None), times)


def _before(
    times: np.ndarray, positions: np.ndarray, moments: np.ndarray, length: Any
) -> tuple[np.ndarray, np.ndarray]:
    """Step back by a length, from some positions among the times and the moments there."""
    if is_duration(length):
        moments = moments - span_of(length)
        return np.minimum(np.searchsorted(times, moments), positions), moments
    positions = np.maximum(positions - length, 0)
    return positions, times[np.minimum(positions, len(times) - 1)]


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
