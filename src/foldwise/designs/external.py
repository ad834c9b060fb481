"""A scikit-learn splitter or a list of splits, used as it is."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import model_selection

from foldwise.common.errors import FoldwiseError, is_count
from foldwise.common.notes import first_sentence, note
from foldwise.common.spelling import keyword
from foldwise.data import Data
from foldwise.designs.design import Design
from foldwise.designs.folds import AtMostFolds
from foldwise.designs.leave_out import LeaveOneOut
from foldwise.designs.rolling import AtMostRolling
from foldwise.designs.rounds import Round, Scheme, rows_of

_K_FOLDS = (
    model_selection.KFold,
    model_selection.StratifiedKFold,
    model_selection.GroupKFold,
    model_selection.StratifiedGroupKFold,
    model_selection.RepeatedKFold,
    model_selection.RepeatedStratifiedKFold,
)


@dataclass(frozen=True, eq=False)
class External(Design):
    """Splits from elsewhere. Those that form k folds are regrouped, so that they share work."""

    source: Any

    def rounds(self, data: Data, rng: np.random.Generator) -> list[Round]:
        if type(self.source) is model_selection.LeaveOneOut:
            rounds = [Round.partition(np.arange(data.n))]
        else:
            rounds = list(_regrouped(self._pairs(data), data.n))
        if not rounds:
            raise FoldwiseError("cv holds no splits; give a list, since a generator gets used up.")
        if any(s.train @ s.test for each in rounds if not each.is_partition for s in each.splits):
            note("Some split in cv tests rows that it also trains on, so the score flatters.")
        return [check_split_rules(each, data) for each in rounds]

    def _pairs(self, data: Data) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        source = self.source
        try:
            if hasattr(source, "split"):
                source = source.split(data.X, _labels(data), self._groups_for(data))
            for train, test in source:
                yield _row_numbers(train, data.n), _row_numbers(test, data.n)
        except FoldwiseError:
            raise
        except (TypeError, ValueError) as error:
            raise FoldwiseError(
                f"cv gave no usable splits ({first_sentence(error)}); give a splitter that suits "
                "these rows, (train, test) pairs, or fold labels as fw.given(labels)."
            ) from error

    def _groups_for(self, data: Data) -> np.ndarray | None:
        kind = type(self.source)
        ignores_groups = kind.__module__.startswith("sklearn.") and "Group" not in kind.__name__
        return None if ignores_groups else data.groups

    def describe(self, scheme: Scheme) -> str:
        if scheme.leaves_one_out:
            return LeaveOneOut().describe(scheme)
        maker = f"of {type(self.source).__name__}" if hasattr(self.source, "split") else "as given"
        return f"{scheme.n_splits} splits {maker}"

    def inner(self) -> Design | None:
        source = self.source
        if isinstance(source, model_selection.TimeSeriesSplit):
            return AtMostRolling(
                source.n_splits, source.gap, source.max_train_size, source.test_size
            )
        if isinstance(source, model_selection.LeaveOneOut | model_selection.LeaveOneGroupOut):
            return LeaveOneOut()
        k = getattr(source, "cvargs", {}).get("n_splits", getattr(source, "n_splits", None))
        is_k_fold = isinstance(source, _K_FOLDS)
        return AtMostFolds(k) if is_k_fold and is_count(k, 2) else None


def _row_numbers(rows: Any, n: int) -> np.ndarray:
    rows = np.asarray(rows)
    if rows.dtype == bool and rows.shape == (n,):
        rows = np.flatnonzero(rows)
    if not rows.size:
        raise FoldwiseError("A split in cv has no training rows or no test rows; remove it.")
    if rows.ndim != 1 or rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= n:
        raise FoldwiseError(
            f"A split in cv names rows that X doesn't have; give positions from 0 to {n - 1}."
        )
    return rows.astype(np.intp, copy=False)


def _regrouped(pairs: Iterable[tuple[np.ndarray, np.ndarray]], n: int) -> Iterator[Round]:
    """Gather runs of splits that test disjoint rows and train on all the others."""
    labels, folds = np.full(n, -1), 0
    for train, test in pairs:
        untested = np.ones(n, bool)
        untested[test] = False
        is_fold = len(train) + len(test) == n and np.array_equal(train, np.flatnonzero(untested))
        if folds and (not is_fold or labels[test].max() >= 0):
            yield _folds(labels, folds)
            labels, folds = np.full(n, -1), 0
        if is_fold:
            labels[test] = folds
            folds += 1
        else:
            yield Round.single(n, train, test)
    if folds:
        yield _folds(labels, folds)


def _folds(labels: np.ndarray, folds: int) -> Round:
    whole = Round.partition(np.where(labels < 0, folds, labels))
    if whole.n_blocks == folds:
        return whole
    return Round(whole.labels, whole.n_blocks, [whole.splits[fold] for fold in range(folds)])


def check_split_rules(made: Round, data: Data) -> Round:
    """Refuse splits that divide a group, or that train on the future."""
    if data.groups is None and data.time is None:
        return made
    if data.groups is not None and data.time is None and made.is_partition:
        block_of_group = np.zeros(data.groups.max() + 1, made.labels.dtype)
        block_of_group[data.groups] = made.labels
        if (block_of_group[data.groups] != made.labels).any():
            raise _divided_group()
        return made
    for split in made.splits:
        train, test = rows_of(made.labels, split.train), rows_of(made.labels, split.test)
        if data.groups is not None and np.isin(data.groups[test], data.groups[train]).any():
            raise _divided_group()
        if data.time is not None and data.time[train].max() >= data.time[test].min():
            raise FoldwiseError(
                "cv trains on rows that are not earlier than those it tests; "
                f"with {keyword('time')}, use the rolling or holdout design."
            )
    return made


def _divided_group() -> FoldwiseError:
    return FoldwiseError(
        "cv puts rows of one group on both sides of a split; "
        "give a number of folds instead, which keeps groups whole."
    )


def _labels(data: Data) -> Any:
    """Return what a splitter takes as `y`. Of a time to an event it can balance only the kinds."""
    return data.target if data.outcome.is_scored_as_it_is else data.outcome.strata(data.y, None)
