"""Logistic regression, for all the folds and all the values of C together."""

from collections.abc import Hashable, Iterable, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse

from foldwise.data import Data
from foldwise.engine.path import Fit, Want
from foldwise.engine.paths.logistic_fit import predictions_from
from foldwise.engine.paths.logistic_problem import Problem, Settings
from foldwise.engine.paths.logistic_stopping import reached
from foldwise.engine.paths.scaling import SCALER_PARAMETERS
from foldwise.engine.paths.shortcut import LeftOutFit, Shortcut
from foldwise.engine.sample import Sample
from foldwise.engine.steps import Candidate, Step
from foldwise.errors import is_number
from foldwise.metrics import Predictions

SOLVERS = ("lbfgs", "liblinear", "newton-cg", "newton-cholesky", "sag", "saga")
MOST_WEIGHTS = 2**24  # training sets times rows, held at a time


class Logistic(Shortcut):
    name = "logistic"
    covers = "`LogisticRegression` with any penalty, alone or behind `StandardScaler`"
    method = (
        "Folds share one matrix product, and neighbouring penalties share warm starts and "
        "Hessians. A fit that max_iter would stop early, or that has no optimum, is refitted."
    )
    pattern = "(StandardScaler )?LogisticRegression"
    axes = ("C",)
    understood = {  # noqa: RUF012
        "StandardScaler": SCALER_PARAMETERS,
        "LogisticRegression": (
            *("C", "l1_ratio", "class_weight", "fit_intercept", "intercept_scaling"),
            *("solver", "tol", "max_iter", "random_state", "warm_start"),
        ),
    }

    def __init__(self, members: Sequence[Candidate]) -> None:
        super().__init__(members)
        self.settings = Settings.of(self.steps)
        # The distinct values of 1 / C from the largest down, and which of them each candidate has.
        negated, firsts, self.ranks = np.unique(
            -1 / self.values_of("C").astype(np.float64), return_index=True, return_inverse=True
        )
        self.strengths, self.distinct = np.abs(negated), [members[first] for first in firsts]

    @classmethod
    def objection(cls, steps: Sequence[Step]) -> str | None:
        settings = Settings.of(steps)
        solver, share = settings.solver, settings.l1_ratio
        is_valid = {
            "solver": solver in SOLVERS,
            "l1_ratio": is_number(share)
            and (
                share == 0
                or (share == 1 and solver == "liblinear")
                or (0 < share <= 1 and solver == "saga")
            ),
            "class_weight": _is_class_weight(settings.class_weight),
            "fit_intercept": isinstance(settings.has_intercept, bool | np.bool_),
            "intercept_scaling": _is_positive(settings.intercept_scaling),
            "tol": is_number(settings.tol) and 0 <= settings.tol < 1,
            "max_iter": isinstance(settings.max_iter, Integral) and settings.max_iter > 0,
        }
        for name in (name for name, holds in is_valid.items() if not holds):
            return f"LogisticRegression has {name}={steps[-1].get(name)!r} with solver={solver!r}"
        return super().objection(steps)

    @classmethod
    def takes(cls, steps: Sequence[Step]) -> bool:
        model = steps[-1]
        may_be_unpenalised = model.get("solver") != "liblinear" and model.get("l1_ratio") == 0
        C = model.get("C")
        return _is_positive(C) or (may_be_unpenalised and isinstance(C, float) and np.inf == C)

    def obstacle(self, data: Data) -> str | None:
        if self.settings.solver == "liblinear" and data.n_classes > 2:
            return "liblinear takes only two classes"
        if not (sparse.issparse(data.matrix) and data.is_finite):
            return super().obstacle(data)
        return "sparse X can't be centred" if self.settings.centres else None

    def solve(self, train: Sample) -> Fit | None:
        return next(iter(self.solve_each([train])))

    def solve_each(self, trains: Sequence[Sample]) -> Iterable[Fit | None]:
        at_once = max(2, MOST_WEIGHTS // trains[0].data.n)
        for first in range(0, len(trains), at_once):
            some = trains[first : first + at_once]
            yield from self._solve_together(some[0], np.array([_counts(each) for each in some]))

    def _solve_together(self, first: Sample, counts: np.ndarray) -> list[Fit | None]:
        fits: list[Fit | None] = [None] * len(counts)
        groups: dict[Hashable, list[int]] = {}
        seen = [_classes_seen(first.data, each) for each in counts]
        for index, classes in enumerate(seen):
            if len(classes) > 1:
                groups.setdefault(classes if self.settings.shares_design else index, []).append(
                    index
                )

        @np.errstate(all="ignore")  # whatever overflows is NaN, and so refitted
        def solve(indices: list[int]) -> None:
            rows = np.flatnonzero(counts[indices].any(axis=0))
            theirs = counts[indices].take(rows, axis=1).astype(np.float64)
            problem = Problem(self.settings, first.select(rows), theirs, np.array(seen[indices[0]]))
            solved = problem.solve(self.strengths)
            trusted = reached(problem, self.distinct, self.strengths, solved)[:, self.ranks]
            for index, optima, keep in zip(indices, solved.coefficients, trusted, strict=True):
                if keep.any():
                    fits[index] = problem.fit(self.candidates[keep], optima[self.ranks[keep]])

        for indices in groups.values():
            solve(indices)
        return fits

    @np.errstate(all="ignore")
    def solve_left_out(self, sample: Sample) -> Fit | None:
        n, data = len(sample), sample.data
        classes = np.array(_classes_seen(data, _counts(sample)))
        if len(classes) < 2 or not self.settings.shares_design:
            return None
        problem = Problem(self.settings, sample, np.ones((1, n)), classes)
        whole = problem.solve(self.strengths)
        if not reached(problem, self.distinct, self.strengths, whole, stands_for=n).all():
            return None
        loss = problem.loss
        scores = np.full(
            (len(self.strengths), 1 if len(classes) == 2 else len(classes), data.n), np.nan
        )
        # A row that its class can't do without is left to `solve`.
        counted = problem.weights[0] > 0
        others = np.bincount(loss.y, counted)[loss.y] - counted
        rows = np.flatnonzero(others > 0)
        at_once = max(
            1, min(64, MOST_WEIGHTS // max(n, loss.size * len(self.strengths), loss.size**2 * 2))
        )
        for first in range(0, len(rows), at_once):
            some = rows[first : first + at_once]
            problem.weigh(1.0 * (some[:, None] != np.arange(n)))
            optima = problem.solve(self.strengths, whole.coefficients[0]).coefficients
            held_out = loss.design[some].toarray() if loss.is_sparse else loss.design[some]
            scores[:, :, sample.rows[some]] = np.einsum(
                "sckq,sq->cks", problem.class_coefficients(optima), held_out
            )

        def formula(tile: Sample) -> Predictions:
            theirs = scores[:, :, tile.rows][self.ranks]
            is_missing = np.isnan(theirs).any(axis=(0, 1))
            predicted = predictions_from(theirs, classes, data.n_classes, Want.BOTH)
            predicted.of_class(0)[:, is_missing] = np.nan
            return predicted

        return LeftOutFit(self, sample, formula)


def _is_positive(value: Any) -> bool:
    return is_number(value) and 0 < value < np.inf


def _is_class_weight(value: Any) -> bool:
    if isinstance(value, dict):
        return all(map(_is_positive, value.values()))
    return value is None or (isinstance(value, str) and value == "balanced")


def _counts(train: Sample) -> np.ndarray:
    """Count how often each row of the data is trained on."""
    if train.counts is None:
        return np.bincount(train.rows, minlength=train.data.n)
    return train.counts[train.blocks.labels]


def _classes_seen(data: Data, counts: np.ndarray) -> tuple[int, ...]:
    """List a training set's classes, or none if one is there without any weight."""
    seen = np.bincount(data.y, counts) > 0
    if (
        data.fit_weights is not None
        and not np.bincount(data.y, counts * data.fit_weights)[seen].all()
    ):
        return ()
    return tuple(seen.nonzero()[0].tolist())
