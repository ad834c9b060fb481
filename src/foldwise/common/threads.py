"""Shares array work among threads, while BLAS and OpenMP keep to one thread each.

The pieces never depend on the number of threads, so neither do the results.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar, copy_context
from functools import lru_cache
from threading import Lock
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Value = TypeVar("Value")

WORTH_THREADS = 1e7  # floating-point operations that repay starting threads
WORTH_A_PIECE = 1e6  # smaller pieces spend their time waiting for the interpreter lock


class ProcessWide:
    """A global setting that the first thread in makes, and the last one out restores."""

    def __init__(self) -> None:
        self._lock, self._users, self._restore = Lock(), 0, ExitStack()

    @contextmanager
    def held(self, setting: Callable[[], AbstractContextManager[Any]]) -> Iterator[None]:
        """Keep `setting()` in force for the enclosed work."""
        with self._lock:
            if not self._users:
                self._restore.enter_context(setting())
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._restore.close()


_native_limit = ProcessWide()
_allowed: ContextVar[int | None] = ContextVar("allowed", default=None)
_for_a_fit: ContextVar[int | None] = ContextVar("for_a_fit", default=None)


@lru_cache(1)
def _native_pools(modules: int) -> ThreadpoolController:
    """Look again after any import, which may have brought a pool of its own."""
    return ThreadpoolController()


def allowed() -> int | None:
    """Return how many threads the running study may use, or None outside a study."""
    return _allowed.get()


def for_a_fit() -> int | None:
    """Return how many threads an estimator may start, or None if that is up to it."""
    return _for_a_fit.get()


@contextmanager
def using(cores: int, native: int = 1, fit: int | None = 1) -> Iterator[None]:
    """Allow `spread` this many cores, BLAS and OpenMP `native` threads, and an estimator `fit`."""
    tokens = _allowed.set(cores), _for_a_fit.set(fit)
    try:
        with _native_limit.held(lambda: _native_pools(len(sys.modules)).limit(limits=native)):
            yield
    finally:
        _allowed.reset(tokens[0])
        _for_a_fit.reset(tokens[1])


def spread(function: Callable[[Item], Value], items: Sequence[Item], work: float) -> list[Value]:
    """Map `function`, which should release the interpreter lock, over `items`.

    `work` is a rough count of the floating-point operations for all of them.
    """
    cores = min(_allowed.get() or 1, len(items))
    if cores < 2 or work < max(WORTH_THREADS, WORTH_A_PIECE * len(items)):
        return [function(item) for item in items]

    def alone(item: Item) -> Value:
        _allowed.set(1)
        return function(item)

    pool = ThreadPoolExecutor(cores)
    try:
        futures = [pool.submit(copy_context().run, alone, item) for item in items]
        return [future.result() for future in futures]
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
