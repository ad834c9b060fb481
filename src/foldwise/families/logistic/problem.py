"""Logistic regression on several training sets, as weightings of one design matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.utils.class_weight import compute_class_weight

from foldwise.engine.sample import Sample
from foldwise.engine.steps import Step
from foldwise.families.linear.problem import Settings, WeightedProblem
from foldwise.families.logistic.fit import LogisticFit
from foldwise.linalg.glm.logistic import Binomial, Multinomial, contrasts
from foldwise.linalg.glm.loss import Loss
from foldwise.linalg.glm.ridge_path import Solutions, ridge_path


def settings_of(steps: Sequence[Step]) -> Settings:
    """Read a model, and the scaler before it if there is one."""
    model = steps[-1]
    solver, share = model.get("solver"), model.get("l1_ratio")
    if solver == "auto":
        solver = "newton-cd" if share else "lbfgs"
    return Settings(
        steps[0] if len(steps) > 1 else None,
        solver,
        model.get("fit_intercept"),
        model.get("tol"),
        model.get("max_iter"),
        share,
        model.get("class_weight"),
        1.0 if model.is_default("intercept_scaling") else model.get("intercept_scaling"),
    )


class LogisticProblem(WeightedProblem):
    """Every training set sees all `classes`. A penalty's strength is 1 / C."""

    curvature, steepest = 0.25, 0.5

    def __init__(
        self, settings: Settings, sample: Sample, counts: np.ndarray, classes: np.ndarray
    ) -> None:
        self.classes = classes
        super().__init__(settings, sample, counts)

    def _loss(self, design: Any) -> Loss:
        count, y = len(self.classes), self.sample.y
        y = y if count == self.sample.data.n_classes else self.classes.searchsorted(y)
        if count == 2:
            return Binomial(design, y)
        return Multinomial(design, y, np.eye(count) if self.settings.l1_ratio else contrasts(count))

    def _weights(self, counts: np.ndarray) -> np.ndarray:
        weights, y, by_class = super()._weights(counts), self.loss.y, self.settings.class_weight
        if by_class == "balanced":
            masses = np.array([np.bincount(y, each, len(self.classes)) for each in weights])
            return weights * (masses.mean(axis=1, keepdims=True) / masses)[:, y]
        if by_class:
            labels = self.sample.data.outcome.decode(self.classes)
            return weights * compute_class_weight(by_class, classes=labels, y=labels)[y]
        return weights

    def ridges(self, strengths: np.ndarray) -> np.ndarray:
        return strengths / self.masses

    def solve(self, strengths: np.ndarray, start: np.ndarray | None = None) -> Solutions:
        """`start` (c, d) may give the fits to all the rows."""
        settings, loss, accuracy = self.settings, self.loss, self.accuracy
        if settings.l1_ratio:
            from foldwise.linalg.glm.lasso_path import lasso_path  # loads numba

            return lasso_path(
                loss, self.weights, self.units, strengths, settings.l1_ratio, accuracy
            )
        return ridge_path(loss, self.weights, self.units, strengths, accuracy, start)

    def fit(self, candidates: np.ndarray, coefficients: np.ndarray) -> LogisticFit:
        scores, p = self.class_coefficients(coefficients), self.columns
        levels = scores[:, :, p] if self.settings.has_intercept else np.zeros(scores.shape[:2])
        return LogisticFit(candidates, self.classes, scores[:, :, :p], levels, self.centre)

    def class_coefficients(self, coefficients: np.ndarray) -> np.ndarray:
        """Turn (..., d) into the design's coefficients in each score: (..., 1 or classes, q)."""
        loss = self.loss
        coefficients = coefficients.reshape(*coefficients.shape[:-1], loss.outputs, loss.width)
        return loss.basis @ coefficients if isinstance(loss, Multinomial) else coefficients
