"""The two interfaces behind every way of fitting: a Path makes Fits, and a Fit predicts."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple, TypeVar

import numpy as np

from foldwise.data import Data, Predictions
from foldwise.designs import Round
from foldwise.engine.execution.running import Execution
from foldwise.engine.sample import Blocks, Sample

Value = TypeVar("Value")


class CandidateFailed(Exception):
    """The estimator raised `__cause__`. Its candidates get no score, and the study goes on."""


class Fit:
    """Some candidates, fitted to one sample."""

    candidates: np.ndarray  # positions in the grid
    detail: Any = None  # a small, picklable finding for the study, such as what tuning chose
    # The candidates whose estimator may stop short of this fit, each with how hard it has it.
    doubts: Mapping[int, float] = MappingProxyType({})
    parts: Mapping[str, Any] = MappingProxyType({})  # fitted estimators, by their steps' prefixes
    tiled = True  # predicts for tiles of rows on threads, at no extra cost

    def predict(self, sample: Sample, wanted: Collection[str]) -> Predictions:
        """Predict for any rows: those `wanted` responses that the estimator has, and maybe more."""
        raise NotImplementedError

    def squared_error(self, sample: Sample) -> np.ndarray | None:
        """Return each candidate's weighted sum of squared errors, if that needs no predicting."""
        return None

    def with_estimator(self, use: Callable[[Any, Sample], Value], sample: Sample) -> Value:
        """Call `use` with the whole fitted estimator, and with `sample` as that takes it."""
        raise NotImplementedError


class Failed(Fit):
    """Candidates that could not be fitted."""

    def __init__(self, candidates: np.ndarray, error: Exception) -> None:
        self.candidates, self.error = candidates, error

    def predict(self, sample: Sample, wanted: Collection[str]) -> Predictions:
        raise CandidateFailed from self.error


class WithoutBlocks(NamedTuple):
    """The models that each lack one block. Those that are not here must be refitted."""

    fit: Fit  # its `candidates` are blocks; it can be pickled, and predicts rows of any data
    held_out: np.ndarray  # each row's prediction by the model that lacks it, or NaN


class Selected(Fit):
    """Gives each of `candidates` the predictions of one of another fit's, by a list or a mask."""

    def __init__(self, inner: Fit, which: np.ndarray, candidates: np.ndarray) -> None:
        self.inner, self.which, self.candidates = inner, which, candidates

    def predict(self, sample: Sample, wanted: Collection[str]) -> Predictions:
        return self.inner.predict(sample, wanted).of(self.which)


class Path:
    """A way of fitting some candidates. Paths are pickled, and hold no data."""

    candidates: np.ndarray  # positions in the grid
    batch = 1  # splits in one task
    is_threaded = False  # a task shares its own work among cores, so workers would gain nothing
    solves_left_out = False  # `leave_one_out` is worth trying

    def prepared(self, data: Data, rounds: Sequence[Round], execution: Execution) -> "Path":
        """Do first any run of its own that the splits share, and return the path to go on with."""
        return self

    def fit(self, train: Sample) -> Iterable[Fit]:
        """Fit every candidate. A generator keeps only one fitted model alive at a time."""
        raise NotImplementedError

    def fit_each(self, trains: Sequence[Sample]) -> Iterable[Iterable[Fit]]:
        """Fit to several samples of one round."""
        return map(self.fit, trains)

    def attempt_each(self, trains: Sequence[Sample]) -> Iterable[Iterable[Fit]]:
        """Do as `fit_each`, but leave out slow candidates, which workers can then `finish`."""
        return self.fit_each(trains)

    def finish(self, train: Sample, left_out: Collection[int]) -> Iterable[Fit]:
        """Fit the candidates that `attempt_each` left out."""
        raise NotImplementedError

    def leave_one_out(self, sample: Sample) -> Sequence[Fit] | None:
        """Return fits that predict each row of `sample` as if it had been left out, if possible."""
        return None

    def without_each_block(self, blocks: Blocks) -> WithoutBlocks | None:
        """Fit the only candidate without each block in turn. None leaves that to refitting."""
        return None

    def for_several_targets(self) -> "Path | None":
        """Return a path that fits many numeric targets as this fits one, if that saves work."""
        return None

    def missing_from(self, fitted: Sequence[np.ndarray]) -> tuple[int, ...]:
        """List the candidates that are in none of `fitted`."""
        if sum(map(len, fitted)) == len(self.candidates):
            return ()
        return tuple(sorted(set(self.candidates.tolist()).difference(*fitted)))

    def shortcuts(self) -> list[str]:
        """Name the shortcuts taken."""
        return []

    def reasons(self) -> list[str]:
        """Say in sentences what is shared, or why nothing is."""
        raise NotImplementedError

    def fits(self, n_splits: int) -> int:
        """Count the calls of an estimator's own `fit`."""
        return 0
