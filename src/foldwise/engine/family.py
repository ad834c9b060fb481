"""All that foldwise knows of a family of models. `foldwise.families` lists them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from pkgutil import resolve_name
from typing import Any

_PLAIN = (float, int, str, type(None))  # most settings, which need no closer look
_OURS = ("sklearn", "foldwise")
_parameter_names: dict[type, tuple[str, ...]] = {}


@dataclass(frozen=True)
class Family:
    """Code is named as "module:name" inside `foldwise.families`, and loaded when first needed.

    Shortcuts and saved forms are for the very classes listed. Subclasses have the rest.
    """

    estimators: str  # names as `kind_of` gives them, joined by spaces
    shortcuts: tuple[str, ...] = ()  # subclasses of `Shortcut` for pipelines that end in these
    named: Mapping[str, str] = field(default_factory=dict)  # functions that make a `Recipe`
    outcomes: tuple[str, ...] = ("numbers", "classes")  # the kinds that those are for
    takes_terms: bool = False  # they get the user's splines, logarithms and interactions
    saved_as: str | None = None  # one of `stages.freezing.FORMS`; without one, it is kept by skops
    simpler: Mapping[str, str | None] = field(
        default_factory=dict
    )  # where a name's usual end isn't
    uses_every_column: bool = False  # linearly, so that intervals must allow for many columns
    is_penalised: bool = True
    is_least_squares: bool = False  # once its `alpha` is zero
    selects_columns: bool = False
    keeps_columns: bool = False  # a transformer that gives as many as it gets
    sized_by: str | None = None  # a selector's parameter that only cuts its ranking short
    gaps: str = "median"  # what becomes of a gap that it is given: "model" fills it, or "kept"
    tunes: bool = True  # by its `cv`, if it has one
    forwards: bool = False  # its methods pass any keyword on to a model inside it
    quantile: str | None = None  # reads from its parameters which quantile it predicts, if any
    stopping: str | None = None  # a subclass of `Stopping`, if it can stop early
    offset: str | None = None  # the fit parameter that is added to raw scores
    raw_scores: Mapping[str, Any] | None = (
        None  # what `predict` needs for those, if it takes no offset
    )


def kind_of(kind: type) -> str:
    """Name a class: plainly if it is scikit-learn's or ours, and else after its package."""
    package = kind.__module__.partition(".")[0]
    return kind.__name__ if package in _OURS else f"{package}.{kind.__qualname__}"


@cache
def load(reference: str) -> Any:
    """Import what a family names."""
    return resolve_name(f"foldwise.families.{reference}")


def families() -> tuple[Family, ...]:
    """List every family."""
    return resolve_name("foldwise.families:FAMILIES")


@cache
def family_of(kind: type) -> Family:
    """Return the family of a class or of its nearest known base, or else an empty one."""
    known = {name: each for each in families() for name in each.estimators.split()}
    return next((known[name] for name in map(kind_of, kind.__mro__) if name in known), Family(""))


def parameters_of(estimator: Any) -> dict[str, Any]:
    """Do as `get_params(deep=False)`, which spends its time reading the class's signature anew."""
    from sklearn.base import BaseEstimator  # the command's help loads this module, and is quick

    kind = type(estimator)
    if getattr(estimator.get_params, "__func__", None) is not BaseEstimator.get_params:
        return estimator.get_params(deep=False)
    if kind not in _parameter_names:
        _parameter_names[kind] = tuple(estimator.get_params(deep=False))
    return {name: getattr(estimator, name) for name in _parameter_names[kind]}


def own_quantile(model: Any) -> Any:
    """Return the quantile, or quantiles, that a model itself is set to predict, or else None."""
    reader = family_of(model.__class__).quantile
    return load(reader)(parameters_of(model)) if reader else None


def parts_of(estimator: Any, skipped: Any = ()) -> Iterator[Any]:
    """Yield an estimator and each one inside it, at any depth."""
    if isinstance(estimator, skipped):
        return
    if isinstance(estimator, (dict, list, tuple)):  # steps, or a grid
        inside = estimator.values() if isinstance(estimator, dict) else estimator
    elif hasattr(estimator, "get_params") and not isinstance(estimator, type):
        yield estimator
        inside = parameters_of(estimator).values()
    else:
        return
    for each in inside:
        if not isinstance(each, _PLAIN):
            yield from parts_of(each, skipped)
