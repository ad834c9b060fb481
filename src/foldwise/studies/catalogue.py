"""The models that have names, each with a default grid drawn from the data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np
from sklearn.linear_model import ElasticNet, Lasso, LinearRegression, LogisticRegression, Ridge
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from foldwise.errors import FoldwiseError, unknown
from foldwise.limits import check_limit
from foldwise.linalg.arnoldi import count_terms
from foldwise.linalg.selection import MOST_COLUMNS
from foldwise.models.encoder import SparseTableEncoder, TableEncoder
from foldwise.models.polynomial import OrthogonalPolynomial
from foldwise.models.spline import SmoothingSpline
from foldwise.models.subsets import BestSubset, Stepwise
from foldwise.studies.tuned import Tuned
from foldwise.tables.problem import Problem

Steps = list[tuple[str, Any]]

MOST_DENSE_CELLS = 2 * 10**7  # rows × encoded columns, of which each worker holds several copies
FEWEST_SPARSE_COLUMNS = 5  # encoded columns for each of the table's


class Recipe(NamedTuple):
    """A model, and if it has one, its flexibility knob with the values to try."""

    estimator: Any
    knob: str | None = None
    values: Sequence[Any] = ()
    metric: str | None = None  # what sets the knob, whichever metric a study shows

    @property
    def grid(self) -> dict[str, Sequence[Any]]:
        """The values as a `param_grid`."""
        return {} if self.knob is None else {self.knob: self.values}

    def tuned(self, metric: Any = None, **keywords: Any) -> Any:
        """Return the estimator that sets its own knob."""
        if self.knob is None:
            return self.estimator
        return Tuned(self.estimator, self.grid, metric=self.metric or metric, **keywords)


@dataclass(frozen=True)
class _Facts:
    """What recipes need to know of a problem."""

    problem: Problem

    @property
    def classify(self) -> bool:
        return self.problem.classify

    @cached_property
    def encoded(self) -> np.ndarray:
        return TableEncoder(self.problem.categorical).fit_transform(self.problem.X)

    @cached_property
    def width(self) -> int:
        """The number of encoded columns."""
        X, categorical = self.problem.X, self.problem.categorical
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

    def recipe(self, steps: Steps, knob: str | None = None, values: Sequence[Any] = ()) -> Recipe:
        return Recipe(Pipeline([*encoding(self.problem), *steps]), knob, values)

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
        return _counts(min(int(rank), self.rows), 40)

    def emptying_penalty(self) -> float:
        """The mean L1 penalty that just drops every column."""
        X, y = StandardScaler().fit_transform(self.encoded), self.problem.y
        targets = np.equal.outer(y, np.unique(y)) if self.classify else y[:, None]
        return float(np.abs(X.T @ (targets - targets.mean(axis=0))).max() / len(y)) or 1.0


def encoding(problem: Problem) -> Steps:
    """Return the step that imputes and encodes, where the table needs one."""
    is_needed = problem.categorical or np.isnan(problem.X).any()
    return [("encode", TableEncoder(problem.categorical))] if is_needed else []


def _rounded(values: np.ndarray) -> list[float]:
    return [float(f"{value:.3g}") for value in values]


def _counts(most: int, length: int = 25) -> list[int]:
    if most <= length:
        return list(range(1, max(most, 1) + 1))
    return np.unique(np.geomspace(1, most, length).round().astype(int)).tolist()


def _least_squares() -> LinearRegression:
    # The default tolerance drops weak directions; this one drops only redundant ones.
    return LinearRegression(tol=1e-11)


def _logistic() -> LogisticRegression:
    """Ask for the optimum itself, so that no trial fit need check that the solver gets there."""
    return LogisticRegression(max_iter=1_000_000, tol=1e-8)


def _linear(facts: _Facts) -> Recipe:
    return facts.linear(_least_squares())


def _polynomial(facts: _Facts) -> Recipe:
    numeric = facts.problem.X.shape[1] - len(facts.problem.categorical)
    if not numeric:
        raise FoldwiseError("A polynomial needs a numeric predictor; use the linear model instead.")
    most = min(len(facts.problem.y) // 2, 500)
    degrees = [d for d in range(1, 11) if d <= 2 or count_terms(numeric, d) <= most]
    model = ("model", _logistic() if facts.classify else _least_squares())
    if not facts.problem.categorical:
        return facts.recipe([("expand", OrthogonalPolynomial()), model], "expand__degree", degrees)
    powers = [("powers", OrthogonalPolynomial(), slice(0, numeric))]
    expand = import_module("sklearn.compose").ColumnTransformer(powers, remainder="passthrough")
    return facts.recipe([("expand", expand), model], "expand__powers__degree", degrees)


def _ridge(facts: _Facts) -> Recipe:
    if facts.classify:
        return facts.linear(_logistic(), "C", _rounded(np.geomspace(1e-4, 100, 13)))
    top = round(np.log10(len(facts.problem.y) * facts.width)) + 1
    model = Ridge(tol=1e-10) if facts.is_sparse else Ridge()  # the sparse solver iterates
    return facts.linear(model, "alpha", _rounded(np.logspace(top - 7, top, 29)))


def _sparse(facts: _Facts, share: float) -> Recipe:
    n, p = len(facts.problem.y), facts.width
    largest = facts.emptying_penalty() / share
    if facts.classify:
        values = _rounded(1 / (n * largest * np.geomspace(1, 1e-3 if n > 10 * p else 1e-2, 20)))
        return facts.scaled(
            LogisticRegression(l1_ratio=share, solver="saga", max_iter=10_000), "C", values
        )
    model = Lasso(max_iter=100_000) if share == 1 else ElasticNet(l1_ratio=share, max_iter=100_000)
    return facts.scaled(
        model, "alpha", _rounded(largest * np.geomspace(1, 1e-3 if n > p else 1e-2, 30))
    )


def _pcr(facts: _Facts) -> Recipe:
    reduce = import_module("sklearn.decomposition").PCA(svd_solver="full")
    model = _logistic() if facts.classify else _least_squares()
    steps = [("scale", StandardScaler()), ("reduce", reduce), ("model", model)]
    return facts.recipe(steps, "reduce__n_components", facts.sizes())


def _spline(facts: _Facts) -> Recipe:
    if facts.problem.X.shape[1] != 1 or facts.problem.categorical:
        raise FoldwiseError("A spline takes one numeric predictor; name it with --features.")
    most = min(20, facts.rows, len(np.unique(facts.encoded)) // 2)
    return facts.recipe([("model", SmoothingSpline())], "model__df", range(2, max(most, 2) + 1))


def _selection(facts: _Facts, kind: Any, **settings: Any) -> Recipe:
    if kind is BestSubset:
        remedy = "use the forward model, or fewer columns"
        check_limit(facts.width, MOST_COLUMNS, "columns to search exactly", remedy)
    return facts.recipe([("model", kind(**settings))], "model__size", facts.sizes())


def _lda(facts: _Facts) -> Recipe:
    model = import_module("sklearn.discriminant_analysis").LinearDiscriminantAnalysis()
    return facts.recipe([("model", model)])


def _qda(facts: _Facts) -> Recipe:
    if np.unique_counts(facts.problem.y).counts.min() <= facts.width:
        raise FoldwiseError("qda needs more rows in each class than columns; use lda or logistic.")
    model = import_module("sklearn.discriminant_analysis").QuadraticDiscriminantAnalysis()
    return facts.scaled(model, "reg_param", [0.001, 0.01, 0.03, 0.1, 0.2, 0.4, 0.6, 0.8, 1.0])


def _by_task(facts: _Facts, module: str, family: str, **settings: Any) -> Any:
    # Imported on demand, since most runs need none of these modules.
    kind = "Classifier" if facts.classify else "Regressor"
    return getattr(import_module(f"sklearn.{module}"), family + kind)(**settings)


def _knn(facts: _Facts) -> Recipe:
    return facts.scaled(
        _by_task(facts, "neighbors", "KNeighbors"),
        "n_neighbors",
        _counts(min(facts.rows, int(np.clip(3 * len(facts.problem.y) ** 0.5, 100, 500)))),
    )


def _forest(facts: _Facts) -> Recipe:
    model = _by_task(facts, "ensemble", "RandomForest", min_samples_leaf=3)
    return facts.recipe([("model", model)], "model__n_estimators", [5, 10, 20, 30, 50, 75, 100])


def _boosting(facts: _Facts) -> Recipe:
    model = _by_task(facts, "ensemble", "GradientBoosting")
    return facts.recipe(
        [("model", model)], "model__n_estimators", [5, 10, 20, 30, 50, 75, 100, 150, 200]
    )


class Entry(NamedTuple):
    """How to make a named model, and whether it is only for classes (True) or numbers (False)."""

    make: Callable[[_Facts], Recipe]
    classify: bool | None = None


MODELS = {
    "linear": Entry(_linear, classify=False),
    "polynomial": Entry(_polynomial),
    "spline": Entry(_spline, classify=False),
    "ridge": Entry(_ridge),
    "lasso": Entry(lambda facts: _sparse(facts, 1.0)),
    "elastic-net": Entry(lambda facts: _sparse(facts, 0.5)),
    "pcr": Entry(_pcr),
    "subset": Entry(lambda facts: _selection(facts, BestSubset), classify=False),
    "forward": Entry(lambda facts: _selection(facts, Stepwise), classify=False),
    "backward": Entry(
        lambda facts: _selection(facts, Stepwise, direction="backward"), classify=False
    ),
    "logistic": Entry(_ridge, classify=True),
    "lda": Entry(_lda, classify=True),
    "qda": Entry(_qda, classify=True),
    "knn": Entry(_knn),
    "forest": Entry(_forest),
    "boosting": Entry(_boosting),
}


def entry_for(name: str) -> Entry:
    """Look up a model by name."""
    spelled = name.strip().casefold().replace("_", "-")
    if spelled not in MODELS:
        raise unknown("model", name, MODELS)
    return MODELS[spelled]


def recipe_for(name: str | None, problem: Problem) -> Recipe:
    """Make the named model for a problem; by default, linear or logistic regression."""
    entry = entry_for(name or ("logistic" if problem.classify else "linear"))
    if entry.classify not in (None, problem.classify):
        raise unsuited(f"the {name} model", problem)
    # AUC or accuracy would as soon pick a penalty that flattens every probability.
    return entry.make(_Facts(problem))._replace(metric="log_loss" if problem.classify else None)


def unsuited(model: str, problem: Problem) -> FoldwiseError:
    """Build the refusal of a model for numbers where there are classes, or the reverse."""
    target = problem.roles.target
    holds, instead = ("classes", "logistic or lasso") if problem.classify else ("numbers", "linear")
    is_settled = problem.event is not None or target in problem.roles.categorical
    if problem.classify and not is_settled and problem.table.kind(target) == "number":
        instead += ", or ask for --metric mse to predict them as amounts"
    return FoldwiseError(
        f"{target!r} holds {holds}, which {model} can't predict; use a model such as {instead}."
    )
