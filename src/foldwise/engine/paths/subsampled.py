"""Fits one model to growing parts of each training set."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.data import Predictions
from foldwise.designs.dealing import composition
from foldwise.engine.path import Fit, Path, Value
from foldwise.engine.sample import Sample
from foldwise.engine.scoring import Scored, Scoring


class Subsampled(Path):
    """Its candidates are `sizes`, in rows. Each part of a training set holds the smaller ones."""

    def __init__(self, inner: Path, sizes: np.ndarray) -> None:
        self.inner, self.sizes, self.candidates = inner, sizes, np.arange(len(sizes))

    def fit(self, train: Sample) -> Iterator[Fit]:
        turns = _turns(train)
        reached = np.cumsum(np.bincount(turns))
        for position, size in enumerate(self.sizes):
            part = train.select(train.rows[turns <= np.abs(reached - size).argmin()])
            for fit in self.inner.fit(part):
                yield _PartFit(position, fit, part)

    def shortcuts(self) -> list[str]:
        return self.inner.shortcuts()

    def reasons(self) -> list[str]:
        return self.inner.reasons()

    def fits(self, n_splits: int) -> int:
        return self.inner.fits(n_splits * len(self.sizes))


def _turns(train: Sample) -> np.ndarray:
    """Say when each row joins: the latest times first, or else whole groups, classes in step."""
    data, rows = train.data, train.rows
    if data.time is not None:
        return np.unique_inverse(-data.time[rows])[1]
    units = np.unique_inverse(rows if data.groups is None else data.groups[rows])[1]
    strata = composition(units, data.outcome.class_codes(train.y)).argmax(axis=1)
    order = np.random.default_rng(train.seed).permutation(len(strata))
    progress = np.empty(len(strata))
    for stratum in np.unique(strata):
        members = order[strata[order] == stratum]
        progress[members] = np.arange(len(members)) / len(members)
    return np.argsort(np.lexsort((order, progress)))[units]


class _PartFit(Fit):
    def __init__(self, position: int, inner: Fit, part: Sample) -> None:
        self.candidates, self.inner, self.part = np.array([position]), inner, part
        self.detail, self.tiled = len(part), inner.tiled

    def predict(self, sample: Sample, wanted: Collection[str]) -> Predictions:
        return self.inner.predict(sample, wanted)

    def with_estimator(self, use: Callable[[Any, Sample], Value], sample: Sample) -> Value:
        return self.inner.with_estimator(use, sample)


@dataclass(frozen=True)
class ScoringOnParts(Scoring):
    """Takes each training score on the part that the model was fitted to."""

    def observe(self, fit: Fit, split: int, train: Sample, test: Sample) -> Scored:
        assert isinstance(fit, _PartFit)
        return super().observe(fit, split, fit.part, test)
