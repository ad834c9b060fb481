"""Reads the coefficients of any linear fit from its predictions.

That serves every path alike, and sees through tuning and selection.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.common.errors import FoldwiseError
from foldwise.engine.path import CandidateFailed, Fit
from foldwise.engine.predicting import predict
from foldwise.engine.sample import Blocks, Sample, tile_rows
from foldwise.engine.tally import ALL_ROWS
from foldwise.studies.coefficients.link import Link
from foldwise.studies.coefficients.terms import Terms

CHECKED_ROWS = 200
ROUNDING = 1e-13


@dataclass(frozen=True, eq=False)
class Probe:
    """The tally that gives the intercept and slopes; NaN for a term that the rows don't vary."""

    origin: np.ndarray
    steps: np.ndarray
    link: Link
    has_intercept: bool

    @classmethod
    def of(cls, terms: Terms) -> "Probe":
        """Choose a point at which no class is certain, and a step along each term."""
        data = terms.data
        codes = data.class_codes
        sides: Any = [slice(None)] if codes is None else [codes == k for k in range(data.n_classes)]
        origin = np.mean([data.X[side].mean(axis=0) for side in sides], axis=0)
        steps = data.X.std(axis=0) * terms.link.step
        steps = np.where(steps > 1e-15 * np.abs(origin), steps, 1.0)
        return cls(origin, (origin + steps) - origin, terms.link, terms.has_intercept)

    def observe(self, fit: Fit, split: int, train: Sample, test: Sample) -> np.ndarray:
        try:
            return self._read(fit, split, train)
        except CandidateFailed:
            if split == ALL_ROWS:
                raise
            return np.full(1 + len(self.origin), np.nan)  # one resample must not end the rest

    def _read(self, fit: Fit, split: int, train: Sample) -> np.ndarray:
        count, slopes = len(self.origin), []
        for first in range(0, count, size := tile_rows(count)):
            steps = np.eye(min(size, count - first), count, first) * self.steps
            values = self._linear(fit, train, self.origin + np.vstack([np.zeros(count), steps]))
            level, rises = values[0], values[1:] - values[0]
            rises[np.abs(rises) <= ROUNDING * abs(level) + self.link.rounding(level)] = 0
            slopes.append(rises / self.steps[first : first + size])
        found = np.concatenate([[0.0], *slopes])
        found[0] = level - found[1:] @ self.origin if self.has_intercept else 0.0
        if split == ALL_ROWS:
            self._check(fit, train, level, found[1:])
        elif self.has_intercept:
            found[1:][np.ptp(train.dense(), axis=0) == 0] = np.nan
        return found

    def _linear(self, fit: Fit, train: Sample, rows: np.ndarray) -> Any:
        """Predict values, or log odds, for rows that are not in the data."""
        data = train.data.take(np.zeros(len(rows), np.intp), rows)
        return self.link.of(predict(fit, Blocks(data).everything(), [self.link.response]))

    def _check(self, fit: Fit, train: Sample, level: float, slopes: np.ndarray) -> None:
        rows = train.data.X[:: max(1, train.data.n // CHECKED_ROWS)]
        real, linear = self._linear(fit, train, rows), level + (rows - self.origin) @ slopes
        limit = self.link.limit
        real = np.where(np.isnan(real), np.copysign(limit, linear), real).clip(-limit, limit)
        linear = linear.clip(-limit, limit)
        allowed = 1e-5 * np.ptp(real) + 1e-10 * np.abs(real).max()
        if not np.abs(real - linear).max() <= allowed:
            raise FoldwiseError(
                "This model's predictions are not linear in its terms, so it has no coefficients; "
                "use a linear or logistic model."
            )
