"""A digest that changes whenever data, settings, the user's code or a library's version does."""

import hashlib
import inspect
import pickle
import re
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

ROWS_AT_ONCE = 2**14
_NUMERICS = ("numpy", "scipy", "sklearn", "pandas")


def fingerprint(value: Any) -> str:
    """Digest any picklable value. Functions and classes count by their code."""
    return _digest(value, set())


@cache
def environment() -> str:
    """Digest foldwise's own source, and the versions of Python and the numerical libraries."""
    sources = [path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))]
    return fingerprint([sys.version_info[:2], sources, *map(_version, _NUMERICS)])


def _digest(value: Any, visiting: set[int]) -> str:
    digest = hashlib.sha256()
    pickler = _Describer(SimpleNamespace(write=digest.update), protocol=5)
    pickler.fast, pickler.visiting = True, visiting  # equal values, whichever are the same object
    pickler.dump(value)
    return digest.hexdigest()


class _Describer(pickle.Pickler):
    """Pickles into a digest, replacing what pickle would only name or would order at random."""

    visiting: set[int]

    def persistent_id(self, value: Any) -> str | None:
        if isinstance(value, np.ndarray) and value.ndim and not value.dtype.hasobject:
            digest = hashlib.sha256(f"{value.dtype}{value.shape}".encode())
            for start in range(0, len(value), ROWS_AT_ONCE):
                digest.update(value[start : start + ROWS_AT_ONCE].tobytes())
            return digest.hexdigest()
        if isinstance(value, set | frozenset):
            return str(sorted(_digest(each, self.visiting) for each in value))
        if isinstance(value, CodeType):
            return _digest((value.co_code, value.co_consts, value.co_names), self.visiting)
        if isinstance(value, ModuleType):
            return f"{value.__name__} {_version(value.__name__)}"
        if not isinstance(value, type | FunctionType):
            return None
        version = _version(value.__module__)
        if version is not None or id(value) in self.visiting:
            return f"{value.__module__}.{value.__qualname__} {version}"
        parts = _class_parts(value) if isinstance(value, type) else _function_parts(value)
        return _digest([value.__qualname__, *parts], self.visiting | {id(value)})


def _version(module: str | None) -> str | None:
    """Return the version of the library that a module belongs to; None for the user's own code."""
    top = (module or "").partition(".")[0]
    if top == "foldwise" or top in sys.stdlib_module_names:
        return "known"
    package = sys.modules.get(top)
    is_installed = "-packages" in (getattr(package, "__file__", None) or "")
    return getattr(package, "__version__", None) if is_installed else None


def _source(value: Any) -> str:
    try:
        return inspect.getsource(value)
    except (OSError, TypeError):  # typed at a prompt; the compiled code still counts
        return ""


def _class_parts(kind: type) -> Iterator[Any]:
    yield (source := _source(kind)), kind.__bases__
    for name, member in vars(kind).items():
        member = getattr(member, "fget", getattr(member, "__func__", member))
        if isinstance(member, FunctionType):
            yield name, inspect.unwrap(member)
        elif not (source or name.startswith("_") or hasattr(member, "__get__")):
            yield name, member


def _function_parts(function: FunctionType) -> Iterator[Any]:
    """Yield a function's code and the outside values that it reads."""
    yield function.__code__, function.__defaults__, function.__kwdefaults__
    names, source = sorted(set(_names_in(function.__code__))), _source(function)
    outside = {name: function.__globals__[name] for name in names if name in function.__globals__}
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    for name, value in (outside | {name: cell.cell_contents for name, cell in cells}).items():
        if isinstance(value, ModuleType) and _version(value.__name__) is None:
            yield [getattr(value, each) for each in names if hasattr(value, each)]
        elif not _is_written(name, source):
            yield name, value


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


def _is_written(name: str, source: str) -> bool:
    """Say whether the code keeps a log or a count in `name`, which differs from run to run."""
    writes = rf"\b{name}(\[.*\]\s*[-+]?=[^=]|\.(append|add|extend|update|write)\()"
    return re.search(rf"{writes}|\b(global|nonlocal) .*\b{name}\b", source) is not None
