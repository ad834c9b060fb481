"""Logistic regression, for all the folds and all the values of C together."""

from collections.abc import Iterable, Iterator, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse

from foldwise.common.errors import is_number
from foldwise.common.threads import spread
from foldwise.data import Data
from foldwise.engine.path import Fit
from foldwise.engine.paths.shortcut import LeftOutFit, Shortcut
from foldwise.engine.sample import Sample
from foldwise.engine.steps import Candidate, Step
from foldwise.families.linear.scaling import SCALER_PARAMETERS
from foldwise.families.logistic.doubts import doubts_of
from foldwise.families.logistic.left_out import left_out_formula
from foldwise.families.logistic.penalty import strength_of
from foldwise.families.logistic.problem import MOST_CELLS, LogisticProblem, Settings
from foldwise.linalg.glm.ridge_path import Solutions

SOLVERS = ("lbfgs", "liblinear", "newton-cg", "newton-cholesky", "sag", "saga")
FOR_ANY_PENALTY = ("saga", "newton-cd", "newton-cd-gram")
SINCE_ALPHA = ("auto", "newton-cd", "newton-cd-gram")  # came with scikit-learn 1.10


class Logistic(Shortcut):
    name = "logistic"
    covers = "`LogisticRegression` with any penalty, alone or behind `StandardScaler`"
    method = (
        "Folds share one matrix product, and neighbouring penalties share warm starts and "
        "Hessians. A fit that has no optimum is refitted."
    )
    pattern = "(StandardScaler )?LogisticRegression"
    axes = ("C", "alpha")
    understood = {  # noqa: RUF012
        "StandardScaler": SCALER_PARAMETERS,
        "LogisticRegression": (
            *("C", "alpha", "l1_ratio", "class_weight", "fit_intercept", "intercept_scaling"),
            *("solver", "tol", "max_iter", "random_state", "warm_start"),
        ),
    }

    def __init__(self, members: Sequence[Candidate]) -> None:
        super().__init__(members)
        self.settings = Settings.of(self.steps)
        # The distinct values of 1 / C from the largest down, and which of them each candidate has.
        strengths = [-strength_of(each.steps[-1]) for each in members]
        negated, self.ranks = np.unique_inverse(strengths)
        self.strengths = np.abs(negated)

    @classmethod
    def objection(cls, steps: Sequence[Step]) -> str | None:
        settings = Settings.of(steps)
        solver, share = settings.solver, settings.l1_ratio
        is_valid = {
            "solver": solver in SOLVERS + FOR_ANY_PENALTY,
            "l1_ratio": is_number(share)
            and (
                share == 0
                or (share == 1 and solver == "liblinear")
                or (0 < share <= 1 and solver in FOR_ANY_PENALTY)
            ),
            "class_weight": _is_class_weight(settings.class_weight),
            "fit_intercept": isinstance(settings.has_intercept, bool | np.bool_),
            "intercept_scaling": _is_positive(settings.intercept_scaling),
            "tol": is_number(settings.tol) and 0 <= settings.tol < 1,
            "max_iter": isinstance(settings.max_iter, Integral) and settings.max_iter > 0,
        }
        if steps[-1].get("solver") in SINCE_ALPHA and not hasattr(steps[-1].estimator, "alpha"):
            is_valid["solver"] = False
        for name in (name for name, holds in is_valid.items() if not holds):
            return f"LogisticRegression has {name}={steps[-1].get(name)!r} with solver={solver!r}"
        return super().objection(steps)

    @classmethod
    def takes(cls, steps: Sequence[Step]) -> bool:
        model = steps[-1]
        may_be_unpenalised = model.get("solver") != "liblinear" and model.get("l1_ratio") == 0
        strength = strength_of(model)
        return _is_positive(strength) or (may_be_unpenalised and strength == 0)

    def obstacle(self, data: Data) -> str | None:
        if self.settings.solver == "liblinear" and data.n_classes > 2:
            return "liblinear takes only two classes"
        if not (sparse.issparse(data.matrix) and data.is_finite):
            return super().obstacle(data)
        return "sparse X can't be centred" if self.settings.centres else None

    def chains(self, data: Data) -> Sequence[Sequence[Candidate]]:
        return [[self.members[index] for index in np.argsort(self.ranks)]]

    def solve(self, train: Sample) -> Fit | None:
        return next(iter(self.solve_each([train])))

    def solve_each(self, trains: Sequence[Sample]) -> Iterable[Fit | None]:
        data = trains[0].data
        cells = data.n if self.settings.shares_design else data.matrix.size + data.n
        at_once = max(2, MOST_CELLS // cells)
        for first in range(0, len(trains), at_once):
            yield from self._solve_together(trains[first : first + at_once])

    # Whatever overflows becomes NaN, and so is refitted.
    @np.errstate(all="ignore")
    def _solve_together(self, trains: Sequence[Sample]) -> list[Fit | None]:
        data, counts = trains[0].data, np.array([_counts(train) for train in trains])
        seen = [_classes_seen(data, each) for each in counts]
        alike: dict[tuple[int, ...] | int, list[int]] = {}
        for index, classes in enumerate(seen):
            if len(classes) > 1:
                alike.setdefault(classes if self.settings.shares_design else index, []).append(
                    index
                )

        def solve(group: list[int]) -> tuple[LogisticProblem, Solutions]:
            rows = np.flatnonzero(counts[group].any(axis=0))
            theirs = counts[group].take(rows, axis=1).astype(np.float64)
            problem = LogisticProblem(
                self.settings, trains[group[0]].select(rows), theirs, np.array(seen[group[0]])
            )
            return problem, problem.solve(self.strengths)

        groups, fits = list(alike.values()), list[Fit | None]([None] * len(trains))
        work = (
            0
            if self.settings.shares_design
            else 10 * len(groups) * (len(self.strengths) + 2) * data.matrix.size
        )
        for group, (problem, solved) in zip(groups, spread(solve, groups, work), strict=True):
            for index, fit in zip(group, self._fits(problem, solved), strict=True):
                fits[index] = fit
        return fits

    def _fits(self, problem: LogisticProblem, solved: Solutions) -> Iterator[Fit | None]:
        """Yield each set's fit of the candidates that have a clear optimum."""
        found = np.isfinite(solved.coefficients.sum(axis=2)) & ~problem.is_offset[:, None]
        doubts = doubts_of(problem, self.strengths, solved)[:, self.ranks]
        for optima, kept, hardness in zip(
            solved.coefficients, found[:, self.ranks], doubts, strict=True
        ):
            fit = (
                problem.fit(self.candidates[kept], optima[self.ranks[kept]]) if kept.any() else None
            )
            if fit is not None and (hard := kept & (hardness > 1)).any():
                fit.doubts = dict(zip(self.candidates[hard].tolist(), hardness[hard], strict=True))
            yield fit

    @np.errstate(all="ignore")
    def solve_left_out(self, sample: Sample) -> Fit | None:
        classes = np.array(_classes_seen(sample.data, _counts(sample)))
        if len(classes) < 2 or not self.settings.shares_design:
            return None
        problem = LogisticProblem(self.settings, sample, np.ones((1, len(sample))), classes)
        whole = problem.solve(self.strengths)
        if not self.is_reached(next(self._fits(problem, whole)), sample):
            return None
        formula = left_out_formula(problem, self.strengths, whole.coefficients[0], self.ranks)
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
