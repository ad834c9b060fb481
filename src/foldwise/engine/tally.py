"""What a study observes of each fit, and what comes back from the loop."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from foldwise.common.notes import Timing
from foldwise.engine.path import Fit
from foldwise.engine.sample import Sample

Value = TypeVar("Value")
Observed = TypeVar("Observed", covariant=True)

ALL_ROWS = -1  # the number of the split that trains on all rows and tests on them
EACH_ROW = -2  # and of all the splits of leave-one-out, done at once


class Tally(Protocol[Observed]):
    """Reduces a fit to something small, where it was made. Tallies are pickled."""

    def observe(self, fit: Fit, split: int, train: Sample, test: Sample) -> Observed:
        """Return what the study needs to know of this fit."""


class Entry(NamedTuple, Generic[Value]):
    """What was observed of some candidates on one split."""

    split: int
    candidates: np.ndarray
    value: Value


@dataclass
class Observations(Generic[Value]):
    """The entries of one set of data, split by split, with the fit to all rows last."""

    entries: list[Entry[Value]] = field(default_factory=list)
    errors: dict[int, BaseException] = field(default_factory=dict)  # the first, by candidate
    notes: list[str] = field(default_factory=list)
    fits: Counter[str] = field(default_factory=Counter)  # as in `notes.Log`
    timings: list[Entry[Timing]] = field(default_factory=list)

    def extend(self, other: "Observations[Value]") -> None:
        """Add the observations of later tasks."""
        self.entries += other.entries
        self.errors |= {k: error for k, error in other.errors.items() if k not in self.errors}
        self.notes += [each for each in other.notes if each not in self.notes]
        self.fits.update(other.fits)
        self.timings += other.timings
