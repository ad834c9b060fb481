"""The last step of named models that first build their own columns."""

from typing import Any

from foldwise.families.least_squares.named import least_squares
from foldwise.families.logistic.named import logistic
from foldwise.families.recipe import Facts


def last_step(facts: Facts) -> tuple[str, Any]:
    """Return the linear model for the table's outcome."""
    return "model", facts.problem.outcome.pick(
        "This model", numbers=least_squares, classes=logistic
    )()
