"""Coefficients of the chosen kind of model without its penalty, in the table's units and labels."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.linear_model import (
    GammaRegressor,
    LinearRegression,
    LogisticRegression,
    PoissonRegressor,
)

from foldwise.common.display import number
from foldwise.common.errors import FoldwiseError
from foldwise.models.cox import Cox
from foldwise.studies.coefficients import Coefficients, coefficients
from foldwise.studies.report.privacy import FEWEST_NAMED, People
from foldwise.tables.findings import counted
from foldwise.tables.problem.problem import Problem

ROWS_A_TERM = 5  # with fewer, the plain fit says little about the penalised one
MOST_TERMS = 100
_OF_NUMBERS = {"poisson": PoissonRegressor(alpha=0), "gamma": GammaRegressor(alpha=0)}


def coefficients_of(problem: Problem, level: float, chosen: str) -> Coefficients:
    """Fit all rows without a penalty, measuring each label against the commonest."""
    terms = problem.terms
    rows, (model, what) = (
        problem.rarest,
        problem.outcome.pick(
            "A table of coefficients",
            numbers=(_OF_NUMBERS.get(chosen, LinearRegression()), "rows"),
            classes=(LogisticRegression(C=np.inf), "rows of the rarer class"),
            survival=(Cox(), "events"),
        ),
    )
    if problem.roles.time:
        raise FoldwiseError("Their intervals need independent rows, which rows in time seldom are.")
    if len(problem.outcome.classes) > 2:
        raise FoldwiseError("Odds ratios need two classes.")
    if terms > MOST_TERMS:
        raise FoldwiseError(f"{terms:,} terms are too many to read one by one.")
    if rows < ROWS_A_TERM * terms:
        raise FoldwiseError(
            f"{rows:,} {what} are too few for a plain fit of {counted(terms, 'term')}."
        )
    frame = _terms(problem)
    y, keywords = problem.y, problem.keywords
    if (exposure := problem.descriptors.get("exposure")) is not None:  # the same as an offset
        y, keywords["sample_weight"] = y / exposure, exposure * keywords.get("sample_weight", 1)
    found = coefficients(model, frame, y, level=level, **keywords)
    people = People(problem)
    # A term that sets a few people apart has their outcome for a coefficient.
    is_shown = np.array(
        [True] * (len(found.terms) - frame.shape[1])  # any intercept
        + [people.among((x != x.median()).to_numpy()) >= FEWEST_NAMED for _, x in frame.items()]
    )
    return found if is_shown.all() else _only(found, is_shown)


def _terms(problem: Problem) -> pd.DataFrame:
    columns, names = [], []
    for name, values in zip(problem.frame, problem.X.T, strict=True):
        is_gap = np.isnan(values)
        if name not in problem.levels:
            columns.append(np.where(is_gap, np.nanmedian(values), values))
            names.append(name)
            continue
        labels = [*map(number, problem.levels[name]), *["(missing)"] * bool(is_gap.any())]
        codes = np.where(is_gap, len(labels) - 1, values)
        usual = np.bincount(values[~is_gap].astype(int)).argmax()
        for code, label in enumerate(labels):
            if code != usual:
                columns.append((codes == code).astype(float))
                names.append(f"{name}: {label} vs {labels[usual]}")
    return pd.DataFrame(np.column_stack(columns), columns=names)


def _only(found: Coefficients, is_shown: np.ndarray) -> Coefficients:
    names = ("estimates", "low", "high", "deviations")
    figures: dict[str, Any] = {name: getattr(found, name)[is_shown] for name in names}
    hidden = [repr(term) for term, shown in zip(found.terms, is_shown, strict=True) if not shown]
    sentence = (
        f"Terms that set fewer than {FEWEST_NAMED} cases apart ({len(hidden):,}) are in the "
        "model, but are not shown."
    )
    return replace(
        found,
        terms=[term for term, shown in zip(found.terms, is_shown, strict=True) if shown],
        notes=(*(n for n in found.notes if not any(term in n for term in hidden)), sentence),
        **figures,
    )
