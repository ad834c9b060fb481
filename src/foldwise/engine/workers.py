"""Maps tasks in this process, and moves them to joblib's workers once that pays."""

import multiprocessing
import threading
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from functools import cache
from time import perf_counter, process_time
from typing import Generic, TypeVar

import joblib
from joblib.parallel import get_active_backend
from sklearn.utils.parallel import Parallel, delayed

from foldwise import threads

Task = TypeVar("Task")
Done = TypeVar("Done")

COLD_START = 1.2  # seconds for new workers to import scikit-learn
WARM_START = 0.015  # seconds to hand work to running ones

_cores = cache(joblib.cpu_count)
_forgone = 0.0  # seconds that workers would have saved; many small jobs add up to a start


def count_cores(n_jobs: int | None) -> int:
    """Resolve `n_jobs`: by default `joblib.parallel_config`'s, or else all cores."""
    if threads.allowed() is not None:
        return threads.allowed() or 1
    backend, configured = get_active_backend()
    if n_jobs is None and configured is None:
        return 1 if backend.nesting_level else _cores()
    return int(joblib.effective_n_jobs(configured if n_jobs is None else n_jobs))


class Workers(Generic[Task, Done]):
    """Runs `work` on tasks and yields the results in order."""

    def __init__(self, work: Callable[[Task], Done], n_jobs: int | None) -> None:
        self.work, self.cores = work, count_cores(n_jobs)
        self.is_nested = threads.allowed() is not None

    def map(self, tasks: Sequence[Task], single_threaded: bool) -> Generator[Done, None, None]:
        """Start here and watch the clock. `single_threaded`: a task can't use several cores."""
        self._pending = deque(tasks)
        self._elsewhere: Iterable[Done] | None = None
        try:
            if self.is_nested:
                with threads.using(self.cores):
                    yield from map(self.work, tasks)
                return
            if _is_remote():
                self._dispatch(self._parallel())
            yield from self._here(single_threaded)
            yield from self._elsewhere or ()
        finally:
            self._cancel()

    def _here(self, single_threaded: bool) -> Iterator[Done]:
        global _forgone
        native = self.cores if single_threaded and len(self._pending) == 1 else 1
        with threads.using(self.cores, native):
            start, cpu_start, done = perf_counter(), process_time(), 0
            while self._pending:
                task = self._pending.popleft()
                if done == 0 and single_threaded and self.cores > 1 and self._pending:
                    yield self._watched(task)
                else:
                    yield self.work(task)
                done, elapsed = done + 1, perf_counter() - start
                if self.cores > 1 and elapsed > WARM_START and (done > 1 or elapsed > 0.25):
                    idle = 1 - (process_time() - cpu_start) / (elapsed * self.cores)
                    idle = min(idle, 1 - 1 / min(self.cores, len(self._pending) or 1))
                    if idle > 0.3 and idle * elapsed / done * len(self._pending) > _start_up():
                        self._dispatch(self._parallel())
            if single_threaded and self.cores > 1 and self._elsewhere is None and done > 1:
                _forgone += max(0.0, (perf_counter() - start) / 2 - 2 * WARM_START)

    def _watched(self, task: Task) -> Done:
        """Run the first task, and send the others off meanwhile if it proves long."""
        patience = max(
            2 * _start_up() / len(self._pending), 0.25 if _start_up() > WARM_START else WARM_START
        )
        timer = threading.Timer(patience, self._dispatch, [self._parallel()])
        timer.daemon = True
        timer.start()
        try:
            return self.work(task)
        finally:
            timer.cancel()
            timer.join()

    def _parallel(self) -> Parallel:
        # Made on the caller's thread, which holds its joblib configuration.
        n_jobs = self.cores if _is_remote() else max(2, min(self.cores, len(self._pending)))
        backend = get_active_backend()[0]
        return Parallel(
            n_jobs, return_as="generator" if backend.supports_return_generator else "list"
        )

    def _dispatch(self, parallel: Parallel) -> None:
        global _forgone
        tasks = list(self._pending)
        self._elsewhere = parallel(delayed(_alone)(self.work, task) for task in tasks)
        self._pending.clear()
        _forgone = 0.0

    def _cancel(self) -> None:
        if isinstance(self._elsewhere, Generator):
            with warnings.catch_warnings(action="ignore"):  # joblib remarks on dropped tasks
                self._elsewhere.close()


def _alone(work: Callable[[Task], Done], task: Task) -> Done:
    with threads.using(1):
        return work(task)


def _is_remote() -> bool:
    """Say whether the user chose a backend that is not this machine's processes or threads."""
    return type(get_active_backend()[0]).__module__ != "joblib._parallel_backends"


def _start_up() -> float:
    """Estimate the seconds that it takes to have workers going."""
    if any(child.name.startswith("LokyProcess") for child in multiprocessing.active_children()):
        return WARM_START
    return max(WARM_START, COLD_START - _forgone)
