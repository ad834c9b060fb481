"""The chosen kind of model without its penalty, in the table's units and labels."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.linear_model import (
    GammaRegressor,
    LinearRegression,
    PoissonRegressor,
)

from foldwise.calls.study import data_for
from foldwise.common import notes
from foldwise.common.display import number
from foldwise.common.errors import FoldwiseError
from foldwise.data.levels import GAP
from foldwise.engine.steps import candidates_of
from foldwise.inference.coefficients.wald import bounds
from foldwise.models.cox import Cox
from foldwise.models.encoder import indicated
from foldwise.models.logistic import LogisticRegression
from foldwise.models.terms import TableTerms, with_terms
from foldwise.studies.coefficients.confidence import plain_fits
from foldwise.studies.coefficients.gaps import Gaps
from foldwise.studies.coefficients.link import link_for
from foldwise.studies.coefficients.terms import Terms, without_redundant
from foldwise.tables.findings import counted
from foldwise.tables.problem.problem import Problem

ROWS_A_TERM = 5  # with fewer, the plain fit says little about the penalised one
MOST_TERMS = 100  # besides the bends
IMPUTATIONS = 20
_OF_NUMBERS = {"poisson": PoissonRegressor(alpha=0), "gamma": GammaRegressor(alpha=0)}


class Layout:
    """The terms that `problem.asked` for, with each label measured against the commonest.

    Its rows are like `X`: any logarithms are taken, and a missing label is the level `GAP`.
    """

    def __init__(self, problem: Problem, is_fitted: np.ndarray) -> None:
        self.problem, self.columns, asked = problem, [*problem.frame], problem.asked
        at, labelled = self.columns.index, [*problem.categorical]
        self.shifts = {at(name): shift for name, shift in asked.logs.items()}
        self.pairs = [(at(first), at(second)) for first, second in asked.interactions]
        self.X = X = problem.X.copy()
        X[:, labelled] = np.nan_to_num(X[:, labelled], nan=GAP)
        for j in self.shifts:
            X[:, j] = self.scaled(j, X[:, j])
        made = TableTerms(labelled, None, [*map(at, asked.splines)], self.pairs).fit(X)
        self.typical = made.filler_.fill_.copy()  # medians, and the labels of reference
        own: list[tuple[int, float]] = []
        for j in range(X.shape[1]):
            if j not in labelled:
                own.append((j, np.nan))
                continue
            levels, counts = np.unique_counts(X[is_fitted, j])
            self.typical[j] = levels[np.argmax(counts * (levels != GAP))]
            own += [(j, each) for each in self.levels(j) if each != self.typical[j]]
        self.own, self.own_levels = np.array([j for j, _ in own]), np.array([v for _, v in own])
        is_new = (made.levels_ != self.typical[made.factors_]).all(axis=1)
        self.learnt = made.learnt | {
            "factors": made.factors_[is_new],
            "levels": made.levels_[is_new],
        }

    def scaled(self, j: int, values: np.ndarray) -> np.ndarray:
        """Put values in a column's own units on the scale of `X`."""
        return np.log(values + self.shifts[j]) if j in self.shifts else values

    def levels(self, j: int) -> list[float]:
        """List a category's levels, with the missing label last."""
        return sorted(np.unique(self.X[:, j]).tolist(), key=lambda level: level == GAP)

    def label(self, j: int, level: float) -> str:
        """Word a level."""
        labels = self.problem.levels[self.columns[j]]
        return "(missing)" if level == GAP else number(labels[int(level)])

    def build(self, rows: np.ndarray) -> np.ndarray:
        """Return the straight terms, the bends and the products."""
        added = with_terms(rows, **self.learnt)[:, rows.shape[1] :]
        return np.hstack([indicated(rows, self.own, self.own_levels), added])

    def names(self) -> list[str]:
        """Name what `build` returns."""

        def name(j: int, level: float = np.nan) -> str:
            if not np.isnan(level):
                labels = self.label(j, level), self.label(j, self.typical[j])
                return f"{self.columns[j]}: {labels[0]} vs {labels[1]}"
            shift = f" + {self.shifts[j]:g}" if self.shifts.get(j) else ""
            return f"log({self.columns[j]}{shift})" if j in self.shifts else self.columns[j]

        bent, products = self.learnt["bent"], (self.learnt["factors"], self.learnt["levels"])
        return [
            *map(name, self.own, self.own_levels),
            *(f"{name(j)} (bend {np.sum(bent[: k + 1] == j)})" for k, j in enumerate(bent)),
            *(" × ".join(map(name, *each)) for each in zip(*products, strict=True)),
        ]


