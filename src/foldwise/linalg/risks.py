"""From cumulative hazards to the risk by a horizon. Predicting needs no compiled solver."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import exprel

MOST_STEPS = 256  # of time, in which the hazards of competing events are combined
SUREST = 1 - 1e-15  # a finite hazard never makes the event certain, though rounding would


class Baseline(NamedTuple):
    """A cause's cumulative hazard at rising `times`, where the linear predictor is `level`."""

    times: np.ndarray
    hazard: np.ndarray
    level: float

    def at(self, times: np.ndarray | float) -> np.ndarray:
        """Read the step function."""
        return np.r_[0, self.hazard][np.searchsorted(self.times, times, side="right")]


def hazard_steps(horizon: float, causes: Sequence[Baseline]) -> np.ndarray:
    """Return (steps, causes): what each cause's hazard gains in each step to the horizon."""
    ends = np.array([horizon])
    if len(causes) > 1:
        times = np.union1d(*(cause.times[cause.times <= horizon] for cause in causes))
        counts = np.unique(np.ceil(np.linspace(0, len(times), MOST_STEPS + 1)).astype(int))
        ends = times[counts[1:] - 1]
    return np.column_stack([np.diff(cause.at(ends), prepend=0) for cause in causes])


def risk_over(steps: np.ndarray, log_multiples: np.ndarray) -> np.ndarray:
    """Return the chance of the first cause, for rows with (n, causes) multiples of the `steps`."""
    relative = np.exp(np.minimum(log_multiples, 300))
    if steps.shape == (1, 1):
        return -np.expm1(-steps[0, 0] * relative[:, 0])
    risk, alive = np.zeros(len(relative)), np.ones(len(relative))
    for step in steps:
        total = relative @ step
        risk += alive * step[0] * relative[:, 0] * exprel(-total)
        alive *= np.exp(-total)
    return risk


def risk_by(horizon: float, causes: Sequence[Baseline], linear: Sequence[np.ndarray]) -> np.ndarray:
    """Return the chance of the first cause by the horizon, given each cause's linear predictors."""
    log_multiples = np.column_stack(linear) - [cause.level for cause in causes]
    return np.minimum(risk_over(hazard_steps(horizon, causes), log_multiples), SUREST)
