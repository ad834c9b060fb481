"""A digest that changes whenever data, settings, the user's code or a library's version does.

It can't see all that the user's code depends on, so it also says whether there is any.
"""

import dis
import hashlib
import inspect
import pickle
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from foldwise.common.notes import Timing

ROWS_AT_ONCE = 2**14
_NUMERICS = ("numpy", "scipy", "sklearn", "pandas")
# Anything else that code reads may be a log or a count, which differs from run to run.
_STEADY = type | FunctionType | ModuleType | str | int | float | np.generic | None


def fingerprint(value: Any, users_code: set[str] | None = None) -> str:
    """Digest any picklable value. The user's functions and classes are added to `users_code`."""
    return _digest(value, set(), set() if users_code is None else users_code)


@cache
def environment() -> str:
    """Digest foldwise's own source, and the versions of Python and the numerical libraries."""
    package = Path(str(sys.modules["foldwise"].__file__)).parent
    sources = [path.read_bytes() for path in sorted(package.rglob("*.py"))]
    return fingerprint([sys.version_info[:2], sources, *map(_version, _NUMERICS)])


def _digest(value: Any, visiting: set[int], users_code: set[str]) -> str:
    digest = hashlib.sha256()
    pickler = _Describer(SimpleNamespace(write=digest.update), protocol=5)
    pickler.fast = True  # equal values, whichever are the same object
    pickler.visiting, pickler.users_code = visiting, users_code
    pickler.dump(value)
    return digest.hexdigest()


class _Describer(pickle.Pickler):
    """Pickles into a digest, replacing what pickle would only name or would order at random."""

    visiting: set[int]
    users_code: set[str]

    def persistent_id(self, value: Any) -> str | None:
        if isinstance(value, np.ndarray) and value.ndim and not value.dtype.hasobject:
            digest = hashlib.sha256(f"{value.dtype}{value.shape}".encode())
            for start in range(0, len(value), ROWS_AT_ONCE):
                digest.update(value[start : start + ROWS_AT_ONCE].tobytes())
            return digest.hexdigest()
        if isinstance(value, Timing):
            return ""
        if isinstance(value, set | frozenset):
            return str(sorted(_digest(each, self.visiting, self.users_code) for each in value))
        if isinstance(value, CodeType):
            code = value.co_code, value.co_consts, value.co_names
            return _digest(code, self.visiting, self.users_code)
        if isinstance(value, ModuleType):
            return f"{value.__name__} {_version(value.__name__)}"
        if not isinstance(value, type | FunctionType):
            return None
        version = _version(value.__module__)
        if version is not None or id(value) in self.visiting:
            return f"{value.__module__}.{value.__qualname__} {version}"
        self.users_code.add(value.__qualname__)
        parts = _class_parts(value) if isinstance(value, type) else _function_parts(value)
        return _digest([value.__qualname__, *parts], self.visiting | {id(value)}, self.users_code)


def _version(module: str | None) -> str | None:
    """Return the version of the library that a module belongs to; None for the user's own code."""
    top = (module or "").partition(".")[0]
    if top == "foldwise" or top in sys.stdlib_module_names:
        return "known"
    package = sys.modules.get(top)
    is_installed = "-packages" in (getattr(package, "__file__", None) or "")
    return getattr(package, "__version__", None) if is_installed else None


def _class_parts(kind: type) -> Iterator[Any]:
    yield kind.__bases__
    for name, member in vars(kind).items():
        member = getattr(member, "fget", getattr(member, "__func__", member))
        if isinstance(member, FunctionType):
            yield name, inspect.unwrap(member)


def _function_parts(function: FunctionType) -> Iterator[Any]:
    """Yield a function's code, and the outside code and constants that it reads."""
    yield function.__code__, function.__defaults__, function.__kwdefaults__
    steps = list(_instructions(function.__code__))
    rebound = {each.argval for each in steps if each.opname in ("STORE_GLOBAL", "STORE_DEREF")}
    names = sorted({each.argval for each in steps if each.opcode in dis.hasname})
    outside = {name: function.__globals__[name] for name in names if name in function.__globals__}
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    for name, value in (outside | {name: cell.cell_contents for name, cell in cells}).items():
        is_users = isinstance(value, ModuleType) and _version(value.__name__) is None
        read = [getattr(value, each, None) for each in names] if is_users else [value]
        yield name, [each for each in read if isinstance(each, _STEADY) and name not in rebound]


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)
