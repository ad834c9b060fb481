"""Test rows, with what was observed and what was predicted."""

from typing import Any, NamedTuple

import numpy as np

from foldwise.data import Data, Predictions


def _taken(records: Any, rows: Any) -> Any:
    """Select records, if there are any. `take` copies them ten times as fast as indexing."""
    if records is None:
        return None
    return records.take(rows) if getattr(rows, "dtype", bool) == np.intp else records[rows]


class Truth(NamedTuple):
    """The observed side of m test rows."""

    y: np.ndarray
    weights: np.ndarray  # ones where the user gave none
    data: Data
    followup: Any = None  # as in `Data`

    @classmethod
    def of(cls, data: Data, rows: Any) -> "Truth":
        """Take some rows of `data`, as they are scored."""
        data = data.scored
        y, followup = data.y[rows], _taken(data.followup, rows)
        weights = np.ones(len(y)) if data.weights is None else data.weights[rows]
        return cls(y, weights, data, followup)

    @property
    def own_weights(self) -> np.ndarray:
        """The user's weights, without those that allow for censoring."""
        return self.weights if self.followup is None else self.followup["weight"]

    def take(self, rows: Any) -> "Truth":
        """Select among these rows."""
        return Truth(self.y[rows], self.weights[rows], self.data, _taken(self.followup, rows))


class HeldOut(NamedTuple):
    """Predictions for `rows` of `truth.data`, each from the fit of its entry in `splits`."""

    rows: np.ndarray
    splits: np.ndarray
    truth: Truth
    predictions: Predictions

    @classmethod
    def of(
        cls, data: Data, rows: np.ndarray, predictions: Predictions, splits: Any = None
    ) -> "HeldOut":
        """Gather predictions, which by default are all of one fit."""
        splits = np.zeros(len(rows), np.intp) if splits is None else splits
        return cls(rows, splits, Truth.of(data, rows), predictions)

    def take(self, kept: Any) -> "HeldOut":
        """Select among these predictions."""
        rows, splits, truth, predictions = self
        return HeldOut(rows[kept], splits[kept], truth.take(kept), predictions.take(kept))

    def by(self, candidates: Any) -> "HeldOut":
        """Keep the predictions of some candidates."""
        return self._replace(predictions=self.predictions.of(candidates))
