"""Logistic regression, for all the folds and all the values of C together."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from foldwise.common.errors import is_number
from foldwise.data import Data
from foldwise.engine.path import Fit
from foldwise.engine.paths.shortcut import LeftOutFit
from foldwise.engine.sample import Sample
from foldwise.engine.steps import Candidate, Step
from foldwise.families.linear.path import WeightedShortcut, counts_of, stops_validly
from foldwise.families.linear.scaling import SCALER_PARAMETERS
from foldwise.families.logistic.left_out import left_out_formula
from foldwise.families.logistic.penalty import strength_of
from foldwise.families.logistic.problem import LogisticProblem, settings_of

SOLVERS = ("lbfgs", "liblinear", "newton-cg", "newton-cholesky", "sag", "saga")
FOR_ANY_PENALTY = ("saga", "newton-cd", "newton-cd-gram")
SINCE_ALPHA = ("auto", "newton-cd", "newton-cd-gram")  # came with scikit-learn 1.10


class Logistic(WeightedShortcut):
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
        strengths = [strength_of(each.steps[-1]) for each in members]
        super().__init__(members, settings_of(members[0].steps), strengths)

    @classmethod
    def objection(cls, steps: Sequence[Step]) -> str | None:
        settings = settings_of(steps)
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
            **stops_validly(settings),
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
        return super().obstacle(data)

    def seen_by(self, data: Data, counts: np.ndarray) -> tuple[int, ...]:
        classes = _classes_seen(data, counts)
        return classes if len(classes) > 1 else ()

    def problem(self, sample: Sample, counts: np.ndarray, seen: Any) -> LogisticProblem:
        return LogisticProblem(self.settings, sample, counts, np.array(seen))

    @np.errstate(all="ignore")
    def solve_left_out(self, sample: Sample) -> Fit | None:
        classes = np.array(_classes_seen(sample.data, counts_of(sample)))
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


def _classes_seen(data: Data, counts: np.ndarray) -> tuple[int, ...]:
    """List a training set's classes, or none if one is there without any weight."""
    seen = np.bincount(data.y, counts) > 0
    if (
        data.fit_weights is not None
        and not np.bincount(data.y, counts * data.fit_weights)[seen].all()
    ):
        return ()
    return tuple(seen.nonzero()[0].tolist())
