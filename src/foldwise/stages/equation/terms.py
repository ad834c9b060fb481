"""Follows a table's columns through the stages, to the terms of a weighted sum."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import product
from math import prod

import numpy as np

from foldwise.data.levels import GAP
from foldwise.linalg.natural_splines import bends
from foldwise.stages import kinds
from foldwise.stages.equation.form import (
    OTHER_LABEL,
    Factor,
    Guess,
    Line,
    NoEquation,
    Term,
    literal,
    plus,
)
from foldwise.stages.equation.inputs import Input
from foldwise.stages.equation.powers import monomials_of

# A term this many times its score is written from its typical value, or digits would cancel.
FAR = 1e4

# A weighted sum of products of factors, or the position of a predictor that still holds labels.
Products = dict[tuple[Factor, ...], float]
Column = Products | int


class Columns:
    """What each column holds after the stages so far, and the lines that work it out."""

    def __init__(self, inputs: Sequence[Input], reaches: Sequence[float]) -> None:
        self.inputs, self.reaches = inputs, reaches
        self.lines: list[Line] = []
        self.guesses: list[Guess] = []
        self.knots: dict[str, list[float]] = {}
        self.columns: list[Column] = [
            j if each.levels else _alone(Factor(j, 0, each.symbol, each.name, each.typical))
            for j, each in enumerate(inputs)
        ]

    def encode(self, stage: kinds.Encode) -> None:
        """Make a 0 or 1 of each label."""
        self.columns[:] = self._indicated(stage.columns, stage.levels)

    def impute(self, stage: kinds.Impute) -> None:
        """Fill gaps with medians, guess each number from that row, and fill them with guesses."""
        numbers = {j: self._number(j) for j in stage.numeric.tolist()}
        for j, x in numbers.items():
            median = (literal(stage.fill[j]),)
            self.lines.append(Line(f"median{j + 1}", f"{x.name}, or median", median, (), x.code))
            self.columns[j] = _alone(x._replace(code=f"median{j + 1}"))
        encoded = self._indicated(stage.columns, stage.levels)
        typical = [sum(_typical(each) * by for each, by in column.items()) for column in encoded]
        for k, (j, x) in enumerate(numbers.items()):
            weights, low, high = stage.weights[[k]], stage.low[k], stage.high[k]
            terms = terms_of(encoded, weights, weights @ typical + stage.offset[k], max(-low, high))
            self.guesses.append(Guess(x.name, terms, low, high))
            kept = (f"min(max(guess{j + 1}, {literal(low)}), {literal(high)})",)
            self.lines.append(sum_of(f"guess{j + 1}", f"{x.name}, guessed", terms, 0))
            self.lines.append(Line(f"filled{j + 1}", f"{x.name}, or guess", kept, (), x.code))
            self.columns[j] = _alone(x._replace(code=f"filled{j + 1}"))

    def add_terms(self, stage: kinds.Terms) -> None:
        """Take logarithms, and append bends and products."""
        for j, shift in zip(stage.logged.tolist(), stage.shifts, strict=True):
            x = self._number(j)
            name, code = (f"log({plus(each, shift)})" for each in (x.name, x.code))
            self.lines.append(Line(f"log{j + 1}", name, (code,)))
            self.columns[j] = _alone(Factor(j, 0, f"log{j + 1}", name, np.log(x.typical + shift)))
        for j, knots in zip(stage.bent.tolist(), stage.knots, strict=True):
            x = self._number(j)
            known = self.knots.setdefault(x.name, knots[2:].tolist())
            known.insert(-2, float(knots[0]))
            rank = len(known) - 2
            line = Line(f"bend{j + 1}_{rank}", x.name + "'" * rank, (_bend(x.code, *knots),))
            typical = bends(np.array([[x.typical]]), knots[None]).item()
            self.lines.append(line)
            self.columns.append(_alone(Factor(j, rank, line.symbol, line.name, typical)))
        for pair, levels in zip(stage.factors, stage.levels, strict=True):
            first, second = (each.items() for each in self._indicated(pair, levels))
            self.columns.append({a + b: u * v for (a, u), (b, v) in product(first, second)})

    def expand(self, stage: kinds.Powers, weights: np.ndarray, size: float) -> np.ndarray:
        """Put plain powers in place of orthogonal polynomials, and return their weights."""
        shifted, reaches, count = [], [], len(stage.recipe)
        for j, centre in enumerate(stage.centre):
            x = self._number(j)
            code, name = (f"({plus(each, -centre)})" for each in (x.code, x.name))
            shifted.append(Factor(x.column, 0, code, name, x.typical - centre))
            reaches.append(self.reaches[x.column] + abs(x.typical - centre))
        powers, plain = monomials_of(stage, weights[:, :count], np.array(reaches), size)
        self.columns[: len(shifted)] = [{tuple(shifted[j] for j in each): 1.0} for each in powers]
        return np.hstack([plain, weights[:, count:]])

    def numbers(self) -> list[Products]:
        """Return the columns, none of which may hold labels any more."""
        return self._indicated(np.arange(len(self.columns)), np.full(len(self.columns), np.nan))

    def _number(self, j: int) -> Factor:
        column = self.columns[j]
        factors = () if isinstance(column, int) or len(column) > 1 else next(iter(column))
        if len(factors) != 1 or factors[0].level is not None:
            raise NoEquation
        return factors[0]

    def _indicated(self, columns: np.ndarray, levels: np.ndarray) -> list[Products]:
        found = []
        for j, level in zip(columns.tolist(), levels.tolist(), strict=True):
            column = self.columns[j]
            if isinstance(column, int) == np.isnan(level):
                raise NoEquation
            found.append(self._marking(column, int(level)) if isinstance(column, int) else column)
        return found

    def _marking(self, j: int, level: int) -> Products:
        """Mark a label. The reference label is marked by being none of the others."""
        source = self.inputs[j]
        if level != source.typical:
            return _alone(self._mark(j, level))
        others = range(int(min(source.fill, 0)), len(source.levels or ()) + 1)
        return {(): 1.0} | {(self._mark(j, each),): -1.0 for each in others if each != level}

    def _mark(self, j: int, level: int) -> Factor:
        source = self.inputs[j]
        levels, code = source.levels or (), f"({source.symbol} == {level})"
        if level in (GAP, len(levels)):
            rank, words = (0, "is missing") if level == GAP else (1, OTHER_LABEL)
            return Factor(j, len(levels) + rank, code, f"[{source.name} {words}]", 0.0, level)
        return Factor(j, level, code, f"[{source.name} = {levels[level]}]", 0.0, level)


def terms_of(
    columns: Sequence[Products], weights: np.ndarray, scores: np.ndarray, size: float
) -> list[Term]:
    """Gather `weights` (scores, columns) by term. The intercept gives the typical `scores`.

    `size` is what a rounding error in a score is measured against.
    """
    gathered: dict[tuple[Factor, ...], np.ndarray] = defaultdict(lambda: np.zeros(len(weights)))
    for column, weight in zip(columns, weights.T, strict=True):
        for factors, multiple in column.items():
            gathered[factors] += multiple * weight
    terms, intercept = [], scores.copy()
    for factors in sorted(gathered, key=lambda each: (len(each), each)):
        if not (factors and (slopes := gathered[factors]).any()):
            continue
        times, typical = Counter(factors).items(), _typical(factors)
        code = " * ".join(x.code + f"**{n}" * (n > 1) for x, n in times)
        name = " * ".join(x.name + f"^{n}" * (n > 1) for x, n in times)
        if np.abs(slopes * typical).max() > FAR * size:
            centre = float(f"{typical:.12g}")  # a spreadsheet reads no more than 15 digits
            code, name = (f"({plus(each, -centre)})" for each in (code, name))
            typical -= centre
        intercept -= slopes * typical
        terms.append(Term(factors, code, name, typical, tuple(slopes.tolist())))
    return [Term((), "1", "intercept", 1.0, tuple(intercept.tolist())), *terms]


def sum_of(symbol: str, name: str, terms: Sequence[Term], score: int) -> Line:
    """Write one score as a line."""
    parts = (literal(t.coefficients[score]) + f" * {t.code}" * bool(t.factors) for t in terms)
    return Line(symbol, name, tuple(parts), tuple(each.name for each in terms))


def _alone(factor: Factor) -> Products:
    return {(factor,): 1.0}


def _typical(factors: Sequence[Factor]) -> float:
    return float(prod(each.typical for each in factors))


def _bend(x: str, own: float, first: float, before: float, last: float) -> str:
    """Write `natural_splines.bends` for one term."""
    cubes = [f"max({plus(f'min({x}, {literal(last)})', -knot)}, 0)**3" for knot in (own, before)]
    within = f"{cubes[0]} - {literal((last - own) / (last - before))} * {cubes[1]}"
    beyond = f"{literal(3 * (last - own) * (before - own))} * max({plus(x, -last)}, 0)"
    return f"({within} + {beyond}) / {literal((last - first) ** 2)}"
