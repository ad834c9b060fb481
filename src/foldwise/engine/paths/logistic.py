"""Logistic regression, for all the folds and all the values of C together."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

from foldwise.data import Data
from foldwise.engine.path import Fit
from foldwise.engine.paths.logistic_problem import Problem, Settings
from foldwise.engine.paths.logistic_stopping import iterations_needed
from foldwise.engine.paths.scaling import SCALER_PARAMETERS
from foldwise.engine.paths.shortcut import Shortcut
from foldwise.engine.sample import Sample
from foldwise.engine.steps import Candidate, Step
from foldwise.errors import is_number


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
        negated, self.ranks = np.unique(-1 / self.values_of("C"), return_inverse=True)
        self.strengths = np.abs(negated).astype(np.float64)

    @classmethod
    def objection(cls, steps: Sequence[Step]) -> str | None:
        if steps[-1].get("l1_ratio") != 0 or steps[-1].get("solver") != "lbfgs":
            return "only lbfgs with an L2 penalty has a shortcut"
        return super().objection(steps)

    @classmethod
    def takes(cls, steps: Sequence[Step]) -> bool:
        C = steps[-1].get("C")
        return is_number(C) and C > 0

    def obstacle(self, data: Data) -> str | None:
        if not (sparse.issparse(data.matrix) and data.is_finite):
            return super().obstacle(data)
        return "sparse X can't be centred" if self.settings.centres else None

    def solve(self, train: Sample) -> Fit | None:
        return next(iter(self.solve_each([train])))

    def solve_each(self, trains: Sequence[Sample]) -> Iterable[Fit | None]:
        data, fits = trains[0].data, dict[int, Fit]()
        counts = np.array([_counts(train) for train in trains], np.float64)
        groups: dict[tuple, list[int]] = {}
        for index, each in enumerate(counts):
            classes = _classes_seen(data, each)
            if len(classes) > 1:
                groups.setdefault((classes, self.settings.shares_design or -index - 1), []).append(
                    index
                )
        for (classes, _), indices in groups.items():
            rows = np.flatnonzero(counts[indices].any(axis=0))
            with np.errstate(all="ignore"):
                problem = Problem(
                    self.settings,
                    trains[0].select(rows),
                    counts[indices][:, rows],
                    np.array(classes),
                )
                solved = problem.solve(self.strengths)
                needed = iterations_needed(problem, self.strengths, solved)
            trusted = (needed <= self.settings.max_iter) & np.isfinite(
                solved.coefficients.sum(axis=2)
            )
            for index, coefficients, keep in zip(
                indices, solved.coefficients, trusted[:, self.ranks], strict=True
            ):
                if keep.any():
                    fits[index] = problem.fit(self.candidates[keep], coefficients[self.ranks[keep]])
        return map(fits.get, range(len(trains)))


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
