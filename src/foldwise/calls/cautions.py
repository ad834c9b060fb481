"""Notes about splits and estimators that could mislead the user."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from foldwise.common.errors import listing
from foldwise.common.notes import note
from foldwise.data import Data
from foldwise.designs import Scheme
from foldwise.engine.family import parts_of
from foldwise.engine.planner import SelfPlanning


def note_unseen_classes(data: Data, scheme: Scheme) -> None:
    """Name the classes that some split never trains on."""
    if (codes := data.class_codes) is None:
        return
    unseen = np.zeros(data.n_classes, bool)
    for each in scheme.rounds:
        cells = each.labels.astype(np.intp) * data.n_classes + codes
        present = np.bincount(cells, minlength=each.n_blocks * data.n_classes) > 0
        present = present.reshape(each.n_blocks, -1)
        if each.is_partition:
            unseen |= present.sum(axis=0) == 1
        else:
            unseen |= present.any(axis=0) & np.any(
                [s.train @ present == 0 for s in each.splits], axis=0
            )
    if unseen.any():
        names = listing(map(repr, data.outcome.classes[unseen].tolist()))
        note(
            f"Some training sets have no row of class {names}, so their models give it "
            "probability 0. Merge rare classes, or collect more of them."
        )


def note_blind_searches(estimator: Any, data: Data, scheme: Scheme) -> None:
    """Name inner cross-validation that can't tell which rows belong together."""
    first = scheme.rounds[0]
    if data.time is not None:
        unseen = "their times"
    elif data.groups is not None:
        unseen = "the groups"
    elif not first.is_partition and first.splits[0].train.max() > 1:
        unseen = "which are copies"
    else:
        return
    if blind := blind_searches(estimator):
        note(
            f"{listing(sorted(blind))} splits the training rows without seeing {unseen}, so it may "
            "choose too flexible a model. Tuned sees that, as the model or a pipeline's last step."
        )


def blind_searches(estimator: Any) -> set[str]:
    """Name the parts that cross-validate by themselves, out of the study's reach."""
    reached = {id(each) for each in _reached(estimator)}
    return {type(each).__name__ for each in searches_in(estimator) if id(each) not in reached}


def searches_in(estimator: Any) -> list[Any]:
    """List the parts of an estimator that cross-validate while they are fitted."""
    return [each for each in parts_of(estimator) if hasattr(each, "fit") and hasattr(each, "cv")]


def _reached(estimator: Any) -> Iterator[Any]:
    yield estimator if isinstance(estimator, SelfPlanning) else None
    if type(estimator) is Pipeline:
        yield from _reached(estimator.steps[-1][1])
    elif isinstance(estimator, SelfPlanning):
        yield from _reached(estimator.estimator)
