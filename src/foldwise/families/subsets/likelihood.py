"""Stepwise logistic and Cox models over the number of predictors, from one search."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from foldwise.common.errors import FoldwiseError, is_count
from foldwise.common.notes import note
from foldwise.data import Data, Predictions
from foldwise.engine.path import Fit
from foldwise.engine.paths.leading import MappedFit, remembering
from foldwise.engine.paths.shortcut import Shortcut
from foldwise.engine.sample import Sample
from foldwise.engine.steps import Step
from foldwise.families.logistic.fit import LogisticFit
from foldwise.linalg.risks import risk_by
from foldwise.models.stepwise import RUNS_OFF, Selected

_PARAMETERS = ("size", "direction", "categorical", "terms")


class StepwiseLikelihood(Shortcut):
    name = "stepwise"
    covers = "the `forward` and `backward` models of classes and of a time to an event, over `size`"
    method = (
        "One search of each training set selects the predictors for every size, and the models "
        "that a step tries share one Hessian."
    )
    pattern = "StepwiseLogistic|StepwiseCox"
    axes, outcomes = ("size",), ("classes", "survival")
    understood = {"StepwiseLogistic": _PARAMETERS, "StepwiseCox": _PARAMETERS}  # noqa: RUF012
    batch, is_threaded, solves_left_out = 1, False, False  # splits share nothing

    @classmethod
    def takes(cls, steps: Sequence[Step]) -> bool:
        return is_count(steps[-1].get("size"), 0)

    def obstacle(self, data: Data) -> str | None:
        is_dense = data.matrix is not None and not sparse.issparse(data.matrix)
        return None if is_dense else "X is not a dense numeric table"

    def solve_each(self, trains: Sequence[Sample]) -> Iterable[Fit | None]:
        return map(self.solve, trains)

    def solve(self, train: Sample) -> Fit | None:
        model, y, is_cox = self.steps[-1].build(None), train.y, self.step_of("StepwiseCox")
        if not is_cox:
            model.classes_, y = np.unique_inverse(y)
            if len(model.classes_) < 2:
                return None
        try:
            found = model.search(train.dense(), y, train.fit_weights, self.values_of("size"))
        except (FoldwiseError, ValueError):
            return None  # refitting says which sizes fail, and why
        if found.runs_off:
            note(RUNS_OFF)
        if is_cox:
            fit: Fit = _HazardsFit(self.candidates, found)
        else:
            levels, origin = np.array(found.levels), np.zeros(found.slopes.shape[2])
            fit = LogisticFit(self.candidates, model.classes_, found.slopes, levels, origin)
        return MappedFit(fit, remembering(model.encoded), tiled=False)


class _HazardsFit(Fit):
    def __init__(self, candidates: np.ndarray, found: Selected) -> None:
        self.candidates, self.found = candidates, found

    def predict(self, sample: Sample, wanted: Collection[str]) -> Predictions:
        outcome: Any = sample.data.outcome
        # Equal rows must get equal scores, which a matrix product doesn't promise.
        linear, predicted = np.vecdot(self.found.slopes[:, :, None], sample.dense()), Predictions()
        if "decision" in wanted:
            predicted["decision"] = outcome.from_scores(linear[:, 0])
        if outcome.horizon is not None and set(wanted) - {"decision"}:
            pairs = zip(self.found.levels, linear, strict=True)
            risks = [risk_by(outcome.horizon, causes, [*each]) for causes, each in pairs]
            predicted |= outcome.from_risks(np.array(risks))
        return predicted
