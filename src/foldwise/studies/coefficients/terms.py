"""The terms that have coefficients: what comes out of the steps that never look at y."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler

from foldwise.calls.failures import explained
from foldwise.common.errors import FoldwiseError, listing
from foldwise.common.limits import MOST_EXPANDED, check_limit
from foldwise.common.notes import note
from foldwise.data import Data
from foldwise.data.checks import checked_predictors
from foldwise.engine.steps import Step, candidates_of
from foldwise.families.logistic.penalty import strength_of
from foldwise.families.tweedie.power import power_of
from foldwise.inference.coefficients.profile import Likelihood
from foldwise.linalg.independent import independent_columns
from foldwise.studies.coefficients.gaps import Gaps
from foldwise.studies.coefficients.link import Link


class Terms(NamedTuple):
    """`data.X` holds the `kept` terms, as float64, and `steps` are what remains to be fitted.

    Where the predictors have `gaps`, it holds them as the pipeline or one imputation fills them.
    """

    names: list[str]
    kept: np.ndarray
    data: Data
    steps: Sequence[Step]
    link: Link
    gaps: Gaps | None = None
    is_filled: bool = True  # the pipeline leaves no gap

    @property
    def model(self) -> Any:
        """The last step."""
        return self.steps[-1].estimator

    @property
    def rest(self) -> Any:
        """The remaining steps as one estimator."""
        steps = [(f"step{index}", step.estimator) for index, step in enumerate(self.steps)]
        if self.departure() is None:  # scaling leaves the optimum alone, and lets solvers reach it
            steps.insert(0, ("scale", StandardScaler(with_mean=self.has_intercept)))
        return Pipeline(steps) if len(steps) > 1 else self.model

    @property
    def has_intercept(self) -> bool:
        """Whether the model fits an intercept."""
        return bool(getattr(self.model, "fit_intercept", True))

    def departure(self) -> str | None:
        """Say how the fit departs from plain maximum likelihood, in words that follow "since"."""
        step, name = self.steps[0], type(self.steps[0].estimator).__name__
        if len(self.steps) > 1 or step.family.selects_columns:
            return f"{name} chooses or builds terms by looking at y"
        if hasattr(step.estimator, "cv"):
            return f"{name} chooses its settings by looking at y"
        if step.kind == "LogisticRegression":
            if step.get("class_weight") is not None:
                return "class_weight changes the odds"
            is_plain = strength_of(step) == 0 or getattr(step.estimator, "penalty", "") is None
            return (
                None
                if is_plain
                else f"LogisticRegression has a penalty (C={1 / strength_of(step):g})"
            )
        if not (
            step.family.is_least_squares or step.kind == "Cox" or 1 <= (power_of(step) or 0) <= 2
        ):
            return f"{name} is not plain least squares, logistic, Poisson, gamma or Cox regression"
        if np.any(alpha := getattr(step.estimator, "alpha", 0)):
            return f"{name} has a penalty (alpha={alpha})"
        return f"{name} has positive=True" if getattr(step.estimator, "positive", 0) else None

    def design(self) -> np.ndarray:
        """Return the terms, after a column of ones if there is an intercept."""
        ones = [np.ones(self.data.n)] if self.has_intercept else []
        return np.column_stack([*ones, self.data.X])

    def likelihood(self) -> Likelihood:
        """Fit plain logistic regression, or refuse classes that the terms separate."""
        return Likelihood(self.design(), self.data.target == self.link.event, self.data.weights)

    def with_gaps(self, values: np.ndarray) -> np.ndarray:
        """Lay out values for the intercept and the kept terms, with NaN for the others."""
        full = np.full(1 + len(self.names), np.nan)
        full[np.r_[True, self.kept]] = values
        return full[not self.link.has_level :]


def terms_of(estimator: Any, data: Data, link: Link, seed: int) -> Terms:
    """Fit the leading steps once, to all rows, so that a term means one thing throughout."""
    X, steps = data.X, list(candidates_of(estimator, [{}])[0].steps)
    width = X.shape[1] if len(X.shape) == 2 else 1
    names = [str(name) for name in getattr(X, "columns", (f"x{j}" for j in range(width)))]
    fitted = []
    while len(steps) > 1:
        try:
            model = steps[0].build(seed)
            output = model.fit(X, data.target).transform(deepcopy(X))
        except Exception as error:
            raise explained(error, data.with_X(X)) from error
        if not _is_blind(steps[0], X, output, seed):
            break
        note(
            "The coefficients are those of the terms as the pipeline's steps leave them, "
            "scaling included, with those steps fitted to all rows."
        )
        X, names, steps = output, _names_after(model, names, output), steps[1:]
        fitted.append(model)

    def build(rows: Any) -> np.ndarray:
        for each in fitted:
            rows = each.transform(rows)
        return _numbers(data.with_X(checked_predictors(rows)))

    matrix, gaps = _numbers(data.with_X(checked_predictors(X))), Gaps.of(data.X, build)
    is_filled = not np.isnan(matrix).any()
    if gaps is not None and not is_filled:
        matrix = next(gaps.imputed(data, 1, seed))
    if not np.isfinite(matrix).all():
        raise FoldwiseError(
            "A term is infinite, or has no values at all; correct it, or leave it out."
        )
    kept = np.ones(len(names), bool)
    terms = Terms(names, kept, data.with_X(matrix), steps, link, gaps, is_filled)
    return terms if terms.departure() else without_redundant(terms)


def _is_blind(step: Step, X: Any, output: Any, seed: int) -> bool:
    """Say whether a step gives the same output when it isn't shown y."""
    try:
        blind = step.build(seed).fit(X, None).transform(deepcopy(X))
    except Exception:
        return False
    if np.shape(blind) != np.shape(output):
        return False
    if sparse.issparse(blind):
        blind, output = blind.tocsr().data, output.tocsr().data
    blind, output = np.asarray(blind), np.asarray(output)
    if blind.dtype.kind == "f" and blind.shape == output.shape:
        return bool(np.allclose(blind, output, rtol=1e-9, atol=1e-12, equal_nan=True))
    return np.array_equal(blind.astype(str), output.astype(str))


