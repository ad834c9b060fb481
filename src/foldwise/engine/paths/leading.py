"""Wrappers that deal with a pipeline's leading steps and hand the output to the rest."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from foldwise.common.errors import listing
from foldwise.data import Data, Predictions, take_rows
from foldwise.data.checks import checked_predictors
from foldwise.engine.path import CandidateFailed, Failed, Fit, Path, Value, WithoutBlocks
from foldwise.engine.sample import Blocks, Sample
from foldwise.engine.steps import Step, is_sampler

Mapper = Callable[[Sample], Sample]


class MappedFit(Fit):
    """A fit that sees each sample through `mapper`."""

    def __init__(
        self, inner: Fit, mapper: Mapper, tiled: bool, parts: Mapping[str, Any] | None = None
    ) -> None:
        self.inner, self.mapper, self.parts = inner, mapper, {**(parts or {}), **inner.parts}
        self.candidates, self.detail = inner.candidates, inner.detail
        self.tiled = tiled and inner.tiled

    def predict(self, sample: Sample, wanted: Collection[str]) -> Predictions:
        mapped = self.mapper(sample)
        if self.inner.tiled and not mapped.data.is_finite:  # the estimator itself would refuse
            raise CandidateFailed from ValueError("Input X contains NaN or infinity.")
        return self.inner.predict(mapped, wanted)

    def squared_error(self, sample: Sample) -> np.ndarray | None:
        return self.inner.squared_error(self.mapper(sample)) if self.tiled else None

    def with_estimator(self, use: Callable[[Any, Sample], Value], sample: Sample) -> Value:
        return self.inner.with_estimator(use, self.mapper(sample))


def remembering(transform: Callable[[Any], Any]) -> Mapper:
    """Transform each sample's predictors once, however many fits ask."""
    seen: dict[Sample, Sample] = {}

    def mapper(sample: Sample) -> Sample:
        if sample not in seen:
            try:
                seen[sample] = sample.with_X(checked_predictors(transform(sample.X())))
            except Exception as error:
                raise CandidateFailed from error
        return seen[sample]

    return mapper


class Wrapper(Path):
    """A path whose work ends in other paths."""

    def __init__(self, steps: Sequence[Step], rest: Sequence[Path]) -> None:
        self.steps, self.rest = steps, rest
        self.candidates = np.concatenate([path.candidates for path in rest])

    def shortcuts(self) -> list[str]:
        return [name for path in self.rest for name in path.shortcuts()]

    def reasons(self) -> list[str]:
        return [reason for path in self.rest for reason in path.reasons()]

    def fits(self, n_splits: int) -> int:
        return sum(path.fits(n_splits) for path in self.rest)


class Preprocessed(Wrapper):
    """Fits leading steps once a split, for all the candidates behind them."""

    def fit(self, train: Sample) -> Iterator[Fit]:
        try:
            train, transform, parts = self._learn(train)
        except Exception as error:
            yield Failed(self.candidates, error)
            return
        mapper = remembering(transform)
        for path in self.rest:
            for fit in path.fit(train):
                yield MappedFit(fit, mapper, False, parts)

    def _learn(self, train: Sample) -> tuple[Sample, Callable[[Any], Any], dict[str, Any]]:
        """Return the transformed training rows, the function for other rows, and the steps."""
        X, y, models, is_resampled = train.X(), train.target, {}, False
        for step in self.steps:
            model, keywords = step.build(train.seed), train.data.params_for(train.rows, step.prefix)
            if is_sampler(model):  # it has no part in predicting
                (X, y), is_resampled = model.fit_resample(X, y), True
                continue
            models[step.prefix] = model
            if hasattr(model, "fit_transform"):
                X = model.fit_transform(X, y, **keywords)
            else:
                X = model.fit(X, y, **keywords).transform(X)

        def transform(rows: Any) -> Any:
            for model in models.values():
                rows = model.transform(rows)
            return rows

        X, outcome = checked_predictors(X), train.data.outcome
        if is_resampled:
            resampled = Data(X, outcome.encode(np.asarray(y)), outcome)
            return Blocks(resampled).everything(train.seed), transform, models
        return train.with_X(X), transform, models

    def reasons(self) -> list[str]:
        names = listing(type(step.estimator).__name__ for step in self.steps)
        shared = [f"{names}: fitted once a split, for all candidates."]
        return super().reasons() + (shared if len(self.candidates) > 1 else [])

    def fits(self, n_splits: int) -> int:
        # A pipeline that is refitted whole counts as one estimator.
        inner = super().fits(n_splits)
        return inner if len(self.candidates) == 1 and inner else inner + n_splits


class Pairwise(Preprocessed):
    """For a precomputed kernel or distances: keeps only the training rows' columns."""

    def _learn(self, train: Sample) -> tuple[Sample, Callable[[Any], Any], dict[str, Any]]:
        def transform(rows: Any) -> Any:
            return take_rows(rows.T, train.rows).T

        return train.with_X(checked_predictors(transform(train.X()))), transform, {}

    def reasons(self) -> list[str]:
        return Wrapper.reasons(self)

    def fits(self, n_splits: int) -> int:
        return Wrapper.fits(self, n_splits)


class Expanded(Wrapper):
    """Applies a step that learns nothing from the rows once, to all of them."""

    def __init__(self, step: Step, inner: Path) -> None:
        super().__init__([step], [inner])
        self.inner, self.batch = inner, inner.batch
        self.is_threaded, self.solves_left_out = inner.is_threaded, inner.solves_left_out

    def _expand(self, sample: Sample) -> Sample:
        def expand() -> Blocks:
            return sample.blocks.with_X(self.steps[0].build(0).fit_transform(sample.data.X))

        return sample.over(sample.blocks.shared(self.steps[0].identity(), expand))

    def _mapped(self, fits: Iterable[Fit]) -> Iterator[Fit]:
        return (MappedFit(fit, self._expand, tiled=True) for fit in fits)

    def fit(self, train: Sample) -> Iterable[Fit]:
        return next(iter(self.fit_each([train])))

    def fit_each(self, trains: Sequence[Sample]) -> Iterable[Iterable[Fit]]:
        try:
            expanded = [self._expand(train) for train in trains]
        except Exception as error:
            return [[Failed(self.candidates, error)]] * len(trains)
        return map(self._mapped, self.inner.fit_each(expanded))

    def leave_one_out(self, sample: Sample) -> Sequence[Fit] | None:
        try:
            expanded = self._expand(sample)
        except Exception as error:
            return [Failed(self.candidates, error)]
        fits = self.inner.leave_one_out(expanded)
        return None if fits is None else list(self._mapped(fits))

    def without_each_block(self, blocks: Blocks) -> WithoutBlocks | None:
        expander = self.steps[0].build(0)
        try:
            expanded = blocks.with_X(expander.fit_transform(blocks.data.X))
        except Exception:
            return None  # refitting says what is wrong
        found = self.inner.without_each_block(expanded)
        mapper = partial(_transformed, expander)
        return found and found._replace(fit=MappedFit(found.fit, mapper, tiled=False))


def _transformed(transformer: Any, sample: Sample) -> Sample:
    return sample.with_X(transformer.transform(sample.X()))
