"""Asks the estimator itself about the rows whose answer depends on its own order or rounding."""

import threading
from collections.abc import Callable, Hashable
from copy import copy
from typing import Any

import numpy as np

from foldwise.engine.path import CandidateFailed, Want
from foldwise.engine.paths.refit import EstimatorFit, fit_model
from foldwise.engine.sample import Sample
from foldwise.engine.steps import Candidate
from foldwise.metrics import Predictions
from foldwise.notes import count_refits


class Referee:
    """Fits a candidate to `train` when first asked. Any leading step must be a plain scaler."""

    def __init__(self, train: Sample) -> None:
        self.train, self._lock = train, threading.RLock()
        self._fitted: dict[Hashable, Any] = {}

    def _once(self, key: Hashable, fit: Callable[[], Any]) -> Any:
        with self._lock:
            if key not in self._fitted:
                try:
                    self._fitted[key] = fit()
                except Exception as error:
                    raise CandidateFailed from error
            return self._fitted[key]

    def seen(self, member: Candidate, sample: Sample) -> Sample:
        """Return a sample as the candidate's model sees it."""
        if len(member.steps) == 1:
            return sample
        scaler = self._once("scaler", lambda: member.steps[0].build(None).fit(self.train.X()))
        try:
            return sample.with_X(scaler.transform(sample.X()))
        except Exception as error:
            raise CandidateFailed from error

    def model(self, member: Candidate, key: Hashable) -> Any:
        """Return the fitted model. Candidates with one `key` differ only in how they predict."""

        def fit() -> Any:
            count_refits(1)
            return fit_model(member.steps[-1], self.seen(member, self.train))

        model = copy(self._once(key, fit))
        for name, value in member.steps[-1].changes.items():
            setattr(model, name, value)
        return model


def opinion(model: Any, seen: Sample, want: Want) -> Predictions:
    """Return a fitted model's predictions."""
    return EstimatorFit(np.zeros(1, int), model).predict(seen, want)


def overrule(predicted: Predictions, index: int, where: Any, exact: Predictions) -> None:
    """Replace one candidate's predictions for the rows `where`."""
    predicted.point[index, where] = exact.point[0]
    if predicted.probability is not None and exact.probability is not None:
        predicted.probability[index, where] = exact.probability[0]


def leader(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the first class with the highest of `scores` (classes, ...), and its lead."""
    winner = np.zeros(scores.shape[1:], np.intp)
    first, second = scores[0], np.full(scores.shape[1:], -np.inf)
    for position, score in enumerate(scores[1:], start=1):
        np.maximum(winner, position * (score > first), out=winner)
        first, second = np.maximum(first, score), np.maximum(second, np.minimum(first, score))
    return winner, first - second
