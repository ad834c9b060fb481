"""Cox's model, in which a fold or a bootstrap draw is a weighting of rows that are sorted once."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from foldwise.common.notes import note
from foldwise.data import Data, Predictions
from foldwise.engine.path import Fit
from foldwise.engine.paths.shortcut import Shortcut
from foldwise.engine.sample import Blocks, Sample
from foldwise.engine.steps import Step
from foldwise.engine.summaries import summary
from foldwise.families.linear.scaling import SCALER_PARAMETERS, Coordinates
from foldwise.linalg.moments import Marginals
from foldwise.linalg.risks import Baseline, risk_by
from foldwise.models.cox import is_penalty, running_off
from foldwise.outcomes.survival.target import COMPETING, EVENT

if TYPE_CHECKING:
    from foldwise.linalg.glm.hazards import Hazards


class ProportionalHazards(Shortcut):
    name = "Cox"
    covers = "`Cox` with any penalty, alone or behind `StandardScaler`"
    method = (
        "The rows are sorted once, each fold or draw is a weighting of them, and neighbouring "
        "penalties share warm starts and Hessians."
    )
    pattern = "(StandardScaler )?Cox"
    axes, outcomes, solves_left_out = ("alpha",), ("survival",), False
    understood = {"StandardScaler": SCALER_PARAMETERS, "Cox": ("alpha", "l1_ratio")}  # noqa: RUF012

    @classmethod
    def takes(cls, steps: Sequence[Step]) -> bool:
        return is_penalty(steps[-1].get("alpha"), steps[-1].get("l1_ratio"))

    def solve_each(self, trains: Sequence[Sample]) -> Iterable[Fit | None]:
        sets = _Sets(self, trains)
        # The estimator itself names a coefficient that runs off.
        problem, is_plain = sets.problem(EVENT), not self.values_of("alpha").any()
        if is_plain and problem.lacks_events(problem.weights(sets.copies)).all():
            return [None] * len(trains)
        slopes, runs_off = sets.event
        is_sure = np.isfinite(slopes.sum(axis=2)) & ~runs_off.any(axis=2)
        return [_CoxFit(sets, k, kept) if kept.any() else None for k, kept in enumerate(is_sure)]


class _Sets:
    """Some training sets of one round. The competing cause is fitted only for a risk."""

    def __init__(self, path: Shortcut, trains: Sequence[Sample]) -> None:
        self.path, self.data = path, trains[0].data
        self.copies = np.array([np.bincount(each.rows, minlength=self.data.n) for each in trains])
        self.centres = np.zeros((len(trains), self.data.matrix.shape[1]))
        self.units = np.ones(self.centres.shape)
        if scaler := path.step_of("StandardScaler"):
            self.centres[:], self.units[:] = zip(
                *(_scaling(t, scaler) for t in trains), strict=True
            )

    def problem(self, cause: int) -> "Hazards":
        return self.data.once((ProportionalHazards, cause), lambda data: _hazards(data, cause))

    def _solved(self, cause: int) -> tuple[np.ndarray, np.ndarray]:
        falling, ranks = np.unique_inverse(-self.path.values_of("alpha").astype(float))
        problem, l1_ratio = self.problem(cause), float(self.path.steps[-1].get("l1_ratio"))
        found = problem.slopes(problem.weights(self.copies), -falling, l1_ratio, self.units)
        return found[0][:, ranks], found[1][:, ranks]

    @cached_property
    def event(self) -> tuple[np.ndarray, np.ndarray]:
        return self._solved(EVENT)

    @cached_property
    def competing(self) -> tuple[np.ndarray, np.ndarray]:
        return self._solved(COMPETING)


def _hazards(data: Data, cause: int) -> "Hazards":
    from foldwise.linalg.glm.hazards import Hazards

    return Hazards(data.matrix, data.y["time"], data.y["cause"] == cause, data.fit_weights)


def _scaling(train: Sample, scaler: Step) -> tuple[np.ndarray, np.ndarray]:
    """Return the scaler's centre and scale, from the summaries that a round's splits share."""
    blocks = train.blocks

    def of_predictors() -> Blocks:  # summaries need a numeric y
        data = replace(blocks.data, y=np.zeros(blocks.data.n), weights=None)
        return Blocks(data, blocks.labels, blocks.count)

    plain = train.over(blocks.shared(_scaling, of_predictors))
    found = Coordinates.of(plain, summary(plain, Marginals, False), scaler, intercept=False)
    return found.centre, found.scale


class _CoxFit(Fit):
    def __init__(self, sets: _Sets, index: int, kept: np.ndarray) -> None:
        self.sets, self.index, self.kept = sets, index, kept
        self.candidates, self.slopes = sets.path.candidates[kept], sets.event[0][index, kept]

    @cached_property
    def _causes(self) -> list[tuple[np.ndarray, list[Baseline]]]:
        sets, slopes, found = self.sets, {EVENT: self.slopes}, []
        if sets.data.y["cause"].max() == COMPETING:
            slopes[COMPETING] = sets.competing[0][self.index, self.kept]
            if sets.competing[1][self.index, self.kept].any():
                note(running_off(["a predictor of the competing event"]))
        for cause, each in slopes.items():
            problem = sets.problem(cause)
            weights = problem.weights(sets.copies[self.index][None])[0]
            found.append((each, [problem.baseline(one, weights) for one in each]))
        return found

    def predict(self, sample: Sample, wanted: Collection[str]) -> Predictions:
        outcome: Any = sample.data.outcome
        rows, predicted = sample.dense(), Predictions()
        if "decision" in wanted:
            # Equal rows must get equal scores, which a matrix product doesn't promise.
            scores = np.vecdot(self.slopes[:, None], rows - self.sets.centres[self.index])
            predicted["decision"] = outcome.from_scores(scores)
        if outcome.horizon is not None and set(wanted) - {"decision"}:
            linear = zip(*(np.vecdot(each[:, None], rows) for each, _ in self._causes), strict=True)
            causes = zip(*(baselines for _, baselines in self._causes), strict=True)
            risks = [risk_by(outcome.horizon, *each) for each in zip(causes, linear, strict=True)]
            predicted |= outcome.from_risks(np.array(risks))
        return predicted
