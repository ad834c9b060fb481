"""The one loop over splits."""

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from foldwise.common import notes
from foldwise.common.limits import MOST_REPEATS, check_limit
from foldwise.data import Data
from foldwise.designs import Round
from foldwise.engine.execution.progress import Progress
from foldwise.engine.execution.running import Execution
from foldwise.engine.path import Path
from foldwise.engine.tally import ALL_ROWS, Observations, Tally
from foldwise.engine.tasks import Done, Only, Task, Work, leaves_one_out, tasks_for

Value = TypeVar("Value")

_NO_CLOSED_FORM = "Leave-one-out has no shortcut here; 10 folds give nearly the same answer."


def run(
    paths: Sequence[Path],
    data: Data,
    rounds: Sequence[Round],
    tally: Tally[Value],
    execution: Execution,
    all_rows: bool = False,
    only: Only = None,
) -> Observations[Value]:
    """Fit every path on every split, or `only` on some, and with `all_rows` to all the data too.

    Stops early once every candidate has failed.
    """
    observed: Observations[Value] = Observations()
    n_candidates = len({position for path in paths for position in path.candidates.tolist()})
    tasks = list(tasks_for(paths, rounds, all_rows, only))
    with notes.collecting() as log, Progress(execution.progress, 0) as progress:
        paths = [path.prepared(data, rounds, execution) for path in paths]
        job = Work(paths, data, tally, Execution(execution.seed))
        while tasks and len(observed.errors) < n_candidates:
            progress.total += sum(task.size for task in tasks)
            if len(tasks) > 1 and leaves_one_out(rounds):
                progress.advice = _NO_CLOSED_FORM
            single_threaded = all(task.only or not paths[task.path].is_threaded for task in tasks)
            sequels: list[Task] = []
            results = execution.carry_out(job, tasks, progress, single_threaded, _is_final)
            with closing(results):
                for task, done in zip(tasks, results, strict=True):
                    observed.extend(done.observed)
                    sequels += task.sequels(done, paths[task.path])
                    if len(observed.errors) == n_candidates:
                        break
            tasks = sequels
    observed.entries.sort(key=lambda entry: (entry.split == ALL_ROWS, entry.split))
    observed.notes += log.notes
    observed.fits.update(log.fits)
    return observed


def _is_final(done: Done[Any]) -> bool:
    return not done.observed.errors  # a failure may have been the machine's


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
    path: int = 0

    def key(self) -> str:
        return str(self.number)


@dataclass
class _Replicate(Generic[Value]):
    study: Callable[[int, Execution], Value]
    execution: Execution

    def __call__(self, draw: _Draw) -> tuple[Value, notes.Log]:
        with notes.collecting() as log:
            return self.study(draw.number, Execution(self.execution.seed_for(draw.number))), log