class PlainFit:
    """A fit by maximum likelihood, pooled over imputations where numbers have gaps."""

    def __init__(self, problem: Problem, chosen: str, seed: int) -> None:
        model, what = problem.outcome.pick(
            "A table of effects",
            numbers=(_OF_NUMBERS.get(chosen, LinearRegression()), "rows"),
            classes=(LogisticRegression(C=np.inf), "rows of the rarer class"),
            survival=(Cox(), "events"),
        )
        _check(problem, what)
        self.is_fitted = fitted = ~_set_apart(problem, chosen)
        self.layout = layout = Layout(problem, fitted)
        y, keywords = problem.y, problem.keywords
        if (exposure := problem.descriptors.get("exposure")) is not None:  # the same as an offset
            y, keywords["sample_weight"] = y / exposure, exposure * keywords.get("sample_weight", 1)
        data = data_for([model], layout.X, y, keywords).take(np.flatnonzero(fitted))
        gaps, X = Gaps.of(layout.X[fitted], layout.build), layout.build(layout.X[fitted])
        if gaps is not None:
            partners = {j for pair in layout.pairs if {*pair} & {*gaps.columns} for j in pair}
            are_theirs = np.isin(layout.own, [*partners - {*gaps.columns}])
            gaps = replace(gaps, modifiers=X[:, np.flatnonzero(are_theirs)])
            X = next(gaps.imputed(data, 1, seed))
        steps, link = candidates_of(model, [{}])[0].steps, link_for(data.outcome, model)
        terms = Terms(layout.names(), np.ones(X.shape[1], bool), data.with_X(X), steps, link, gaps)
        with notes.collecting():  # these would name rare labels
            self.terms, self.matrix = without_redundant(terms), X
            self.fits = plain_fits(self.terms, IMPUTATIONS, seed)
        rows, kept = X - X.mean(axis=0), self.terms.kept
        self.aliases = np.zeros((kept.sum(), 0))  # the terms left out, as sums of the kept
        if not kept.all():
            self.aliases = np.linalg.lstsq(rows[:, kept], rows[:, ~kept])[0]

    def bounds(self, contrasts: np.ndarray, level: float, intercept: float = 0.0) -> np.ndarray:
        """Bound (3, k) weighted sums of the terms; NaN where one needs a term that was left out."""
        kept = self.terms.kept
        first = np.full((len(contrasts), int(self.terms.link.has_level)), intercept)
        found = bounds(self.fits, np.hstack([first, contrasts[:, kept]]), level)
        # It needs none if it moves that term just as the kept ones imply.
        left_out, implied = contrasts[:, ~kept], contrasts[:, kept] @ self.aliases
        is_implied = np.isclose(left_out, implied, 1e-6, 1e-8).all(axis=1)
        return np.where(left_out.any(axis=1) & ~is_implied, np.nan, found)


def _check(problem: Problem, what: str) -> None:
    straight = replace(problem, asked=replace(problem.asked, splines=())).terms
    if problem.roles.time:
        raise FoldwiseError("Their intervals need independent rows, which rows in time seldom are.")
    if len(problem.outcome.classes) > 2:
        raise FoldwiseError("Odds ratios need two classes.")
    if straight > MOST_TERMS:
        raise FoldwiseError(f"{problem.terms:,} terms are too many to read one by one.")
    if problem.rarest < ROWS_A_TERM * straight:
        raise FoldwiseError(
            f"{problem.rarest:,} {what} are too few for a plain fit of "
            f"{counted(problem.terms, 'term')}."
        )


def _set_apart(problem: Problem, chosen: str) -> np.ndarray:
    """Mark the rows of labels, or the like, whose outcome never varies.

    The likelihood peaks where their ratio is 0 or infinite, and there they bear on no other term.
    So leaving them out gives the other terms' own estimates.
    """
    y = problem.y
    sides: Any = problem.outcome.pick(
        "A table of effects",
        numbers=lambda: [y > 0] if chosen == "poisson" else [],
        classes=lambda: [y == y[0], y != y[0]],
        survival=lambda: [y["event"]],
    )
    at, X = [*problem.frame].index, problem.X
    cells = {}  # for each column, codes from zero; -1 for rows that no term can set apart
    for j, column in enumerate(X.T):
        if j in problem.categorical:
            cells[j] = np.unique_inverse(np.nan_to_num(column, nan=GAP))[1]
        else:  # a slope can set apart all but the least value, or all but the greatest
            low, high = np.nanmin(column), np.nanmax(column)
            end = low if np.sum(column == low) >= np.sum(column == high) else high
            is_binary = ((column == low) | (column == high))[~np.isnan(column)].all()
            cells[j] = np.where(np.isnan(column) | (column == end) & ~is_binary, -1, column != end)
    pairs = [(cells[at(a)], cells[at(b)]) for a, b in problem.asked.interactions]
    groupings = [*cells.values()]
    groupings += [np.where((a < 0) | (b < 0), -1, a * (b.max() + 1) + b) for a, b in pairs]
    is_apart, before, needed = np.zeros(len(y), bool), -1, sides()
    while before < (before := int(is_apart.sum())):
        for codes in groupings:
            for side in needed:
                is_apart |= (codes >= 0) & (np.bincount(codes + 1, side & ~is_apart) == 0)[
                    codes + 1
                ]
    if is_apart.all():
        raise FoldwiseError("The predictors separate the outcomes, so no ratio is finite.")
    return is_apart
