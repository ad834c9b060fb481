"""Hands a fit back to the estimator, where only its own order or rounding has the answer."""

import threading
from collections.abc import Callable, Collection, Hashable
from copy import copy
from typing import Any

import numpy as np

from foldwise.common.notes import count_fits
from foldwise.data import Predictions
from foldwise.engine.path import CandidateFailed
from foldwise.engine.paths.refit import EstimatorFit, fit_model
from foldwise.engine.sample import Sample
from foldwise.engine.steps import Candidate


class Fallback:
    """Fits a candidate to `train` when first asked. Any leading step must be a plain scaler."""

    def __init__(self, train: Sample) -> None:
        self.train, self._lock = train, threading.RLock()  # tiles are predicted on threads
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

    def fit(self, member: Candidate, key: Hashable) -> EstimatorFit:
        """Return the fitted model. Candidates with one `key` differ only in how they predict."""

        def fit() -> Any:
            count_fits(refits=1)
            return fit_model(member.steps[-1], self.seen(member, self.train))

        model = copy(self._once(key, fit))
        for name, value in member.steps[-1].changes.items():
            setattr(model, name, value)
        return EstimatorFit(np.array([member.position]), model)

    def predict(self, member: Candidate, sample: Sample, wanted: Collection[str]) -> Predictions:
        """Return the estimator's own predictions."""
        return self.fit(member, member.position).predict(self.seen(member, sample), wanted)
