"""The one loop over splits."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np

from foldwise import notes
from foldwise.data import Data
from foldwise.designs import Round
from foldwise.engine.path import CandidateFailed, Fit, Path
from foldwise.engine.progress import Progress
from foldwise.engine.sample import Blocks, Sample
from foldwise.engine.workers import Workers

Value = TypeVar("Value")
Observed = TypeVar("Observed", covariant=True)

ALL_ROWS = -1  # the number of the split that trains on all rows and tests on them
EACH_ROW = -2  # and of all the splits of leave-one-out, done at once


class Tally(Protocol[Observed]):
    """Reduces a fit to something small, where it was made. Tallies are pickled."""

    def observe(self, fit: Fit, split: int, train: Sample, test: Sample) -> Observed:
        """Return what the study needs to know of this fit."""


class Entry(NamedTuple, Generic[Value]):
    """What was observed of some candidates on one split."""

    split: int
    candidates: np.ndarray
    value: Value


@dataclass
class Outcome(Generic[Value]):
    """The entries of one set of data, in an order that doesn't depend on the workers."""

    entries: list[Entry[Value]] = field(default_factory=list)
    errors: dict[int, BaseException] = field(default_factory=dict)  # the first, by candidate
    notes: list[str] = field(default_factory=list)
    refits: int = 0

    def extend(self, other: "Outcome[Value]") -> None:
        """Add the outcome of later tasks."""
        self.entries += other.entries
        self.errors |= {k: error for k, error in other.errors.items() if k not in self.errors}
        self.notes += [each for each in other.notes if each not in self.notes]
        self.refits += other.refits


@dataclass(frozen=True)
class Execution:
    """How work is carried out. None of it but the seed changes an answer."""

    seed: int = 0
    n_jobs: int | None = None
    progress: bool | str = False

    def seed_for(self, key: int) -> int:
        """Derive the seed of one split or replicate."""
        mixed = (self.seed * 0x9E3779B97F4A7C15 + (key + 3) * 0xBF58476D1CE4E5B9) % 2**64
        return ((mixed ^ mixed >> 29) * 0x94D049BB133111EB % 2**64) >> 33


def run(
    paths: Sequence[Path],
    data: Data,
    rounds: Sequence[Round],
    tally: Tally[Value],
    execution: Execution,
    all_rows: bool = False,
) -> Outcome[Value]:
    """Fit every path on every split, and with `all_rows` to all the data too.

    Stops early once every candidate has failed.
    """
    job, outcome = _Job(paths, data, tally, execution), Outcome[Value]()
    workers = Workers(job, execution.n_jobs)
    n_candidates = sum(len(path.candidates) for path in paths)
    tasks = list(_tasks(paths, rounds, all_rows))
    single_threaded = all(path.batch == 1 for path in paths)
    with Progress(execution.progress, sum(task.size for task in tasks)) as progress:
        while tasks:
            declined: list[_Task] = []
            with closing(workers.map(tasks, single_threaded)) as results:
                for task, done in zip(tasks, results, strict=True):
                    if done is None:
                        declined += _batches(task, range(task.size), paths[task.path].batch)
                        continue
                    outcome.extend(done)
                    progress.advance(task.size)
                    if len(outcome.errors) == n_candidates:
                        return outcome
            tasks = declined
    return outcome


def replicate(
    study: Callable[[int, Execution], Value], count: int, execution: Execution, label: str
) -> list[Value]:
    """Call `study(index, execution)`, which calls `run`, for `count` permutations or simulations.

    Each gets its own seed. Workers take whole replicates, and their notes reach the caller's log.
    """
    values = []
    workers = Workers(_Replicate(study, execution), execution.n_jobs)
    with (
        Progress(execution.progress, count, label) as progress,
        closing(workers.map(range(count), single_threaded=True)) as results,
    ):
        for value, log in results:
            values.append(value)
            for sentence in log.notes:
                notes.note(sentence)
            progress.advance(1)
    return values


@dataclass
class _Replicate(Generic[Value]):
    study: Callable[[int, Execution], Value]
    execution: Execution

    def __call__(self, index: int) -> tuple[Value, notes.Log]:
        with notes.collecting() as log:
            return self.study(index, Execution(self.execution.seed_for(index))), log


class _Task(NamedTuple):
    path: int
    round: Round
    first: int  # the number of the round's first split
    splits: Sequence[int]  # positions in the round, or ALL_ROWS or EACH_ROW

    @property
    def size(self) -> int:
        return len(self.round.splits) if self.splits[0] == EACH_ROW else len(self.splits)


def _tasks(paths: Sequence[Path], rounds: Sequence[Round], all_rows: bool) -> Iterator[_Task]:
    first = 0
    for each in rounds:
        one_out = len(rounds) == 1 and each.is_partition and each.n_blocks == len(each.labels)
        extra = [ALL_ROWS] if all_rows and not first else []
        for index, path in enumerate(paths):
            task = _Task(index, each, first, [EACH_ROW])
            if one_out and path.batch > 1:
                yield task
                yield from _batches(task, extra, 1)
            else:
                yield from _batches(task, [*range(len(each.splits)), *extra], path.batch)
        first += len(each.splits)


def _batches(task: _Task, splits: Sequence[int], size: int) -> Iterator[_Task]:
    return (task._replace(splits=splits[i : i + size]) for i in range(0, len(splits), size))


@dataclass
class _Job(Generic[Value]):
    """Everything that a worker needs besides the task."""

    paths: Sequence[Path]
    data: Data
    tally: Tally[Value]
    execution: Execution
    current: tuple[Round, Blocks] | None = None  # consecutive tasks share their round's work

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "current": None}

    def __call__(self, task: _Task) -> Outcome[Value] | None:
        """Do a task; None if its path has no closed form for leave-one-out."""
        current, path, outcome = self.current, self.paths[task.path], Outcome[Value]()
        if current is None or current[0] is not task.round:
            current = self.current = (
                task.round,
                Blocks(self.data, task.round.labels, task.round.n_blocks),
            )
        numbers, trains, tests = zip(
            *(self._samples(current[1], task, s) for s in task.splits), strict=True
        )
        with notes.collecting() as log:
            fitted: Iterable[Iterable[Fit]]
            if numbers[0] == EACH_ROW:
                if (fits := path.leave_one_out(trains[0])) is None:
                    return None
                fitted = [fits]
            else:
                fitted = path.fit_each(trains)
            for number, train, test, of_split in zip(numbers, trains, tests, fitted, strict=True):
                for fit in of_split:
                    try:
                        value = self.tally.observe(fit, number, train, test)
                        outcome.entries.append(Entry(number, fit.candidates, value))
                    except CandidateFailed as failure:
                        for position in fit.candidates.tolist():
                            outcome.errors.setdefault(position, failure.__cause__ or failure)
        outcome.notes, outcome.refits = log.notes, log.refits
        return outcome

    def _samples(self, blocks: Blocks, task: _Task, position: int) -> tuple[int, Sample, Sample]:
        if position < 0:
            everything = blocks.everything(self.execution.seed_for(position))
            return position, everything, everything
        number, (train, test, order) = task.first + position, task.round.splits[position]
        return (
            number,
            Sample(blocks, train, order, self.execution.seed_for(number)),
            Sample(blocks, test),
        )
