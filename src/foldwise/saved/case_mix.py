"""Who is in a table, in a few means that show no row, so that two tables can be compared."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from foldwise.common.display import number
from foldwise.common.privacy import FEWEST_NAMED, FEWEST_SUMMARISED
from foldwise.outcomes import data_of
from foldwise.studies.report.privacy import People
from foldwise.tables.problem.measure import Predictor
from foldwise.tables.problem.problem import Problem
from foldwise.tables.problem.schema import Schema

MOST_COLUMNS = 100
MOST_LABELS = 8
DAYS_A_YEAR = 365.2425


@dataclass(frozen=True)
class Trait:
    """A column's `mean` and `deviation`, or else the share of rows that something is true of."""

    name: str
    mean: float
    deviation: float | None
    is_outcome: bool = False

    def difference(self, other: "Trait") -> float:
        """Return this mean less the other, in their pooled standard deviations."""
        variances = [
            each.mean * (1 - each.mean) if each.deviation is None else each.deviation**2
            for each in (self, other)
        ]
        gap, spread = self.mean - other.mean, float(np.sqrt(np.mean(variances)))
        return gap / spread if spread else gap and float(np.copysign(np.inf, gap))


def case_mix_of(
    schema: Schema, problem: Problem, X: np.ndarray, also: Collection[str] = ()
) -> list[Trait]:
    """Describe a problem's outcome, and the schema's predictors `X`, with their gaps.

    Of many labels, only the commonest get a trait, and any that is `also` named.
    """
    people, weights = People(problem), problem.descriptors.get("weight", np.ones(len(X)))
    outcomes, found = _outcomes(problem, weights), []
    predictors = (
        (*column, weights)
        for each, values in zip(schema.predictors[:MOST_COLUMNS], X.T, strict=False)
        for column in _columns(each, values.copy(), schema, also)
    )
    for place, (name, values, own) in enumerate(chain(outcomes, predictors)):
        is_known, is_share = ~np.isnan(values) & (own > 0), values.dtype == bool
        # With a few rows apart from the rest, a mean would give them away.
        if people.among(is_known) < FEWEST_SUMMARISED or any(
            0 < people.among(is_known & (values != end)) < FEWEST_NAMED
            for end in (values[is_known].min(), values[is_known].max())
        ):
            continue
        values, own = values[is_known], own[is_known]
        mean = float(np.average(values, weights=own))
        deviation = float(np.sqrt(np.average((values - mean) ** 2, weights=own)))
        if np.isfinite(deviation):
            found.append(Trait(name, mean, None if is_share else deviation, place < len(outcomes)))
    return found


def _outcomes(problem: Problem, weights: np.ndarray) -> list[tuple[str, np.ndarray, np.ndarray]]:
    outcome, y, target = problem.outcome, problem.y, problem.target

    def of_classes() -> list[Any]:
        classes = outcome.classes.tolist()
        shown = classes[:MOST_LABELS] if outcome.event is None else [classes[outcome.event]]
        return [(target.event_name(each), y == each, weights) for each in shown]

    def by_the_horizon() -> list[Any]:
        seen = data_of(
            [], weights[:, None], y, horizon=outcome.horizon, sample_weight=weights
        ).scored
        return [(target.event_name(1), seen.y == 1, seen.weights)]

    return outcome.pick(
        "Case mix",
        numbers=lambda: [(target.name, y, weights)],
        classes=of_classes,
        survival=by_the_horizon,
    )()


def _columns(
    predictor: Predictor, values: np.ndarray, schema: Schema, also: Collection[str]
) -> Iterator[tuple[str, np.ndarray]]:
    """Give the amounts to average, and as booleans what to take the share of."""
    name, levels = predictor.name, predictor.levels
    measure = (schema.measures or {}).get(name)
    if levels is not None:
        # The last count is of labels that the model hasn't met.
        counts = np.bincount(values[~np.isnan(values)].astype(int), minlength=len(levels) + 1)[:-1]
        shown = [1] if len(levels) == 2 else np.argsort(-counts, kind="stable")[:MOST_LABELS]
        for code, level in enumerate(levels):
            if (trait := f"{name} = {number(level)}") in also or code in shown:
                yield trait, values == code
    elif predictor.kind == "date":
        yield f"{name} (year)", 1970 + values / DAYS_A_YEAR
    elif measure and measure.is_indicator:
        yield f"{name} = 1", values == 1
    else:
        yield name, values
    yield f"{name} is missing", np.isnan(values)
