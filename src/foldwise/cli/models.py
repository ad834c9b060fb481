"""Reads `--model module:name`, `--values` and `--param`."""

import os
import sys
from functools import cache
from pkgutil import resolve_name
from typing import Any

import numpy as np

from foldwise.cli.options import Knob
from foldwise.common.errors import FoldwiseError, unknown
from foldwise.common.notes import first_sentence
from foldwise.families.recipe import Recipe

MOST_IN_RANGE = 10_000
STEPS_IN_RANGE = 25


def look_in_this_folder() -> None:
    """Let modules of the current folder be imported, after the installed ones."""
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())


@cache
def own_estimator(name: str) -> Any:
    """Import an estimator, or a class or function that makes one."""
    look_in_this_folder()
    try:
        found = resolve_name(name.replace(".py:", ":"))
        found = found() if isinstance(found, type) or not hasattr(found, "fit") else found
    except (ImportError, AttributeError, ValueError, TypeError) as error:
        raise FoldwiseError(
            f"The model {name!r} can't be loaded ({first_sentence(error)}); give module:name, "
            "where name is an estimator, or makes one without arguments."
        ) from error
    if not (hasattr(found, "fit") and hasattr(found, "get_params")):
        raise FoldwiseError(f"{name!r} gives no estimator; name a scikit-learn compatible model.")
    return found


def model_named(name: str) -> Any:
    """Return the user's estimator for module:name, and any other name as it is."""
    return own_estimator(name) if ":" in name else name


def knob_values(recipe: Recipe, knob: Knob) -> Recipe:
    """Replace the recipe's grid with the user's."""
    if knob.param is not None:
        if knob.values is None:
            raise FoldwiseError("--param needs values to try; add --values, as in --values 1..10.")
        names = recipe.estimator.get_params()
        meant = [n for n in names if n in (knob.param, f"model__{knob.param}")]
        meant = meant or [n for n in names if n.endswith(f"__{knob.param}")]
        if len(meant) != 1:
            raise unknown("parameter", knob.param, (n.removeprefix("model__") for n in names))
        recipe = recipe._replace(knob=meant[0])
    if knob.values is None:
        return recipe
    recipe = recipe if knob.param else recipe.as_traced
    if recipe.knob is None:
        raise FoldwiseError("This model has no knob for --values; name a parameter with --param.")
    return recipe._replace(
        values=[v for part in knob.values.split(",") for v in _values(part.strip())]
    )


def _values(typed: str) -> list[Any]:
    """Read one value, or a range: of every whole number, or else evenly on a log scale."""
    if ".." not in typed and typed:
        return [_value(typed)]
    low, _, high = map(_value, typed.partition(".."))
    if isinstance(low, int) and isinstance(high, int) and 0 <= high - low < MOST_IN_RANGE:
        return list(range(low, high + 1))
    if isinstance(low, int | float) and isinstance(high, int | float) and 0 < low < high < np.inf:
        return [float(f"{each:.4g}") for each in np.geomspace(low, high, STEPS_IN_RANGE)]
    raise FoldwiseError(f"--values can't read {typed!r}; write 1..10, 0.01..100 or 0.1,1,10.")


def _value(typed: str) -> Any:
    for kind in (int, float):
        try:
            return kind(typed)
        except ValueError:
            continue
    return {"none": None, "true": True, "false": False}.get(typed.casefold(), typed)
