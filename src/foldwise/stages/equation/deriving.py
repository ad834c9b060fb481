"""Derives the equation from a model's stages and schema."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any

import numpy as np

from foldwise.metrics.losses import EPSILON
from foldwise.stages import kinds
from foldwise.stages.equation.form import Equation, Incidence, Line, NoEquation, literal, plus
from foldwise.stages.equation.inputs import Input
from foldwise.stages.equation.terms import Columns, sum_of, terms_of
from foldwise.stages.freezing import through
from foldwise.stages.kinds import Stage
from foldwise.tables.problem.measure import Predictor
from foldwise.tables.problem.schema import Schema
from foldwise.tables.problem.status import Status

_PREPARING: dict[type, Any] = {
    kinds.Impute: Columns.impute,
    kinds.Terms: Columns.add_terms,
    kinds.Encode: Columns.encode,
}
_FOLDED = (kinds.Powers, kinds.Scale, kinds.Affine)
_SYMBOL = re.compile(r"\b[a-z]\w*")


def equation_of(stages: Sequence[Stage], schema: Schema) -> Equation:
    """Return the equation that predicts as the stages do, or raise `NoEquation`."""
    preparing = list(takewhile(lambda each: type(each) in _PREPARING, stages))
    folded = list(takewhile(lambda each: type(each) in _FOLDED, stages[len(preparing) :]))
    linear = [*preparing, *folded]
    if not folded or not isinstance(folded[-1], kinds.Affine):
        raise NoEquation
    inputs = [Input.of(f"x{j + 1}", each, schema) for j, each in enumerate(schema.predictors)]
    columns = Columns(inputs, [each.reach or 0.0 for each in schema.predictors])
    for stage in preparing:
        _PREPARING[type(stage)](columns, stage)
    row = np.array([[each.typical for each in inputs]], float)
    (scores,), (outputs,) = through(linear, row), through(stages, row)
    rest = list(stages[len(linear) :])
    if rest and isinstance(rest[0], kinds.Risk):  # the baseline becomes the typical row's
        rest[0], scores = kinds.Risk(rest[0].steps * np.exp(scores)), np.zeros_like(scores)
    ending = _Ending.of(rest, schema, len(scores))
    weights, scores = ending.contrasts, ending.contrasts @ scores
    size = np.abs(scores).max(initial=1.0 if rest else 0.0)  # before a link, scores are logarithms
    for stage in reversed(folded):
        if isinstance(stage, kinds.Affine):
            weights = weights @ stage.weights
        elif isinstance(stage, kinds.Scale):
            weights = weights / stage.scale
        elif isinstance(stage, kinds.Powers) and stage is folded[0]:
            weights = columns.expand(stage, weights, size)
        else:
            raise NoEquation
    terms = terms_of(columns.numbers(), weights, scores, size)
    sums = [sum_of(*each, terms, k) for k, each in enumerate(ending.scores.items())]
    if (exposure := schema.descriptors.get("exposure")) is not None:
        source = Input.of("exposure", Predictor(exposure, "number", 1.0), schema)
        inputs.append(replace(source, fill=np.nan))
    lines, used = _needed([*columns.lines, *sums, *ending.lines], set(ending.results))
    names = {each.symbol: each.name for each in lines}
    results = [names[each] for each in ending.results]
    return Equation(
        [each for each in inputs if each.symbol in used],
        lines,
        ending.results,
        ending.meaning,
        [*ending.scores.values()],
        terms,
        {name: knots for name, knots in columns.knots.items() if _is_bent(name, lines)},
        [each for each in columns.guesses if f"{each.name}, guessed" in names.values()],
        ending.formulas,
        dict(zip(ending.scores.values(), scores.tolist(), strict=True))
        | dict(zip(results, outputs[ending.outputs].tolist(), strict=True)),
    )


def _is_bent(name: str, lines: Sequence[Line | Incidence]) -> bool:
    return any(each.symbol.startswith("bend") and each.name.rstrip("'") == name for each in lines)


def _needed(
    lines: Sequence[Line | Incidence], used: set[str]
) -> tuple[list[Line | Incidence], set[str]]:
    """Keep the lines that lead to the `used` symbols, so that a dropped predictor isn't read."""
    kept = []
    for line in reversed(lines):
        if line.symbol in used:
            kept.append(line)
            given = line.given if isinstance(line, Line) else None
            used = used | {*_SYMBOL.findall(" ".join([*line.parts, given or ""]))}
    return kept[::-1], used


