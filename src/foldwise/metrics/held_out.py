"""Test rows, with what was observed and what was predicted."""

from typing import Any, NamedTuple

import numpy as np

from foldwise.data import Data, Predictions


class Truth(NamedTuple):
    """The observed side of m test rows."""

    y: np.ndarray
    weights: np.ndarray  # ones where the user gave none
    data: Data

    @classmethod
    def of(cls, data: Data, rows: Any) -> "Truth":
        """Take some rows of `data`."""
        y = data.y[rows]
        return cls(y, np.ones(len(y)) if data.weights is None else data.weights[rows], data)

    def take(self, rows: Any) -> "Truth":
        """Select among these rows."""
        return Truth(self.y[rows], self.weights[rows], self.data)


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
