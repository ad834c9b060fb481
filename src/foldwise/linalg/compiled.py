"""Compiles inner loops. Importing this loads numba, so only modules of kernels import it."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numba
from numba.core import event

from foldwise.display import is_watched


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile on first call, keep the result on disk, and run without the interpreter lock."""
    if function is None:
        return partial(kernel, **options)
    return numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function)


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