@dataclass
class _Ending:
    """The way from the scores to the results."""

    meaning: str
    contrasts: np.ndarray  # from the stages' scores to those that are shown
    outputs: list[int]  # the stages' columns that are the results
    scores: dict[str, str] = field(default_factory=lambda: {"score": "score"})  # names by symbol
    lines: list[Line | Incidence] = field(default_factory=list)
    formulas: list[str] = field(default_factory=list)
    results: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, stages: Sequence[Stage], schema: Schema, width: int) -> "_Ending":
        link, target = stages[0] if stages else None, schema.outcome
        if isinstance(link, kinds.Risk) and isinstance(target, Status):
            return (
                cls(target.risk_words, np.eye(width), [1])
                ._hazards(link.steps)
                ._recalibrated(stages[1:])
            )
        if isinstance(link, kinds.Softmax) and width == 1:
            second = int(target.outcome.event != 0)
            event = f"{target.name} is {target.rule or target.outcome.classes[second]}"
            meaning = (
                target.risk_words if isinstance(target, Status) else f"the probability that {event}"
            )
            ending = cls(meaning, np.array([[2.0 * second - 1]]), [second])
            ending._set("risk", "1 / (1 + exp(-score))", "1 / (1 + exp(min(-score, 700)))")
            return ending._recalibrated(stages[1:])
        if isinstance(link, kinds.Softmax) and len(stages) == 1:
            return cls._of_classes(target.name, target.classes or ())
        if width > 1 or len(stages) > isinstance(link, kinds.Exp):
            raise NoEquation
        ending = cls(f"the predicted {target.name}", np.eye(1), [0])
        times = " * exposure" * ("exposure" in schema.descriptors)
        ending._set("prediction", ("score" if link is None else "exp(score)") + times)
        return ending

    @classmethod
    def _of_classes(cls, name: str, classes: Sequence[Any]) -> "_Ending":
        """Give each class's log odds against the first."""
        count = len(classes)
        scores = {f"score{k}": f"score of {classes[k]}" for k in range(1, count)}
        contrasts = np.eye(count)[1:] - np.eye(count)[0]
        ending = cls(f"the probability of each class of {name}", contrasts, [*range(count)], scores)
        powers = tuple(f"exp({each} - top)" for each in ("0", *scores))
        ending.lines += [
            Line("top", "greatest score", (f"max(0, {', '.join(scores)})",)),
            Line("total", "total", powers),
        ]
        for k, (label, power) in enumerate(zip(classes, powers, strict=True)):
            ending.lines.append(Line(f"p{k}", f"probability of {label}", (f"{power} / total",)))
            ending.results[f"p{k}"] = label
        ending.formulas.append(
            "probability of a class = exp(its score) / the sum of exp(score) over all classes, "
            f"where the score of {classes[0]} is 0"
        )
        return ending

    def _set(self, symbol: str, formula: str, code: str | None = None) -> None:
        """Make a formula the result. Its `code` may guard against overflow and rounding."""
        self.lines.append(Line(symbol, symbol, (code or formula,)))
        self.formulas.append(f"{symbol} = {formula}")
        self.results = {symbol: None}

    def _hazards(self, steps: np.ndarray) -> "_Ending":
        if steps.shape[1] == 1:
            hazard = literal(steps.sum())
            code = f"-expm1(-{hazard} * exp(min(score, 300)))"
            self._set("risk", f"1 - {literal(np.exp(-steps.sum()))} ^ exp(score)", code)
            return self
        self.scores["competing"] = "competing score"
        steps = steps[steps.any(axis=1)]
        for symbol, name in self.scores.items():
            kept = (f"exp(max(min({symbol}, 300), -300))",)
            self.lines.append(Line(f"{symbol}_ratio", f"exp({name})", kept))
        self.lines.append(Incidence("risk", "risk", ("score_ratio", "competing_ratio"), steps))
        self.formulas.append(
            f"risk = the sum over {len(steps)} steps of time of S * a / (a + b) * (1 - exp(-a - b))"
            ", where a is the step's baseline hazard of the event times exp(score), b is that of "
            "the competing event times exp(competing score), and S is the product of exp(-a - b) "
            "over the earlier steps"
        )
        self.results = {"risk": None}
        return self

    def _recalibrated(self, stages: Sequence[Stage]) -> "_Ending":
        """Add each new line for the log odds. The stages hold it for the second class."""
        sign = 1 if self.outputs == [1] else -1
        for count, start in enumerate(range(0, len(stages), 3), 2):
            match stages[start : start + 3]:
                case [kinds.LogOdds(), kinds.Affine(weights, offset), kinds.Softmax()]:
                    slope, shift, (risk,) = literal(weights.item()), offset.item(), self.results
                case _:
                    raise NoEquation
            second = risk if sign > 0 else f"1 - {risk}"
            kept = f"min(max({second}, {literal(EPSILON)}), 1 - {literal(EPSILON)})"
            self.lines.append(Line(f"kept{count}", f"{second}, kept off 0 and 1", (kept,)))
            formula = plus(f"{slope} * log({risk} / (1 - {risk}))", sign * shift)
            code = plus(f"{slope} * log(kept{count} / (1 - kept{count}))", shift)
            self._set(
                f"recalibrated{count - 1 if count > 2 else ''}",
                f"1 / (1 + exp(-({formula})))",
                f"1 / (1 + exp(min({-sign} * ({code}), 700)))",
            )
        return self
