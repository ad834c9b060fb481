"""Regression with a log link on several training sets, as weightings of one design matrix."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.data import Predictions
from foldwise.engine.path import Fit
from foldwise.engine.sample import Sample
from foldwise.families.linear.fit import scores_about
from foldwise.families.linear.problem import Settings, WeightedProblem
from foldwise.linalg.glm.loss import Loss
from foldwise.linalg.glm.ridge_path import Solutions, ridge_path
from foldwise.linalg.glm.tweedie import Tweedie

ROWS_FOR_NOISE = 2000


class TweedieProblem(WeightedProblem):
    """A penalty's strength is `alpha`, which is beside the mean loss.

    The loss is of y over its `mean`, where an intercept allows that, so that zero is a good start.
    """

    def __init__(
        self, settings: Settings, sample: Sample, counts: np.ndarray, power: float
    ) -> None:
        self.power, y = power, sample.y
        typical = float(np.average(y, weights=sample.fit_weights))
        self.mean = typical if settings.has_intercept else 1.0
        self.unit = self.mean ** (2 - power)  # of the estimator's loss, in this one
        self.curvature, self.steepest = (np.r_[typical, y.max()] / self.mean) ** (2 - power)
        super().__init__(settings, sample, counts)

    def _loss(self, design: Any) -> Loss:
        return Tweedie(design, self.sample.y / self.mean, self.power)

    @property
    def tol(self) -> float:
        return self.settings.tol / self.unit

    def ridges(self, strengths: np.ndarray) -> np.ndarray:
        return np.tile(strengths / self.unit, (len(self.masses), 1))

    def noise(self, solved: Solutions) -> float:
        """Pearson's dispersion of the first set's closest fit."""
        found = solved.coefficients[0][np.isfinite(solved.coefficients[0].sum(axis=1))]
        rows = np.flatnonzero(self.weights[0])
        rows = rows[:: len(rows) // ROWS_FOR_NOISE + 1]
        means = np.exp(found[-1:] @ self.loss.design[rows].T)
        squares = (self.loss.y[rows] - means) ** 2 / means**self.power
        return min(np.average(squares, 1, self.weights[0, rows]).sum(), 1.0)

    def solve(self, strengths: np.ndarray) -> Solutions:
        units = self.units * np.sqrt(self.ridges(np.ones(1)) * self.masses)
        return ridge_path(self.loss, self.weights, units, strengths, self.accuracy)

    def fit(self, candidates: np.ndarray, coefficients: np.ndarray) -> Fit:
        slopes, intercepts = np.hsplit(coefficients, [self.columns])
        levels = intercepts.sum(axis=1) + np.log(self.mean)
        return LogLinearFit(candidates, slopes, levels, self.centre)


class RatesProblem(TweedieProblem):
    """`alpha` is for each event, and the solver sees rates whose mean is one."""

    @property
    def tol(self) -> float:
        return self.settings.tol

    def ridges(self, strengths: np.ndarray) -> np.ndarray:
        return strengths * (self.weights @ self.loss.y)[:, None] / self.masses


@dataclass(eq=False)
class LogLinearFit(Fit):
    """Predicts `exp(levels + (X - centre) @ slopes.T)`, with slopes (c, p) in the units of X."""

    candidates: np.ndarray
    slopes: np.ndarray
    levels: np.ndarray
    centre: np.ndarray

    def predict(self, sample: Sample, wanted: Collection[str]) -> Predictions:
        scores = scores_about(self.centre, self.slopes, sample)
        scores += self.levels[:, None]
        return Predictions(value=np.exp(scores, out=scores))
