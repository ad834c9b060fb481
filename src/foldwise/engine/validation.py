"""Cuts the rows on which a model stops early from its own training rows."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from foldwise.common.errors import FoldwiseError
from foldwise.common.notes import note
from foldwise.data import Data
from foldwise.designs.design import units_of
from foldwise.designs.holdout import Holdout
from foldwise.engine.sample import Sample


def has_related_rows(train: Sample) -> bool:
    """Say whether groups, times or copies would make a plain random cut misleading."""
    data = _without_predictors(train)
    return data.groups is not None or data.time is not None


def can_stratify(train: Sample, share: float) -> bool:
    """Say whether scikit-learn's own cut would find enough rows of each class."""
    if (codes := train.data.outcome.class_codes(train.y)) is None:
        return True
    counts = np.unique_counts(codes).counts
    return bool(counts.min() > 1 and np.ceil(share * len(codes)) >= len(counts))


def cut(train: Sample, share: float) -> tuple[np.ndarray, np.ndarray]:
    """Return the positions in `train` of the rows to fit to, and of those to validate on."""
    for data, caveat in _ways_to_cut(train):
        with suppress(FoldwiseError):  # one group, one time, or every group at the latest times
            kept, held = next(Holdout(share).apply(data, train.seed).index_pairs())
            kept = np.union1d(kept, _of_missing_classes(data, kept))
            if len(held := np.setdiff1d(held, kept)):
                if caveat:
                    note(f"Early stopping's validation rows could not always be {caveat}.")
                return kept, held
    raise FoldwiseError(
        "Some training set has too few rows to spare any for early stopping; turn it off."
    )


def _without_predictors(train: Sample) -> Data:
    return train.with_X(train.rows).as_data()


def _ways_to_cut(train: Sample) -> Iterator[tuple[Data, str]]:
    """Yield the rows with all that relates them, and then with less."""
    data = _without_predictors(train)
    yield data, ""
    if data.time is not None:
        yield replace(data, groups=None), "whole groups"
        yield replace(data, time=None), "the latest"
    yield replace(data, groups=data.origin, time=None), "whole groups"


def _of_missing_classes(data: Data, kept: np.ndarray) -> np.ndarray:
    """List the rows, with their groups, without which the model would not know some class."""
    if (codes := data.class_codes) is None:
        return kept[:0]
    units = units_of(data)
    return np.flatnonzero(np.isin(units, units[~np.isin(codes, codes[kept])]))
