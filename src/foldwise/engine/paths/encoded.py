"""A linear model behind the usual imputing, scaling and one-hot encoding."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from foldwise.common.threads import spread
from foldwise.engine.columns import branches_of, encoded_by
from foldwise.engine.path import Fit
from foldwise.engine.paths.leading import MappedFit, Preprocessed, remembering
from foldwise.engine.paths.shortcut import Shortcut
from foldwise.engine.sample import Sample
from foldwise.engine.steps import Step

MOST_CELLS = 2**25  # of the splits' encoded tables, held at a time


def is_usual_encoding(step: Step) -> bool:
    """Say whether a leading step is one that `Encoded` takes."""
    return step.kind == "TableEncoder" or bool(branches_of(step))


def _on_all_rows(step: Step, train: Sample) -> Any:
    if step.kind != "TableEncoder":
        return encoded_by(step, train)
    with suppress(Exception):  # `finish` will say what is wrong
        return step.build(None).fit(train.X()).transform(train.data.X)
    return None


class Encoded(Preprocessed):
    """Reads the columns once for all splits, which then share the trials of the estimator."""

    batch, is_threaded = 32, True

    def __init__(self, step: Step, inner: Shortcut) -> None:
        super().__init__([step], [inner])
        self.inner = inner

    def _encoded(self, train: Sample) -> Sample | None:
        X = _on_all_rows(self.steps[0], train)
        return None if X is None else train.over(train.blocks.with_X(X))

    def _mapped(self, fit: Fit, train: Sample, encoded: Sample) -> Fit:
        learnt = cache(lambda: remembering(self._learn(train)[1]))

        def mapper(sample: Sample) -> Sample:
            is_own = sample.data is train.data
            return encoded.select(sample.rows) if is_own else learnt()(sample)

        return MappedFit(fit, mapper, tiled=False)

    def attempt_each(self, trains: Sequence[Sample]) -> Iterator[Iterable[Fit]]:
        left = list(trains)
        while left:
            if (first := self._encoded(left[0])) is None:
                left.pop(0)
                yield []  # so `finish` has the step itself do it, on workers
                continue
            cells = first.data.X.size
            some, left = left[: MOST_CELLS // cells + 1], left[MOST_CELLS // cells + 1 :]
            encoded = [first, *spread(self._encoded, some[1:], 50 * cells * len(some))]
            solved = iter(self.inner.solved_apart([each for each in encoded if each is not None]))
            for train, own in zip(some, encoded, strict=True):
                fit = None if own is None else next(solved)
                yield [] if fit is None or own is None else [self._mapped(fit, train, own)]

    def finish(self, train: Sample, left_out: Collection[int]) -> Iterable[Fit]:
        if (encoded := self._encoded(train)) is None:
            return super().fit(train)
        return (self._mapped(fit, train, encoded) for fit in self.inner.finish(encoded, left_out))

    def fit(self, train: Sample) -> Iterator[Fit]:
        fits = list(next(self.attempt_each([train])))
        yield from fits
        if left_out := self.missing_from([fit.candidates for fit in fits]):
            yield from self.finish(train, left_out)

    def reasons(self) -> list[str]:
        name = type(self.steps[0].estimator).__name__
        return [*self.inner.reasons(), f"{name}'s columns are read once, and learnt once a split."]

    def fits(self, n_splits: int) -> int:
        return self.inner.fits(n_splits)
