"""The keywords that studies share. docs/api.md says what each means."""

import secrets
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, fields
from functools import wraps
from inspect import signature
from pathlib import Path
from typing import Any, TypedDict, TypeVar, cast

import numpy as np

from foldwise.common.errors import FoldwiseError, check_count, check_share, is_count, unknown
from foldwise.common.spelling import keyword
from foldwise.engine.execution.running import Execution
from foldwise.inference.intervals.choose import check_rule

Function = TypeVar("Function", bound=Callable[..., Any])


class Keywords(TypedDict, total=False):
    """The names and types, for editors and type checkers."""

    cv: Any
    metric: Any
    groups: Any
    time: Any
    event: Any
    threshold: float | None
    horizon: float | None
    sample_weight: Any
    weight_fit: bool
    params: Mapping[str, Any] | None
    interval: str | None
    level: float
    random_state: Any
    train: bool
    predictions: bool
    models: bool
    n_jobs: int | None
    shortcuts: bool
    progress: bool | str
    checkpoint: str | Path | None


ROW_KEYWORDS = (
    "groups",
    "time",
    "event",
    "threshold",
    "horizon",
    "sample_weight",
    "weight_fit",
    "params",
)
# What to do in place of each of scikit-learn's keywords.
_IN_PLACE_OF = {
    "scoring": "did you mean 'metric'?",
    "fit_params": "did you mean 'params'?",
    "verbose": "did you mean 'progress'?",
    "return_train_score": "did you mean 'train'?",
    "return_estimator": "did you mean 'models'?",
    "param_distributions": "give them as param_grid, with n_iter.",
    "n_permutations": "chance_test takes 'draws'.",
    "n_repeats": "importance takes 'shuffles', and designs take 'repeats'.",
    "train_sizes": "size_curve takes 'sizes'.",
    "return_indices": "drop it, since an assessment's predictions have each row's split.",
    "error_score": "drop it, since a candidate that fails gets no score and a note.",
    "pre_dispatch": "drop it, since workers are handed their tasks as they need them.",
}


@dataclass(frozen=True)
class Options:
    """The keywords that are not about the rows, with their defaults."""

    cv: Any = None
    metric: Any = None
    interval: str | None = "auto"
    level: float = 0.95
    random_state: int = 0
    train: bool = True
    predictions: bool = True
    models: bool = False
    n_jobs: int | None = None
    shortcuts: bool = True
    progress: bool | str = "auto"
    checkpoint: str | Path | None = None

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> "Options":
        """Check a study's keywords."""
        check_names(keywords, Keywords.__annotations__)
        given = {each.name: keywords[each.name] for each in fields(cls) if each.name in keywords}
        options = cls(**{**given, "random_state": seed_of(given.get("random_state", 0))})
        check_share("level", options.level)
        check_rule(options.interval)
        if options.n_jobs is not None and not (is_count(options.n_jobs, -999) and options.n_jobs):
            raise FoldwiseError(
                f"{keyword('n_jobs')} is {options.n_jobs!r}; give a number of cores, or -1 for all."
            )
        return options

    def __getstate__(self) -> dict[str, Any]:
        # What goes to a worker, or into a checkpoint's key, is only what decides the answer.
        return {**vars(self), "n_jobs": None, "progress": False, "checkpoint": None}

    @property
    def execution(self) -> Execution:
        """How the engine is to run."""
        return Execution(self.random_state, self.n_jobs, self.progress, self.checkpoint)


def check_names(given: Iterable[str], valid: Collection[str]) -> None:
    """Refuse a keyword that isn't valid, and say what takes the place of scikit-learn's."""
    for name in given:
        if name in _IN_PLACE_OF:
            raise FoldwiseError(f"There is no keyword {name!r}; {_IN_PLACE_OF[name]}")
        if name not in valid:
            raise unknown("keyword", name, valid)


def checks_names(function: Function) -> Function:
    """Have a function whose keywords are spelled out refuse others as the studies do."""
    valid = [*signature(function).parameters][1:]

    @wraps(function)
    def checked(*arguments: Any, **keywords: Any) -> Any:
        check_names(keywords, valid)
        return function(*arguments, **keywords)

    return cast(Function, checked)


def refuse_models(keywords: Mapping[str, Any]) -> None:
    """Refuse `models=True`, in a study whose result has no place for them."""
    if keywords.get("models"):
        raise FoldwiseError("Only assess and compare keep each split's model; drop models=True.")


def seed_of(random_state: Any) -> int:
    """Turn any of scikit-learn's kinds of `random_state` into one integer."""
    if random_state is None:
        return secrets.randbits(31)
    if isinstance(random_state, np.random.RandomState | np.random.Generator):
        return int(random_state.random() * 2**31)
    check_count("random_state", random_state, 0)
    return int(random_state)
