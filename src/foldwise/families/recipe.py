"""A model that has a name, and what it needs to know of a table to draw up its grid."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from foldwise.common.limits import check_limit
from foldwise.common.spelling import keyword
from foldwise.models.encoder import SparseTableEncoder, TableEncoder
from foldwise.models.imputer import TableImputer
from foldwise.models.terms import TableTerms
from foldwise.tables.problem.problem import Problem
from foldwise.tables.problem.terms import Terms

Steps = list[tuple[str, Any]]

MOST_DENSE_CELLS = 2 * 10**7  # rows × encoded columns, of which each worker holds several copies
MOST_IMPUTED_FROM = 1000
FEWEST_SPARSE_COLUMNS = 5  # encoded columns for each of the table's


class Recipe(NamedTuple):
    """A model, and if it has one, its flexibility knob with the values to try."""

    estimator: Any
    knob: str | None = None
    values: Sequence[Any] = ()
    metric: str | None = None  # what sets the knob, whichever metric a study shows
    races: bool = False  # its candidates are slow enough to be dropped early
    traced: "Recipe | None" = None  # what `curve` and --values take in its place

    @property
    def as_traced(self) -> "Recipe":
        """The form whose knob a curve shows."""
        return self if self.traced is None else self.traced._replace(metric=self.metric)

    @property
    def grid(self) -> dict[str, Sequence[Any]]:
        """The values as a `param_grid`."""
        return {} if self.knob is None else {self.knob: self.values}


@dataclass(frozen=True)
class Facts:
    """What recipes need to know of a problem."""

    problem: Problem
    terms: Terms = field(default_factory=Terms)

    @cached_property
    def _numbers(self) -> np.ndarray:
        """The predictors with any further terms, before they are encoded."""
        X = self.problem.X
        return _terms(self.problem, self.terms).fit_transform(X) if self.terms else X

    @cached_property
    def encoded(self) -> np.ndarray:
        return TableEncoder(self.problem.categorical).fit_transform(self._numbers)

    @cached_property
    def width(self) -> int:
        """The number of encoded columns."""
        X, categorical = self._numbers, self.problem.categorical
        levels = TableEncoder(range(len(categorical))).fit(X[:, categorical]).levels_
        return X.shape[1] + sum(len(each) - 1 for each in levels)

    @property
    def is_sparse(self) -> bool:
        """Whether the encoded table is large, and nearly all zeros."""
        rows, columns = self.problem.X.shape
        is_large = rows * self.width > MOST_DENSE_CELLS
        return is_large and self.width >= FEWEST_SPARSE_COLUMNS * columns

    @cached_property
    def rows(self) -> int:
        """Rows that even the small training sets of nested or rolling splits will have."""
        return max(2, len(self.problem.y) // (40 if "time" in self.problem.descriptors else 4))

    @cached_property
    def weight_scale(self) -> float:
        """The power of ten nearest the mean weight, for a penalty that is set against a sum."""
        return 10.0 ** round(np.log10(np.mean(self.problem.descriptors.get("weight", 1))))

    def recipe(self, steps: Steps, knob: str | None = None, values: Sequence[Any] = ()) -> Recipe:
        return Recipe(Pipeline([*encoding(self.problem, self.terms), *steps]), knob, values)

    def scaled(self, model: Any, knob: str | None = None, values: Sequence[Any] = ()) -> Recipe:
        steps = [("scale", StandardScaler()), ("model", model)]
        return self.recipe(steps, knob and f"model__{knob}", values)

    def linear(self, model: Any, knob: str | None = None, values: Sequence[Any] = ()) -> Recipe:
        """Scale for a model whose free intercept makes centring needless."""
        recipe = self.scaled(model, knob, values)
        if self.is_sparse:
            encoder = SparseTableEncoder(self.problem.categorical)
            recipe.estimator.set_params(encode=encoder, scale__with_mean=False)
        return recipe

    def sizes(self) -> list[int]:
        """The numbers of columns or components to try; one-hot columns are fewer than they look."""
        rank = np.linalg.matrix_rank(StandardScaler().fit_transform(self.encoded))
        return counts(min(int(rank), self.rows), 40)

    def emptying_penalty(self, targets: np.ndarray | None = None) -> float:
        """The mean L1 penalty that just drops every column, for the outcome or for `targets`."""
        outcome = self.problem.outcome
        X, y = StandardScaler().fit_transform(self.encoded), self.problem.y
        targets = outcome.statistics(outcome.encode(y)) if targets is None else targets
        return float(np.abs(X.T @ (targets - targets.mean(axis=0))).max() / len(y)) or 1.0


def encoding(problem: Problem, terms: Terms | None = None) -> Steps:
    """Return the steps that impute, add `terms` and encode, as far as the table needs them."""
    steps = imputing(problem) + ([("terms", _terms(problem, terms))] if terms else [])
    is_needed = problem.categorical or (not steps and np.isnan(problem.X).any())
    return steps + ([("encode", TableEncoder(problem.categorical))] if is_needed else [])


def imputing(problem: Problem) -> Steps:
    """Return the step that fills numbers from the other predictors, if that was asked for."""
    if problem.roles.impute != "model" or len(problem.categorical) == problem.X.shape[1]:
        return []
    remedy = f"use {keyword('impute', 'median')}, or fewer predictors"
    check_limit(problem.terms, MOST_IMPUTED_FROM, "terms to impute from", remedy)
    return [("impute", TableImputer(problem.categorical))]


def _terms(problem: Problem, terms: Terms) -> TableTerms:
    at = [*problem.frame].index
    return TableTerms(
        problem.categorical,
        {at(name): shift for name, shift in terms.logs.items()},
        tuple(map(at, terms.splines)),
        tuple((at(first), at(second)) for first, second in terms.interactions),
    )


def rounded(values: np.ndarray) -> list[float]:
    """Keep three digits, so that a grid prints well."""
    return [float(f"{value:.3g}") for value in values]


def counts(most: int, length: int = 25) -> list[int]:
    """Return whole numbers up to `most`, spaced on a log scale if they are many."""
    if most <= length:
        return list(range(1, max(most, 1) + 1))
    return np.unique(np.geomspace(1, most, length).round().astype(int)).tolist()
