"""Ranks a selector's columns once a split, for every number of them that is kept."""

from collections.abc import Hashable, Iterator, Sequence
from copy import copy
from typing import Any

import numpy as np

from foldwise.common.errors import is_count, is_number
from foldwise.data.checks import checked_predictors
from foldwise.engine.path import Failed, Fit, Path
from foldwise.engine.paths.leading import MappedFit, Wrapper, remembering
from foldwise.engine.sample import Sample
from foldwise.engine.steps import Step


def ranked_alike(step: Step) -> Hashable:
    """Return a key that is equal for steps that one fit can serve."""
    return (step.identity([_size(step)]), True) if has_ranking(step) else step.identity()


def has_ranking(step: Step) -> bool:
    """Say whether this selector keeps the first columns of a ranking that its size can't alter."""
    if not step.family.sized_by or step.kind not in step.family.estimators.split():
        return False
    size = step.get(_size(step))
    if step.kind == "SelectPercentile":
        return is_number(size) and 0 <= size <= 100
    # Where RFE drops several columns at a time, its last step depends on the size.
    return is_count(size, 1) and (step.kind != "RFE" or step.get("step") == 1)


def _size(step: Step) -> str:
    return step.family.sized_by or ""


def selectors_of(steps: Sequence[Step], X: Any, train: Sample) -> list[Any]:
    """Fit the smallest of some selectors that are ranked alike, and make the others from it."""
    name = _size(steps[0])
    smallest = min(steps, key=lambda step: step.get(name))
    keywords = train.data.params_for(train.rows, smallest.prefix)
    fitted = smallest.build(train.seed).fit(X, train.target, **keywords)
    selectors = [copy(fitted) for _ in steps]
    for step, selector in zip(steps, selectors, strict=True):
        setattr(selector, name, step.get(name))
        if step.kind == "RFE":
            selector.support_ = fitted.ranking_ <= 1 + step.get(name) - smallest.get(name)
    return selectors


class Ranked(Wrapper):
    """Its `steps` are one selector at several sizes, each with the paths behind it."""

    def __init__(self, steps: Sequence[Step], behind: Sequence[Sequence[Path]]) -> None:
        super().__init__(steps, [path for each in behind for path in each])
        self.behind = behind

    def fit(self, train: Sample) -> Iterator[Fit]:
        try:
            selectors = selectors_of(self.steps, X := train.X(), train)
        except Exception as error:
            yield Failed(self.candidates, error)
            return
        for selector, paths in zip(selectors, self.behind, strict=True):
            try:
                kept = train.with_X(checked_predictors(selector.transform(X)))
            except Exception as error:
                yield Failed(np.concatenate([path.candidates for path in paths]), error)
                continue
            mapper = remembering(selector.transform)
            yield from (MappedFit(fit, mapper, False) for path in paths for fit in path.fit(kept))

    def reasons(self) -> list[str]:
        ranks = f"{self.steps[0].kind} ranks the columns once a split, for all sizes."
        return [*super().reasons(), ranks]

    def fits(self, n_splits: int) -> int:
        return super().fits(n_splits) + n_splits
