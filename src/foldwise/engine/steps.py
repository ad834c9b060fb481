"""A candidate as a flat list of pipeline steps, read without cloning anything."""

import inspect
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from sklearn import get_config
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from foldwise.common import threads
from foldwise.common.errors import is_number, unknown
from foldwise.engine.family import Family, family_of, kind_of, parameters_of, parts_of

_THREADS = ("n_jobs", "nthread", "num_threads", "n_threads", "thread_count")


class Step(NamedTuple):
    """One estimator of a pipeline, with the parameters that a candidate changes in it."""

    prefix: str  # as in parameter names: "ridge__", or "" outside a pipeline
    estimator: Any
    changes: Mapping[str, Any]

    @property
    def kind(self) -> str:
        """The name of its very class, never of a base."""
        return kind_of(type(self.estimator))

    @property
    def family(self) -> Family:
        """What is known of it."""
        return family_of(self.estimator.__class__)

    def get(self, name: str) -> Any:
        """Return a parameter's value for this candidate."""
        return self.changes[name] if name in self.changes else getattr(self.estimator, name)

    def is_default(self, name: str) -> bool:
        """Say whether a parameter is at its default, or no longer exists."""
        defaults = _defaults(self.estimator.__class__)
        return name not in defaults or key_of(self.get(name)) == key_of(defaults[name])

    def unusual(self, understood: Collection[str]) -> list[str]:
        """List the parameters outside `understood` that are not at their defaults.

        A switch that is set to anything but True or False counts too.
        """
        defaults = _defaults(self.estimator.__class__)
        # Boosting libraries take parameters that they don't list.
        unlisted = {*self._settings(), *self.changes} - {*defaults, *understood}
        return sorted(unlisted) + [
            name
            for name, default in defaults.items()
            if (name not in understood and not self.is_default(name))
            or (isinstance(default, bool) and not isinstance(self.get(name), bool | np.bool_))
        ]

    def _settings(self) -> Collection[str]:
        is_open = _takes_any_setting(self.estimator.__class__)
        return self.estimator.get_params(deep=False) if is_open else ()

    def identity(self, apart_from: Collection[str] = ()) -> Hashable:
        """Return a key that is equal for steps that are set up alike."""
        changes = [(k, key_of(v)) for k, v in self.changes.items() if k not in apart_from]
        return id(self.estimator), *changes

    def build(self, seed: int | None) -> Any:
        """Return a fresh estimator, with `seed` where the user left it open, and few threads."""
        model = _fresh(self.estimator)
        if self.changes:
            model.set_params(**{name: _fresh(value) for name, value in self.changes.items()})
        for part in parts_of(model, skipped=FrozenEstimator):
            settings, defaults = parameters_of(part), _defaults(part.__class__)
            changes = (
                {"random_state": seed}
                if seed is not None and settings.get("random_state", 0) is None
                else {}
            )
            if (most := threads.for_a_fit()) is not None:
                changes |= _threads(part, defaults | settings, most)
            if changes:
                part.set_params(**changes)
        return model


