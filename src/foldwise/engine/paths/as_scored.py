"""Fits a classifier to an outcome that is scored as two classes, such as a risk by a horizon."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from foldwise.data import Data
from foldwise.engine.path import Fit, Selected
from foldwise.engine.paths.baseline import Baseline
from foldwise.engine.paths.leading import MappedFit, Wrapper
from foldwise.engine.sample import Blocks, Sample


def as_scored(train: Sample) -> Sample:
    """Return the rows that count, with classes and weights that come from them alone."""
    data = train.as_scored()
    assert data.weights is not None
    return Blocks(data.take(np.flatnonzero(data.weights))).everything(train.seed)


def for_planning(data: Data) -> Data:
    """Return all the rows as such a classifier sees them."""
    return replace(data.scored, weight_fit=True)


class AsScored(Wrapper):
    """Its paths see classes and weights, in place of the outcome itself."""

    def fit(self, train: Sample) -> Iterator[Fit]:
        known = as_scored(train)
        if len(np.unique(known.y)) < 2:  # no classifier can be fitted, and none would do better
            (constant,) = Baseline(None).fit(train)
            yield Selected(constant, np.zeros_like(self.candidates), self.candidates)
            return
        for path in self.rest:
            for fit in path.fit(known):
                yield MappedFit(fit, _scored, tiled=False)


def _scored(sample: Sample) -> Sample:
    blocks = sample.blocks.shared(AsScored, lambda: Blocks(sample.data.scored))
    return Sample(blocks, rows=sample.rows)
