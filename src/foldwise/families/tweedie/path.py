"""Poisson, gamma and Tweedie regression, for all the folds and all the penalties together."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.preprocessing import StandardScaler

from foldwise.common.errors import is_number
from foldwise.data import Data, Predictions
from foldwise.engine.path import Fit
from foldwise.engine.sample import Blocks, Sample
from foldwise.engine.steps import Candidate, Step
from foldwise.families.linear.path import WeightedShortcut, stops_validly
from foldwise.families.linear.problem import Settings, WeightedProblem
from foldwise.families.linear.scaling import SCALER_PARAMETERS
from foldwise.families.tweedie.power import power_of
from foldwise.families.tweedie.problem import RatesProblem, TweedieProblem

SOLVERS = ("lbfgs", "newton-cholesky")
_PARAMETERS = ("alpha", "fit_intercept", "solver", "tol", "max_iter", "warm_start")


class LogLinear(WeightedShortcut):
    name = "Tweedie"
    covers = (
        "`PoissonRegressor`, `GammaRegressor`, and `TweedieRegressor` with a log link and a "
        "`power` from 1 to 2, alone or behind `StandardScaler`"
    )
    method = (
        "Folds share one matrix product, and neighbouring penalties share warm starts and "
        "Hessians. A fit that has no optimum is refitted."
    )
    pattern = "(StandardScaler )?(Poisson|Gamma|Tweedie)Regressor"
    axes, outcomes, solves_left_out = ("alpha",), ("numbers",), False
    understood = {  # noqa: RUF012
        "StandardScaler": SCALER_PARAMETERS,
        "PoissonRegressor": _PARAMETERS,
        "GammaRegressor": _PARAMETERS,
        "TweedieRegressor": (*_PARAMETERS, "power", "link"),
    }

    def __init__(self, members: Sequence[Candidate]) -> None:
        settings, self.power = self._read(members[0].steps)
        super().__init__(members, settings, [each.steps[-1].get("alpha") for each in members])

    @staticmethod
    def _read(steps: Sequence[Step]) -> tuple[Settings, Any]:
        model = steps[-1]
        # From scikit-learn 1.10 the default is "auto", which is lbfgs without an L1 penalty.
        solver = "lbfgs" if model.is_default("solver") else model.get("solver")
        own = map(model.get, ("fit_intercept", "tol", "max_iter"))
        return Settings(steps[0] if len(steps) > 1 else None, solver, *own), power_of(model)

    @classmethod
    def objection(cls, steps: Sequence[Step]) -> str | None:
        (settings, power), model = cls._read(steps), steps[-1]
        if power is None or not 1 <= power <= 2:
            return f"{model.kind}'s shortcut needs a log link and a power from 1 to 2"
        is_valid = {"solver": settings.solver in SOLVERS, **stops_validly(settings)}
        is_valid["tol"] = is_valid["tol"] and settings.tol > 0
        for name in (name for name, holds in is_valid.items() if not holds):
            return f"{model.kind} has {name}={model.get(name)!r}"
        return super().objection(steps)

    @classmethod
    def takes(cls, steps: Sequence[Step]) -> bool:
        return is_number(alpha := steps[-1].get("alpha")) and 0 <= alpha < np.inf

    def seen_by(self, data: Data, counts: np.ndarray) -> bool:
        """Say whether the estimator takes these targets, and their mean has a logarithm."""
        is_outside = data.y <= 0 if self.power == 2 else data.y < 0
        weights = counts if data.fit_weights is None else counts * data.fit_weights
        return bool(not counts[is_outside].any() and weights @ data.y > 0)

    def problem(self, sample: Sample, counts: np.ndarray, seen: Any) -> WeightedProblem:
        return TweedieProblem(self.settings, sample, counts, self.power)


class Rates(LogLinear):
    name, covers = "Poisson rates", "the command's `poisson` with `--exposure`"
    method = "Rates, weighted by their exposures, share the Tweedie shortcut."
    pattern = "PoissonRates"
    understood = {"PoissonRates": ("alpha", "tol", "max_iter")}  # noqa: RUF012

    @staticmethod
    def _read(steps: Sequence[Step]) -> tuple[Settings, Any]:
        scaler, (model,) = Step("", StandardScaler(), {}), steps
        return Settings(scaler, "lbfgs", True, model.get("tol"), model.get("max_iter")), 1

    def problem(self, sample: Sample, counts: np.ndarray, seen: Any) -> WeightedProblem:
        return RatesProblem(self.settings, sample, counts, self.power)

    def solve_each(self, trains: Sequence[Sample]) -> Iterable[Fit | None]:
        fits = super().solve_each([_as_rates(each) for each in trains])
        return (None if fit is None else _CountsFit(fit) for fit in fits)


def _as_rates(sample: Sample) -> Sample:
    blocks, data = sample.blocks, sample.data

    def of_rates() -> Blocks:
        exposure, X = data.matrix[:, 0], data.matrix[:, 1:]
        weights = exposure if data.fit_weights is None else exposure * data.fit_weights
        rates = replace(data, X=X, y=data.y / exposure, weights=weights, weight_fit=True)
        return Blocks(rates, blocks.labels, blocks.count)

    return sample.over(blocks.shared(Rates, of_rates))


class _CountsFit(Fit):
    def __init__(self, rates: Fit) -> None:
        self.rates, self.candidates, self.doubts = rates, rates.candidates, rates.doubts

    def predict(self, sample: Sample, wanted: Collection[str]) -> Predictions:
        rates = self.rates.predict(_as_rates(sample), wanted)["value"]
        return Predictions(value=rates * sample.data.matrix[sample.rows, 0])