def _fresh(value: Any) -> Any:
    """Clone, even an estimator that copies its settings, as CatBoost does its `cat_features`."""
    try:
        return clone(value, safe=False)
    except RuntimeError:
        if isinstance(value, dict):
            return {name: _fresh(each) for name, each in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(map(_fresh, value))
        return type(value)(**_fresh(value.get_params(deep=False)))


def _threads(part: Any, settings: Mapping[str, Any], most: int) -> dict[str, Any]:
    """Hold an estimator's own threads to `most`, since every worker would start one a core."""
    # To scikit-learn None means one thread, and to other libraries all.
    unset = 1 if type(part).__module__.startswith(("sklearn.", "foldwise.")) else 0
    asked = {name: settings[name] or unset for name in _THREADS if name in settings}
    return {
        name: most for name, count in asked.items() if is_number(count) and not 0 < count <= most
    }


class Candidate(NamedTuple):
    """One point of the grid. The last of its steps is the model."""

    position: int
    steps: tuple[Step, ...]

    def after(self, count: int) -> "Candidate":
        """Drop the first `count` steps."""
        return Candidate(self.position, self.steps[count:])


def grouped(
    candidates: Iterable[Candidate], key: Callable[[Candidate], Hashable]
) -> list[list[Candidate]]:
    """Gather the candidates that have the same key, keeping their order."""
    groups: dict[Hashable, list[Candidate]] = {}
    for each in candidates:
        groups.setdefault(key(each), []).append(each)
    return list(groups.values())


def key_of(value: Any) -> Hashable:
    """Return a key that is equal for equal plain values, and otherwise only for the same object."""
    is_plain = isinstance(value, str | int | float | np.generic | None)
    return (type(value).__name__, value) if is_plain else id(value)


def is_sampler(estimator: Any) -> bool:
    """Say whether a step changes the training rows, as imbalanced-learn's do."""
    return hasattr(estimator, "fit_resample") and not hasattr(estimator, "transform")


def opened(candidate: Candidate) -> Candidate:
    """See through a last step that is imbalanced-learn's pipeline, or transforms the target."""
    *leading, last = candidate.steps
    prefix, estimator, changes = last.prefix, last.estimator, dict(last.changes)
    if last.kind == "imblearn.Pipeline":
        inner = _steps(estimator, changes, prefix, set(), type(estimator))
    elif last.kind == "TransformedTargetRegressor" and last.get("regressor") is not None:
        model = changes.pop("regressor", estimator.regressor)
        own = _own_changes(changes, "regressor__")
        inner = [Step(prefix, estimator, changes), *_steps(model, own, prefix, set())]
    else:
        return candidate
    is_same = len(inner) == 1 and inner[0].estimator is estimator
    return candidate if is_same else opened(Candidate(candidate.position, (*leading, *inner)))


def candidates_of(estimator: Any, grid: Sequence[Mapping[str, Any]]) -> list[Candidate]:
    """Read each setting of `grid` as steps, and refuse a parameter that doesn't exist."""
    checked: set[tuple[int, str]] = set()
    return [
        Candidate(position, tuple(_steps(estimator, dict(setting), "", checked)))
        for position, setting in enumerate(grid)
    ]


def _steps(
    estimator: Any, changes: dict[str, Any], prefix: str, checked: set, kind: Any = Pipeline
) -> list[Step]:
    is_whole = "steps" in changes or changes.get("transform_input")
    if type(estimator) is not kind or is_whole or transforms_input(estimator):
        for name in changes:
            if (id(estimator), name) not in checked:
                _check_parameter(estimator, name, prefix, changes)
                checked.add((id(estimator), name))
        return [Step(prefix, estimator, changes)]
    steps = []
    for name, step in estimator.steps:
        step, inner = changes.pop(name, step), f"{name}__"
        own = _own_changes(changes, inner)
        if step is not None and not isinstance(step, str):
            steps += _steps(step, own, prefix + inner, checked)
    for name in changes:
        _check_parameter(estimator, name, prefix, {})
    return steps


def transforms_input(pipeline: Any) -> bool:
    """Say whether a pipeline takes fit parameters through its steps, as only it can."""
    names = getattr(pipeline, "transform_input", None)
    if names != ("X_val",):  # the default from scikit-learn 1.10, idle unless a step asks for it
        return bool(names)
    is_routing = get_config()["enable_metadata_routing"]
    return bool(is_routing and pipeline.get_metadata_routing().consumes("fit", names))


def _own_changes(changes: dict[str, Any], prefix: str) -> dict[str, Any]:
    """Take out of `changes` those of one part."""
    names = [name for name in changes if name.startswith(prefix)]
    return {name.removeprefix(prefix): changes.pop(name) for name in names}


def _check_parameter(estimator: Any, name: str, prefix: str, changes: Mapping[str, Any]) -> None:
    if name in _defaults(estimator.__class__) or any(
        name.startswith(f"{key}__") for key in changes
    ):
        return
    valid = estimator.get_params()
    # Boosting libraries take parameters that they don't list.
    if name not in valid and not ("__" not in name and _takes_any_setting(estimator.__class__)):
        raise unknown("parameter", prefix + name, (prefix + each for each in valid))


def takes_weights(model: Any) -> bool:
    """Say whether a model's last step can be fitted with weights."""
    while isinstance(model, Pipeline):
        model = model.steps[-1][1]
    return has_fit_parameter(model, "sample_weight") or takes_any_keyword(model.fit)


def takes_any_keyword(function: Any) -> bool:
    """Say whether `function` has `**keywords`."""
    parameters = inspect.signature(function).parameters.values()
    return any(each.kind is each.VAR_KEYWORD for each in parameters)


@cache
def _takes_any_setting(kind: Any) -> bool:
    return takes_any_keyword(kind.__init__)


@cache
def _defaults(kind: Any) -> dict[str, Any]:
    parameters = inspect.signature(kind).parameters.values()
    return {each.name: each.default for each in parameters if each.kind is not each.VAR_KEYWORD}
