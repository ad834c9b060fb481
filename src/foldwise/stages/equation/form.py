"""The one form of an equation, from which every language is written."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from foldwise.common.errors import FoldwiseError
from foldwise.stages.equation.inputs import Input

OTHER_LABEL = "is any other label"


class NoEquation(FoldwiseError):
    """The model predicts in a way that no formula sums up."""

    def __init__(self, reason: str = "it is not a weighted sum of terms in the predictors") -> None:
        super().__init__(f"This model has no equation, since {reason}.")


class Factor(NamedTuple):
    """A number that comes from one predictor. Factors sort as a table lists them."""

    column: int
    rank: int
    code: str
    name: str
    typical: float  # its value in the typical row
    level: int | None = None  # for a 0 or 1, the position of the label that it marks


class Term(NamedTuple):
    """A product of factors, which for the intercept are none."""

    factors: tuple[Factor, ...]
    code: str
    name: str
    typical: float
    coefficients: tuple[float, ...]  # one for each score


class Line(NamedTuple):
    """Sets `symbol` to the sum of `parts`, or to the input `given` where that is no gap.

    A part is arithmetic that Python and R read alike. It holds symbols, numbers, `==`, `**`, `log`,
    `exp`, `expm1`, `min` and `max`, and never a user's text.
    """

    symbol: str
    name: str
    parts: tuple[str, ...]
    remarks: tuple[str, ...] = ()  # the parts' names
    given: str | None = None


class Incidence(NamedTuple):
    """Sets `symbol` to the risk of the first of two causes, as `linalg.risks.risk_over` does."""

    symbol: str
    name: str
    parts: tuple[str, str]  # the symbols of the causes' multiples of the `steps`
    steps: np.ndarray


class Guess(NamedTuple):
    """How a gap in a number is filled from the other predictors."""

    name: str
    terms: list[Term]
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Equation:
    """Reading the `inputs` and working through the `lines` gives the `results`.

    The other fields are the same arithmetic as a reader wants it.
    """

    inputs: list[Input]
    lines: list[Line | Incidence]
    results: dict[str, Any]  # by symbol, the class whose probability it is, if there are several
    meaning: str  # of the results
    scores: list[str]
    terms: list[Term]
    knots: dict[str, list[float]]
    guesses: list[Guess]
    formulas: list[str]  # from the scores to the results
    example: dict[str, float]  # the typical row's scores and results, by name


def literal(value: float) -> str:
    """Write a number with every digit that it takes to read it back."""
    return repr(float(value) + 0.0).removesuffix(".0")


def plus(code: str, amount: float) -> str:
    """Write a sum with one sign."""
    return f"{code} {'-' if amount < 0 else '+'} {literal(abs(amount))}" if amount else code