def _names_after(model: Any, names: list[str], output: Any) -> list[str]:
    try:
        return [str(name) for name in model.get_feature_names_out(names)]
    except (AttributeError, ValueError, TypeError):
        made = (f"{type(model).__name__.lower()}{j}" for j in range(np.shape(output)[1]))
        return [str(name) for name in getattr(output, "columns", made)]


def _numbers(data: Data) -> np.ndarray:
    if len(data.X.shape) == 1:
        raise FoldwiseError("X has one dimension; give it a column, as in X.reshape(-1, 1).")
    if data.matrix is None:
        try:
            cells = np.asarray(data.X)
            data = data.with_X(np.where(pd.isna(cells), np.nan, cells).astype(np.float64))
        except (TypeError, ValueError):
            raise FoldwiseError(
                "Coefficients need a table of numbers; start the pipeline with steps that encode "
                "labels without looking at y."
            ) from None
    rows, columns = data.matrix.shape
    check_limit(rows * columns, MOST_EXPANDED, "rows × terms", "use fewer terms")
    matrix = data.matrix.toarray() if sparse.issparse(data.matrix) else data.matrix
    return np.asarray(matrix, np.float64)


def without_redundant(terms: Terms) -> Terms:
    """Leave out the terms that earlier ones determine."""
    data = terms.data
    kept = independent_columns(data.X, data.weights, terms.has_intercept)
    rows = data.n if data.weights is None else np.count_nonzero(data.weights)
    if kept.sum() + terms.has_intercept >= rows:
        raise FoldwiseError(
            f"{len(kept):,} terms fit {rows:,} rows exactly, which leaves nothing to measure the "
            "noise by; use fewer terms, or a penalty with the credible or bootstrap method."
        )
    if not kept.any():
        raise FoldwiseError("No term varies between the rows; give predictors that do.")
    if kept.all():
        return terms
    dropped = listing(
        repr(name) for name, stays in zip(terms.names, kept, strict=True) if not stays
    )
    note(
        f"The model is fitted without {dropped}, which the earlier terms determine. Where that is "
        "a level of a category, the other levels are measured against it."
    )
    return terms._replace(kept=kept, data=data.with_X(data.X[:, kept]))
