"""Sees through `TransformedTargetRegressor`, so that the model inside keeps its shortcuts."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.dummy import DummyRegressor

from foldwise.data import Predictions
from foldwise.engine.path import CandidateFailed, Failed, Fit, Path
from foldwise.engine.paths.leading import Wrapper
from foldwise.engine.sample import Blocks, Sample
from foldwise.engine.steps import Step


class TransformedTarget(Wrapper):
    """Fits its path to the transformed target, and transforms the predictions back."""

    def __init__(self, step: Step, inner: Path) -> None:
        super().__init__([step], [inner])
        # A function such as np.log learns nothing from the rows, so one result serves all splits.
        self.inner, self.is_fixed = inner, isinstance(step.get("func"), np.ufunc)
        if self.is_fixed:
            self.batch, self.is_threaded = inner.batch, inner.is_threaded

    def fit(self, train: Sample) -> Iterable[Fit]:
        return next(iter(self.fit_each([train])))

    def fit_each(self, trains: Sequence[Sample]) -> Iterable[Iterable[Fit]]:
        blocks = trains[0].blocks
        if len(trains) > 1 and (shared := blocks.shared(self, lambda: self._on_all(blocks))):
            fitted = self.inner.fit_each([train.over(shared[0]) for train in trains])
            return ((_BackFit(fit, shared[1]) for fit in fits) for fits in fitted)
        return map(self._alone, trains)

    def _on_all(self, blocks: Blocks) -> tuple[Blocks, Any] | None:
        try:
            y, transformer = self._transformed(blocks.everything())
        except Exception:
            return None  # each split says what is wrong with its own rows
        return Blocks(replace(blocks.data, y=y), blocks.labels, blocks.count), transformer

    def _alone(self, train: Sample) -> Iterable[Fit]:
        try:
            y, transformer = self._transformed(train)
        except Exception as error:
            return [Failed(self.candidates, error)]
        rows = Blocks(replace(train.data.take(train.rows), y=y)).everything(train.seed)
        return (_BackFit(fit, transformer) for fit in self.inner.fit(rows))

    def _transformed(self, train: Sample) -> tuple[np.ndarray, Any]:
        """Let the estimator itself make, check and fit its transformer."""
        step, y = self.steps[0], train.y
        plain = step._replace(changes={**step.changes, "regressor": DummyRegressor()})
        transformer = plain.build(train.seed).fit(np.zeros((len(y), 1)), y).transformer_
        transformed = np.asarray(transformer.transform(y.reshape(len(y), -1)), np.float64)
        return transformed.reshape(y.shape), transformer

    def reasons(self) -> list[str]:
        shared = "once, for all splits" if self.is_fixed else "once a split, for all candidates"
        return [*super().reasons(), f"The target is transformed {shared}."]


class _BackFit(Fit):
    def __init__(self, inner: Fit, transformer: Any) -> None:
        self.inner, self.transformer = inner, transformer
        self.candidates, self.detail, self.tiled = inner.candidates, inner.detail, inner.tiled

    def predict(self, sample: Sample, wanted: Collection[str]) -> Predictions:
        values = self.inner.predict(sample, wanted)["value"]
        try:
            back = self.transformer.inverse_transform(values.reshape(-1, *values.shape[2:] or [1]))
        except Exception as error:
            raise CandidateFailed from error
        return Predictions(value=np.asarray(back, np.float64).reshape(values.shape))
