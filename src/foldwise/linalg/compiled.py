"""Compiles inner loops. Importing this loads numba, so only modules of kernels import it."""

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import numba
from numba.core import event
from numba.core.caching import FunctionCache

from foldwise.common.display import is_watched


def kernel(
    function: Callable[..., Any] | None = None, allocates: bool = False, **options: Any
) -> Any:
    """Compile on first call, keep the result on disk if possible, and run without the GIL.

    Only a kernel that `allocates` may make or return arrays. It then counts references at every
    slice and call, which costs more than a short loop does, so inner loops belong in the others.
    """
    if function is None:
        return partial(kernel, allocates=allocates, **options)
    options["_nrt"] = allocates
    compiled: Any = numba.njit(nogil=True, error_model="numpy", **options)(function)
    with suppress(RuntimeError):  # numba found no folder that it can write to
        compiled._cache = _OptionalCache(function)
    return compiled


class _OptionalCache(FunctionCache):
    """As `cache=True`, but a full disk or another user's files cost only the time to compile."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with suppress(OSError):
            return super().load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)


class _Announcer(event.Listener):
    """Explains the wait, once, when a kernel is not yet on disk."""

    has_spoken = False

    def on_start(self, started: Any) -> None:
        is_ours = started.data["dispatcher"].py_func.__module__.startswith("foldwise.")
        if is_ours and not self.has_spoken and is_watched():
            self.has_spoken = True
            print("Compiling a solver, which is needed once after installing...", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
