"""A predictor that alone gives the target away, as one recorded after the outcome does."""

from collections.abc import Iterator
from math import lgamma, log
from typing import NamedTuple

import numpy as np
import pandas as pd

from foldwise.common.errors import FoldwiseError
from foldwise.common.spelling import option
from foldwise.tables.findings import Finding, named, quoted
from foldwise.tables.parse.column import FEW, SAMPLE
from foldwise.tables.problem.problem import Problem

# Wrong rows, as a share of those outside the commonest class.
STOPS_UP_TO, WARNS_UP_TO = 0.01, 0.05
CHANCE = 1e-3  # that any column of a table of noise does as well


class _Rule(NamedTuple):
    """The best way to read the class off one column."""

    wrong: int
    y: np.ndarray  # of the rows to which it applies
    groups: np.ndarray | None
    log_choices: float  # of the rules that it was chosen from

    @property
    def share(self) -> float:
        return self.wrong / max(len(self.y) - np.bincount(self.y).max(), 1e-9)

    def log_chance(self) -> float:
        """Bound the chance of so few wrong rows, if the classes were dealt out at random."""
        y = self.y
        if self.groups is not None:  # a group's rows of one class are one draw
            y = np.unique(self.groups * (y.max() + 1) + y) % (y.max() + 1)
        counts = np.bincount(y)
        wrong = round(self.wrong * len(y) / len(self.y))
        slips = log_orders([wrong, len(y) - wrong]) + wrong * log(max(len(counts) - 1, 1))
        return self.log_choices + slips - log_orders(counts.tolist())


def log_orders(counts: list[int]) -> float:
    """Return the logarithm of the number of ways to order things with these ties."""
    return lgamma(sum(counts) + 1) - sum(lgamma(count + 1) for count in counts)


def giveaways(problem: Problem) -> Iterator[Finding]:
    """Stop for a predictor that decides the class; point to one that nearly does."""
    return giveaways_of(problem, problem.y, slice(None))


def giveaways_of(problem: Problem, y: np.ndarray, rows: np.ndarray | slice) -> Iterator[Finding]:
    """Do so for any classes `y`, which are known in some of the rows."""
    if problem.roles.features:
        return
    y, groups = pd.factorize(y[rows])[0], problem.descriptors.get("group")
    groups = None if groups is None else pd.factorize(groups[rows])[0]
    allowed = log(CHANCE / problem.frame.shape[1])
    is_trial, trial = len(y) > SAMPLE, np.random.default_rng(0).integers(len(y), size=SAMPLE)
    shares: dict[str, float] = {}
    for name, column in zip(problem.frame, problem.X[rows].T, strict=True):
        is_labels = name in problem.levels
        if is_trial and _is_cleared(column[trial], is_labels, y[trial]):
            continue
        for rule in _rules(column, is_labels, y, groups):
            if rule.share <= WARNS_UP_TO and rule.log_chance() < allowed:
                shares[name] = min(rule.share, shares.get(name, 1))
    if certain := [name for name, share in shares.items() if share <= STOPS_UP_TO]:
        cause = (
            f"{_alone(certain)} the class of {quoted(problem.roles.target)} away, as a value "
            "recorded after the outcome would"
        )
        raise refusal(problem, certain, cause)
    if shares:
        yield suspicion(problem, list(shares))


def _is_cleared(column: np.ndarray, is_labels: bool, y: np.ndarray) -> bool:
    """Say whether a sample of the rows already has far too many wrong."""
    rules = _rules(column, is_labels, y, None)
    return all(rule.wrong > 3 and rule.share > 2 * WARNS_UP_TO for rule in rules)


def _rules(
    column: np.ndarray, is_labels: bool, y: np.ndarray, groups: np.ndarray | None
) -> Iterator[_Rule]:
    """Try whether a cell is filled, which level it has, and cut-offs between the classes."""
    known = ~np.isnan(column)
    if not known.all():
        yield _by_level(known.astype(int), y, groups)
        if is_labels:
            yield _by_level(np.nan_to_num(column + 1).astype(int), y, groups)
        if 2 * known.sum() < len(y):
            return
        column, y, groups = column[known], y[known], None if groups is None else groups[known]
    distinct, ranks = np.unique(column, return_inverse=True)
    if is_labels or len(distinct) <= FEW:
        yield _by_level(ranks, y, groups)
    else:
        yield _Rule(_wrong_by_cuts(ranks, y), y, groups, lgamma(y.max() + 2) + log(len(y)))


def _by_level(codes: np.ndarray, y: np.ndarray, groups: np.ndarray | None) -> _Rule:
    levels, classes = int(codes.max()) + 1, int(y.max()) + 1
    counts = np.bincount(codes * classes + y, minlength=levels * classes).reshape(levels, classes)
    return _Rule(len(y) - int(counts.max(axis=1).sum()), y, groups, levels * log(classes))


def _wrong_by_cuts(ranks: np.ndarray, y: np.ndarray) -> int:
    """Count the rows on the wrong side, with each class on its own stretch of values."""
    present = np.flatnonzero(sizes := np.bincount(y))
    right = np.zeros(ranks.max() + 2)  # the most rows right, with the last cut before each value
    for each in present[np.argsort(np.bincount(y, ranks)[present] / sizes[present])]:
        before = np.bincount(ranks[y == each] + 1, minlength=len(right)).cumsum()
        right = before + np.maximum.accumulate(right - before)
    return len(y) - int(right[-1])


def refusal(problem: Problem, names: list[str], cause: str, better: str = "") -> FoldwiseError:
    """Word the stop for predictors that give the target away. A `better` remedy comes first."""
    it, it_is = ("it", "it is") if len(names) == 1 else ("them", "they are")
    return FoldwiseError(
        f"{cause}; {better}leave {it} out with {_exclusion(problem, names)}, or list {it} in "
        f"--features if {it_is} really known beforehand."
    )


def _alone(names: list[str], nearly: str = "") -> str:
    return f"{'' if len(names) == 1 else 'Each of '}{named(names)} alone {nearly}gives"


def _exclusion(problem: Problem, names: list[str]) -> str:
    return option("exclude", *problem.roles.exclude, *names[: 10 * FEW])


def suspicion(problem: Problem, names: list[str], cause: str | None = None) -> Finding:
    """Word the open point for predictors that may give the target away."""
    remedy = _exclusion(problem, names)
    cause = cause or f"{_alone(names, 'nearly ')} {quoted(problem.roles.target)} away"
    sentence = f"{cause}; if it is not known before the outcome, leave it out with {remedy}."
    return Finding("giveaway", sentence, tuple(names), remedy, is_open=True)
