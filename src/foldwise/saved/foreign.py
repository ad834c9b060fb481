"""An estimator that no stages express, kept by skops with proof that it still predicts the same."""

import warnings
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any

import numpy as np
import pandas as pd

from foldwise.common.errors import FoldwiseError, listing
from foldwise.common.notes import first_sentence
from foldwise.data.levels import GAP
from foldwise.stages.freezing import agree, outputs_of
from foldwise.tables.problem.schema import Schema

PROBES = 64


@dataclass(frozen=True, eq=False)
class Foreign:
    """The estimator's bytes, and what it predicted for made-up rows when it was saved."""

    content: np.ndarray
    probes: np.ndarray
    expected: np.ndarray
    takes_frame: np.ndarray

    @classmethod
    def of(cls, model: Any, X: np.ndarray, schema: Schema, takes_frame: bool) -> "Foreign":
        """Keep a fitted model. The probes draw each column of X by itself."""
        from skops import io

        rows = np.random.default_rng(0).integers(len(X), size=(PROBES, X.shape[1]))
        probes = np.take_along_axis(X, rows, axis=0)
        expected = _probed(model, probes, schema, takes_frame)
        try:
            content = io.dumps(model)
            kept = cls(np.frombuffer(content, np.uint8), probes, expected, np.array(takes_frame))
            names = io.get_untrusted_types(data=content)
            # Whichever of our classes a file names, every later release must go on reading.
            if inner := [n for n in names if _top(n) == "foldwise" and not _is_ordinary(n)]:
                raise ValueError(f"it holds {inner[0]}")
            kept._checked(io.loads(content, trusted=names), schema)
        except Exception as error:
            raise FoldwiseError(
                f"This model can't be saved without its code ({first_sentence(error)}); "
                "give its functions and classes names in a module, or use a named model."
            ) from error
        return kept

    def revive(self, schema: Schema, trust: Collection[str], versions: Mapping[str, str]) -> Any:
        """Rebuild the estimator, from scikit-learn's classes and the modules in `trust` alone."""
        from skops import io

        content = self.content.tobytes()
        try:
            names = io.get_untrusted_types(data=content)
            strangers = {_top(name) for name in names if not _is_ordinary(name)} - set(trust)
            if not strangers:
                with warnings.catch_warnings(action="ignore"):  # the probes are the better check
                    return self._checked(io.loads(content, trusted=names), schema)
        except Exception as error:
            wanted = listing((f"{name} {version}" for name, version in versions.items()), most=12)
            raise FoldwiseError(
                f"This model does not load as it was saved ({first_sentence(error)}); "
                f"use it where its own modules and {wanted} are installed."
            ) from error
        raise FoldwiseError(
            f"This model calls code in {listing(sorted(strangers))}; "
            f"if you trust the file and those modules, add --trust {','.join(sorted(strangers))}."
        )

    def _checked(self, model: Any, schema: Schema) -> Any:
        if not agree(_probed(model, self.probes, schema, bool(self.takes_frame)), self.expected):
            raise ValueError("it now predicts differently")
        return model


def _probed(model: Any, probes: np.ndarray, schema: Schema, takes_frame: bool) -> np.ndarray:
    X = _frame_of(probes, schema) if takes_frame else probes
    return outputs_of(model, X, schema.outcome.outcome.horizon)


def _frame_of(X: np.ndarray, schema: Schema) -> pd.DataFrame:
    columns = zip(schema.predictors, X.T, strict=True)
    return pd.DataFrame(
        {
            each.name: values
            if each.levels is None
            else [np.nan if v == GAP else each.levels[int(v)] for v in values]
            for each, values in columns
        }
    )


def _top(name: str) -> str:
    return name.partition(".")[0]


def _is_ordinary(name: str) -> bool:
    """Say whether a name is a class that holds a model's numbers, and not a function to call."""
    if name in ("numpy.dtype", "collections.OrderedDict", "collections.defaultdict"):
        return True
    is_ours = name.startswith(("sklearn.", "foldwise.models.", "foldwise.linalg."))
    if not is_ours or any(word in name for word in ("test", "__", "externals", "datasets")):
        return False
    found = resolve_name(name)
    return isinstance(found, type) and _top(found.__module__) == _top(name)
