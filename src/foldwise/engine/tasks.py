"""Cuts a run into picklable tasks, and does one."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import Any, Generic, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from foldwise.common import notes
from foldwise.common.limits import MOST_FITS, check_limit
from foldwise.data import Data
from foldwise.designs import Round
from foldwise.engine.execution.fingerprint import fingerprint
from foldwise.engine.execution.running import Execution
from foldwise.engine.path import CandidateFailed, Fit, Path
from foldwise.engine.sample import Blocks, Sample
from foldwise.engine.tally import ALL_ROWS, EACH_ROW, Entry, Observations, Tally

Value = TypeVar("Value")
Only = Sequence[Collection[int]] | None  # for each path, the numbers of the splits to fit it on

_digests: WeakKeyDictionary[Round, str] = WeakKeyDictionary()


class Task(NamedTuple):
    """Some splits of one round, for one path."""

    path: int
    round: Round
    first: int  # the number of the round's first split
    splits: Sequence[int]  # positions in the round, or ALL_ROWS or EACH_ROW
    only: tuple[int, ...] = ()  # the candidates that the path's first attempt left out

    @property
    def size(self) -> int:
        return len(self.round.splits) if self.splits[0] == EACH_ROW else len(self.splits)

    def key(self) -> str:
        parts = [self.path, _digest_of(self.round), self.first, list(self.splits), self.only]
        return fingerprint(parts)[:32]

    def sequels(self, done: "Done[Any]", path: Path) -> Iterator["Task"]:
        """Yield the tasks that do what this one could not."""
        if self.splits[0] == EACH_ROW and done.left:
            _check_fits(len(path.candidates), self.size)
            return _batches(self, range(self.size), path.batch)
        return (self._replace(splits=[split], only=only) for split, only in done.left)


class Done(NamedTuple, Generic[Value]):
    """A task's observations, and the candidates that it left out on each of its splits."""

    observed: Observations[Value]
    left: list[tuple[int, tuple[int, ...]]]


def _digest_of(made: Round) -> str:
    if made not in _digests:
        _digests[made] = fingerprint([made.labels, made.splits])
    return _digests[made]


def all_rows_of(data: Data, execution: Execution) -> Sample:
    """Return the sample of all rows, seeded as a run seeds its own fit to them."""
    return Blocks(data).everything(execution.seed_for(ALL_ROWS))


def leaves_one_out(rounds: Sequence[Round]) -> bool:
    """Say whether the rounds are those of leave-one-out."""
    return len(rounds) == 1 and rounds[0].leaves_one_out


def _check_fits(candidates: int, splits: int) -> None:
    remedy = "use fewer candidates, or 10 folds in place of leave-one-out"
    check_limit(candidates * splits, MOST_FITS, "separate fits", remedy)


def tasks_for(
    paths: Sequence[Path], rounds: Sequence[Round], all_rows: bool, only: Only = None
) -> Iterator[Task]:
    """Cut the work into tasks, in a way that doesn't depend on the workers."""
    first, one_out = 0, leaves_one_out(rounds)
    separate = sum(len(path.candidates) for path in paths if not (one_out and path.solves_left_out))
    _check_fits(separate, max(map(len, only)) if only else sum(len(each.splits) for each in rounds))
    for each in rounds:
        extra = [ALL_ROWS] if all_rows and not first else []
        for index, path in enumerate(paths):
            task, splits = Task(index, each, first, [EACH_ROW]), range(len(each.splits))
            if one_out and path.solves_left_out:
                yield task
                yield from _batches(task, extra, 1)
                continue
            wanted = [k for k in splits if first + k in only[index]] if only else [*splits]
            # Alone, the fit to all rows is the longest task, and should not be the last to start.
            yield from _batches(
                task, extra + wanted if path.batch == 1 else wanted + extra, path.batch
            )
        first += len(each.splits)


def _batches(task: Task, splits: Sequence[int], size: int) -> Iterator[Task]:
    return (task._replace(splits=splits[i : i + size]) for i in range(0, len(splits), size))


@dataclass
class Work(Generic[Value]):
    """Everything that a worker needs besides the task."""

    paths: Sequence[Path]
    data: Data
    tally: Tally[Value]
    execution: Execution
    current: tuple[Round, Blocks] | None = None  # consecutive tasks share their round's work

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "current": None}

    def __call__(self, task: Task) -> Done[Value]:
        path, blocks = self.paths[task.path], self._blocks(task.round)
        splits = [self._samples(blocks, task, position) for position in task.splits]
        done: Done[Value] = Done(Observations(), [])
        with notes.collecting() as log:
            start, fitted = perf_counter(), _fits(path, task, [train for _, train, _ in splits])
            shared = (perf_counter() - start) / len(splits)
            start = perf_counter()
            for position, split, fits in zip(task.splits, splits, fitted, strict=True):
                seen, start = [], start - shared
                for fit in fits:
                    ready = perf_counter()
                    seen.append(self._observe(fit, *split, done.observed))
                    fitting, start = ready - start, perf_counter()
                    timing = notes.Timing(fitting, start - ready)
                    done.observed.timings.append(Entry(split[0], fit.candidates, timing))
                if not task.only and (left_out := path.missing_from(seen)):
                    done.left.append((position, left_out))
        done.observed.notes, done.observed.fits = log.notes, log.fits
        return done

    def _blocks(self, made: Round) -> Blocks:
        current = self.current
        if current is None or current[0] is not made:
            current = self.current = made, Blocks(self.data, made.labels, made.n_blocks)
        return current[1]

    def _observe(
        self, fit: Fit, split: int, train: Sample, test: Sample, into: Observations[Value]
    ) -> np.ndarray:
        try:
            into.entries.append(
                Entry(split, fit.candidates, self.tally.observe(fit, split, train, test))
            )
        except CandidateFailed as failure:
            for position in fit.candidates.tolist():
                into.errors.setdefault(position, failure.__cause__ or failure)
        return fit.candidates

    def _samples(self, blocks: Blocks, task: Task, position: int) -> tuple[int, Sample, Sample]:
        if position < 0:
            everything = blocks.everything(self.execution.seed_for(position))
            return position, everything, everything
        number, (train, test, order) = task.first + position, task.round.splits[position]
        return (
            number,
            Sample(blocks, train, order, self.execution.seed_for(number), number),
            Sample(blocks, test),
        )


def _fits(path: Path, task: Task, trains: Sequence[Sample]) -> Iterable[Iterable[Fit]]:
    if task.splits[0] == EACH_ROW:
        return [path.leave_one_out(trains[0]) or []]
    return [path.finish(trains[0], task.only)] if task.only else path.attempt_each(trains)
