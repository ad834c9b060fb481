"""The logarithms, splines and interactions that the user asks for."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from foldwise.common.errors import FoldwiseError
from foldwise.common.limits import check_limit
from foldwise.common.spelling import keyword
from foldwise.linalg.natural_splines import KNOTS, knots_of
from foldwise.tables.findings import quoted, rows_named
from foldwise.tables.parse.spelling import Names
from foldwise.tables.problem.roles import Roles

MOST_PRODUCTS = 1000


@dataclass(frozen=True)
class Terms:
    """Predictors by name. Each of the `logs` has the amount that is added first."""

    logs: Mapping[str, float] = field(default_factory=dict)
    splines: tuple[str, ...] = ()
    interactions: tuple[tuple[str, str], ...] = ()

    def __bool__(self) -> bool:
        return bool(self.logs or self.splines or self.interactions)

    @classmethod
    def of(
        cls, roles: Roles, names: Names, frame: pd.DataFrame, levels: Mapping[str, Any]
    ) -> "Terms":
        """Read what was typed, and check it against the predictors in `frame`."""
        terms = cls(
            dict(_shifted(each, names) for each in _listed(roles.log, names)),
            names.split(roles.spline),
            tuple(dict.fromkeys(_pair(each, names) for each in _listed(roles.interaction, names))),
        )
        paired = [name for pair in terms.interactions for name in pair]
        for option, used in {
            "log": terms.logs,
            "spline": terms.splines,
            "interaction": paired,
        }.items():
            for name in used:
                if name not in frame:
                    raise FoldwiseError(
                        f"{quoted(name)} is not among the predictors; take it out of "
                        f"{keyword(option)}, or name it in {keyword('features')}."
                    )
                if name in levels and option != "interaction":
                    raise FoldwiseError(
                        f"{quoted(name)} holds labels, and {keyword(option)} is for numbers; "
                        "take it out."
                    )
        for name, shift in terms.logs.items():
            _check_positive(frame[name], shift)
        for name in terms.splines:
            if not len(knots_of(frame[name].to_numpy(float), KNOTS)):
                raise FoldwiseError(
                    f"{quoted(name)} has too few distinct values for a spline; take it out of "
                    f"{keyword('spline')}, or name it in {keyword('categorical')}."
                )
        remedy = "merge rare labels, or drop an interaction"
        check_limit(terms._products(levels, 0), MOST_PRODUCTS, "interaction terms", remedy)
        return terms

    def added(self, frame: pd.DataFrame, levels: Mapping[str, Any]) -> int:
        """Count the coefficients that these add to a model."""
        knots = (len(knots_of(frame[name].to_numpy(float), KNOTS)) for name in self.splines)
        return sum(max(count - 2, 0) for count in knots) + self._products(levels, 1)

    def _products(self, levels: Mapping[str, Any], less: int) -> int:
        return sum(
            prod(len(levels[name]) - less for name in pair if name in levels)
            for pair in self.interactions
        )


def _listed(typed: Sequence[str], names: Names) -> list[str]:
    """Split lists typed as a,b, unless the comma is part of a name."""
    entries = [typed] if isinstance(typed, str) else [str(each) for each in typed]
    has_comma = [name for name in names if "," in name]
    whole = (any(name.casefold() in each.casefold() for name in has_comma) for each in entries)
    parts = (
        [each] if is_whole else each.split(",")
        for each, is_whole in zip(entries, whole, strict=True)
    )
    return [part.strip() for each in parts for part in each if part.strip()]


def _shifted(typed: str, names: Names) -> tuple[str, float]:
    found = re.fullmatch(r"(.+?)\s*\+\s*(\d*\.?\d+(?:e[-+]?\d+)?)", typed)
    return (
        (names[found[1]], float(found[2]))
        if found and not names.find(typed)
        else (names[typed], 0.0)
    )


def _pair(typed: str, names: Names) -> tuple[str, str]:
    marks = [found.start() for found in re.finditer("[:*]", typed)]
    cuts = [(typed[:at], typed[at + 1 :]) for at in marks]
    known = [cut for cut in cuts if all(map(names.find, cut))]
    if not known and len(cuts) != 1:
        raise FoldwiseError(
            f"{keyword('interaction')} can't read {typed!r}; give two predictors, as in age:sex."
        )
    order = [*names]
    first, second = sorted((names[each] for each in (known or cuts)[0]), key=order.index)
    if first == second:
        raise FoldwiseError(
            f"{typed!r} names one predictor twice; to let it bend, use {keyword('spline')}."
        )
    return first, second


def _check_positive(column: pd.Series, shift: float) -> None:
    if (is_bad := column + shift <= 0).any():
        added = f"{column.name}+{np.floor(1 - column.min()):g}"
        rows = rows_named(column.index[is_bad])
        raise FoldwiseError(
            f"{quoted(column.name)} is {0 - shift:g} or less in {rows}, "
            f"and so has no logarithm there; add a constant, as in {keyword('log', added)}, or "
            f"use {keyword('spline')}."
        )
