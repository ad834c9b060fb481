"""The one loop over splits."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any, Generic, NamedTuple, Protocol, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from foldwise import notes
from foldwise.data import Data
from foldwise.designs import Round
from foldwise.engine.execution import Execution
from foldwise.engine.fingerprint import fingerprint
from foldwise.engine.path import CandidateFailed, Fit, Path
from foldwise.engine.progress import Progress
from foldwise.engine.sample import Blocks, Sample
from foldwise.limits import MOST_FITS, MOST_REPEATS, check_limit

Value = TypeVar("Value")
Observed = TypeVar("Observed", covariant=True)

ALL_ROWS = -1  # the number of the split that trains on all rows and tests on them
EACH_ROW = -2  # and of all the splits of leave-one-out, done at once
_NO_CLOSED_FORM = "Leave-one-out has no shortcut here; 10 folds give nearly the same answer."

_digests: WeakKeyDictionary[Round, str] = WeakKeyDictionary()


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
    job = _Job(paths, data, tally, Execution(execution.seed))
    outcome: Outcome[Value] = Outcome()
    n_candidates = sum(len(path.candidates) for path in paths)
    single_threaded = all(path.batch == 1 for path in paths)
    tasks = list(_tasks(paths, rounds, all_rows))
    with notes.collecting() as log, Progress(execution.progress, 0) as progress:
        while tasks and len(outcome.errors) < n_candidates:
            progress.total += sum(task.size for task in tasks)
            if len(tasks) > 1 and _leaves_one_out(rounds):
                progress.advice = _NO_CLOSED_FORM
            declined: list[_Task] = []
            results = execution.carry_out(job, tasks, progress, single_threaded, _is_final)
            with closing(results):
                for task, done in zip(tasks, results, strict=True):
                    if done is None:
                        _check_fits(n_candidates, task.size)
                        declined += _batches(task, range(task.size), paths[task.path].batch)
                    else:
                        outcome.extend(done)
                    if len(outcome.errors) == n_candidates:
                        break
            tasks = declined
    outcome.notes += log.notes
    return outcome


def _is_final(done: Outcome[Any] | None) -> bool:
    return done is None or not done.errors  # a failure may have been the machine's


def replicate(
    study: Callable[[int, Execution], Value], count: int, execution: Execution, label: str
) -> list[Value]:
    """Call `study(index, execution)`, which calls `run`, for `count` permutations or simulations.

    Each gets its own seed. Workers take whole replicates, and their notes reach the caller's log.
    """
    check_limit(count, MOST_REPEATS, "draws", "use fewer")
    work, values = _Replicate(study, Execution(execution.seed)), []
    with Progress(execution.progress, count, label) as progress:
        draws = [_Draw(index) for index in range(count)]
        with closing(execution.carry_out(work, draws, progress, single_threaded=True)) as results:
            for value, log in results:
                values.append(value)
                for sentence in log.notes:
                    notes.note(sentence)
    return values


class _Draw(NamedTuple):
    number: int
    size: int = 1

    def key(self) -> str:
        return str(self.number)


@dataclass
class _Replicate(Generic[Value]):
    study: Callable[[int, Execution], Value]
    execution: Execution

    def __call__(self, draw: _Draw) -> tuple[Value, notes.Log]:
        with notes.collecting() as log:
            return self.study(draw.number, Execution(self.execution.seed_for(draw.number))), log


class _Task(NamedTuple):
    path: int
    round: Round
    first: int  # the number of the round's first split
    splits: Sequence[int]  # positions in the round, or ALL_ROWS or EACH_ROW

    @property
    def size(self) -> int:
        return len(self.round.splits) if self.splits[0] == EACH_ROW else len(self.splits)

    def key(self) -> str:
        return fingerprint([self.path, _digest_of(self.round), self.first, list(self.splits)])[:32]


def _digest_of(made: Round) -> str:
    if made not in _digests:
        _digests[made] = fingerprint([made.labels, made.splits])
    return _digests[made]


def _leaves_one_out(rounds: Sequence[Round]) -> bool:
    return len(rounds) == 1 and rounds[0].leaves_one_out


def _check_fits(candidates: int, splits: int) -> None:
    remedy = "use fewer candidates, or 10 folds in place of leave-one-out"
    check_limit(candidates * splits, MOST_FITS, "separate fits", remedy)


def _tasks(paths: Sequence[Path], rounds: Sequence[Round], all_rows: bool) -> Iterator[_Task]:
    first, one_out = 0, _leaves_one_out(rounds)
    separate = sum(len(path.candidates) for path in paths if path.batch == 1 or not one_out)
    _check_fits(separate, sum(len(each.splits) for each in rounds))
    for each in rounds:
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
        current, path = self.current, self.paths[task.path]
        outcome: Outcome[Value] = Outcome()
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
