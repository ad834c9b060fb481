"""An equation as a paper states it."""

from dataclasses import dataclass

import pandas as pd

from foldwise.common.display import Summary, TextTable, number
from foldwise.data.levels import GAP
from foldwise.stages.equation.form import OTHER_LABEL, Equation, Incidence, literal
from foldwise.stages.equation.inputs import Input

_SPLINES = (
    "The primed terms are those of a restricted cubic spline. With knots k1 to kn, the term of x "
    "with j primes is (c(kj) - c(km) * (kn - kj) / (kn - km) + c(kn) * (km - kj) / (kn - km)) / "
    "(kn - k1)^2, where km is the last knot but one, and c(k) = max(x - k, 0)^3."
)


@dataclass(frozen=True)
class StatedTerm:
    """A term's coefficient in each score, and its value in the worked example."""

    name: str
    coefficients: tuple[float, ...]
    example: float


@dataclass(frozen=True)
class StatedInput:
    """How a column enters, what a gap in it counts as, and its value in the worked example."""

    name: str
    read_as: str
    gap: str
    example: str


@dataclass(frozen=True)
class Statement:
    """All that a reader needs to work out a prediction, but for `details`."""

    meaning: str
    scores: list[str]
    terms: list[StatedTerm]
    formulas: list[str]
    knots: dict[str, list[float]]
    inputs: list[StatedInput]
    example: dict[str, float]

    @classmethod
    def of(cls, equation: Equation) -> "Statement":
        """Word an equation."""
        return cls(
            equation.meaning,
            equation.scores,
            [StatedTerm(each.name, each.coefficients, each.typical) for each in equation.terms],
            equation.formulas,
            equation.knots,
            [_stated(each) for each in equation.inputs],
            equation.example,
        )

    def summary(self) -> Summary:
        """Return the paragraphs and tables."""
        is_one = len(self.scores) == 1
        how = f"{'The' if is_one else 'Each'} score is the sum of each coefficient times its term."
        if any("[" in each.name for each in self.terms):
            how += " A term in square brackets is 1 where it holds, and otherwise 0."
        if any(f"{OTHER_LABEL}]" in each.name for each in self.terms):
            how += (
                " Any other label is one that the training table lacked. Its coefficient is no "
                "estimate, but what the model gives a row that has none of the known labels."
            )
        if any("log(" in each for each in [*self.formulas, *(t.name for t in self.terms)]):
            how += " Logarithms are natural."
        terms = [[t.name, *map(literal, t.coefficients), number(t.example, 10)] for t in self.terms]
        inputs = [[each.name, each.read_as, each.gap, each.example] for each in self.inputs]
        knots = [f"Knots of {x}: {', '.join(map(literal, at))}." for x, at in self.knots.items()]
        worked = ", ".join(f"{name} = {number(value, 10)}" for name, value in self.example.items())
        return [
            f"The equation gives {self.meaning}. {how}",
            TextTable(["term", *(["coefficient"] if is_one else self.scores), "example"], terms),
            *self.formulas,
            *([" ".join([_SPLINES, *knots])] if knots else []),
            *([TextTable(["column", "read as", "a gap is", "example"], inputs)] if inputs else []),
            f"The example is a made-up row of medians and reference labels. For it, {worked}.",
        ]


def details_of(equation: Equation) -> Summary:
    """Return the long tables that some equations rest on."""
    parts: list[str | TextTable] = []
    for guess in equation.guesses:
        rows = [[each.name, literal(each.coefficients[0])] for each in guess.terms]
        parts += [
            f"A gap in {guess.name} is this sum, kept between {literal(guess.low)} and "
            f"{literal(guess.high)}. In it, any other missing number is its median, as in the "
            "example.",
            TextTable(["term", "coefficient"], rows),
        ]
    for line in (each for each in equation.lines if isinstance(each, Incidence)):
        rows = [[str(k), *map(literal, step)] for k, step in enumerate(line.steps, 1)]
        parts += ["The baseline hazards:", TextTable(["step", "event", "competing event"], rows)]
    return parts


def _stated(source: Input) -> StatedInput:
    if (levels := source.levels) is not None:
        usual = str(levels[int(source.typical)])
        gap = "its own term" if source.fill == GAP else str(levels[int(source.fill)])
        return StatedInput(source.name, f"labels, against {usual}", gap, usual)
    example, unit = literal(source.typical), source.unit
    gap = "guessed from the others" if pd.isna(source.fill) else example
    if source.symbol == "exposure":
        return StatedInput(source.name, "the exposure", "not predicted", example)
    if source.is_date:
        day = pd.Timestamp(0) + pd.Timedelta(days=source.typical)
        return StatedInput(source.name, "days since 1970-01-01", gap, f"{example} ({day.date()})")
    read_as = "a fraction: 5% is 0.05" if unit == "%" else f"in {unit}" if unit else "a number"
    return StatedInput(source.name, read_as, gap, example)
