"""Shares array work among threads, while BLAS and OpenMP keep to one thread each.

The pieces never depend on the number of threads, so neither do the results.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar, copy_context
from functools import cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Value = TypeVar("Value")

WORTH_THREADS = 1e7  # floating-point operations that repay starting threads
WORTH_A_PIECE = 1e6  # smaller pieces spend their time waiting for the interpreter lock

_allowed: ContextVar[int | None] = ContextVar("allowed", default=None)
_native_pools = cache(ThreadpoolController)


def allowed() -> int | None:
    """Return how many threads the running study may use, or None outside a study."""
    return _allowed.get()


@contextmanager
def using(cores: int, native: int = 1) -> Iterator[None]:
    """Allow `spread` this many cores, and BLAS and OpenMP `native` threads."""
    nested = _allowed.get() is not None
    token = _allowed.set(cores)
    try:
        with nullcontext() if nested else _native_pools().limit(limits=native):
            yield
    finally:
        _allowed.reset(token)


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
