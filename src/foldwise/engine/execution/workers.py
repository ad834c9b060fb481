"""Maps tasks in this process, and moves them to joblib's workers once that pays."""

import multiprocessing
import threading
import warnings
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from concurrent.futures.process import BrokenProcessPool
from functools import cache, partial
from pickle import PicklingError
from time import perf_counter, process_time
from typing import Generic, TypeVar

import joblib
from joblib import Parallel, delayed
from joblib.parallel import get_active_backend
from sklearn import config_context, get_config

from foldwise.common import threads

Task = TypeVar("Task")
Done = TypeVar("Done")

COLD_START = 1.2  # seconds for new workers to import scikit-learn
WARM_START = 0.015  # seconds to hand work to running ones
SHORTCUT_START = 0.1  # and a shortcut's, whose tasks return many splits and share their summaries
WARM_UP = 0.25  # a first task may spend this long on imports that later ones won't repeat

_cores = cache(joblib.cpu_count)
_forgone = 0.0  # seconds that workers would have saved; many small jobs add up to a start


def count_cores(n_jobs: int | None) -> int:
    """Resolve `n_jobs`: by default `joblib.parallel_config`'s, or else all cores."""
    backend, configured = get_active_backend()
    if n_jobs is None and configured is None:
        return 1 if backend.nesting_level else _cores()
    return int(joblib.effective_n_jobs(configured if n_jobs is None else n_jobs))


class Workers(Generic[Task, Done]):
    """Runs `work` on numbered tasks, and yields `(number, result)` as each finishes."""

    def __init__(
        self, work: Callable[[Task], Done], tasks: Mapping[int, Task], n_jobs: int | None
    ) -> None:
        self.work, self.n_jobs, self._pending = work, n_jobs, deque(tasks.items())
        self._elsewhere: Iterable[tuple[int, Done]] | None = None
        self._sent: dict[int, Task] = {}

    def results(self, single_threaded: bool) -> Generator[tuple[int, Done], None, None]:
        """Start here and watch the clock. `single_threaded`: a task can't use several cores."""
        if threads.allowed() is not None:  # inside another study's task
            yield from ((number, self.work(task)) for number, task in self._pending)
            return
        backend = get_active_backend()[0]
        is_remote = type(backend).__module__ != "joblib._parallel_backends" and self.n_jobs != 1
        try:
            if is_remote and type(backend).__name__ == "DaskDistributedBackend":
                from foldwise.engine.execution.cluster import on_cluster

                self._elsewhere = on_cluster(backend.client, self.work, dict(self._pending))
            elif is_remote:
                self._dispatch(self._parallel(self.n_jobs))
            else:
                yield from self._here(count_cores(self.n_jobs), single_threaded)
            yield from self._collected()
        finally:
            if isinstance(self._elsewhere, Generator):
                with warnings.catch_warnings(action="ignore"):  # joblib remarks on dropped tasks
                    self._elsewhere.close()

    def _collected(self) -> Iterator[tuple[int, Done]]:
        """Yield the workers' results. Work that can't be sent to them is done here."""
        try:
            for number, done in self._elsewhere or ():
                self._sent.pop(number, None)
                yield number, done
        except (PicklingError, BrokenProcessPool) as error:
            if "serialize" not in str(error) and not isinstance(error, PicklingError):
                raise  # a worker died, and so might this process
            self._pending.extend(self._sent.items())
            yield from self._here(1, single_threaded=True)

    def _here(self, cores: int, single_threaded: bool) -> Iterator[tuple[int, Done]]:
        global _forgone
        native = cores if single_threaded and len(self._pending) == 1 else 1
        # Told to use one core, a study leaves the parallel work to the estimator.
        with threads.using(cores, native, None if self.n_jobs == 1 else native):
            start, cpu_start, done = perf_counter(), process_time(), 0
            while self._pending:
                number, task = self._pending.popleft()
                is_watched = not done and single_threaded and cores > 1 and self._pending
                yield number, self._watched(task, cores) if is_watched else self.work(task)
                done, elapsed = done + 1, perf_counter() - start
                usable = min(cores, len(self._pending))
                if usable > 1 and elapsed > (WARM_START if done > 1 else WARM_UP):
                    idle = 1 - max((process_time() - cpu_start) / elapsed, 1) / usable
                    cost = max(_start_up(), 0 if single_threaded else SHORTCUT_START)
                    if idle > 0.3 and idle * elapsed / done * len(self._pending) > cost:
                        self._dispatch(self._parallel(usable))
            if single_threaded and cores > 1 and self._elsewhere is None and done > 1:
                _forgone += max(0.0, (perf_counter() - start) / 2 - 2 * WARM_START)

    def _watched(self, task: Task, cores: int) -> Done:
        """Run the first task, and send the others off meanwhile if it proves long."""
        start_up, others = _start_up(), len(self._pending)
        patience = max(2 * start_up / others, WARM_UP if start_up > WARM_START else WARM_START)
        parallel = self._parallel(max(2, min(cores, others)))
        timer = threading.Timer(patience, self._dispatch, [parallel])
        timer.daemon = True
        timer.start()
        try:
            return self.work(task)
        finally:
            timer.cancel()
            timer.join()

    def _parallel(self, n_jobs: int | None) -> Callable[[], Iterable[tuple[int, Done]]]:
        """Prepare the call on the caller's thread, which holds the libraries' settings."""
        streams = get_active_backend()[0].supports_return_generator
        parallel = Parallel(n_jobs, return_as="generator_unordered" if streams else "list")
        share = max(1, count_cores(self.n_jobs) // count_cores(n_jobs))  # few tasks, many cores
        alone, tasks = partial(delayed(_alone), self.work, get_config(), share), self._pending
        return lambda: parallel(alone(*each) for each in list(tasks))

    def _dispatch(self, start: Callable[[], Iterable[tuple[int, Done]]]) -> None:
        global _forgone
        self._sent = dict(self._pending)
        self._elsewhere, _forgone = start(), 0.0
        self._pending.clear()


def _alone(
    work: Callable[[Task], Done], settings: dict, share: int, number: int, task: Task
) -> tuple[int, Done]:
    with threads.using(1, fit=share), config_context(**settings):
        return number, work(task)


def _start_up() -> float:
    """Estimate the seconds that it takes to have workers going."""
    if any(child.name.startswith("LokyProcess") for child in multiprocessing.active_children()):
        return WARM_START
    return max(WARM_START, COLD_START - _forgone)
