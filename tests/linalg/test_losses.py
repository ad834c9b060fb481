"""Both solvers take any loss: here Cox's, which is not a sum over rows, against statsmodels."""

from typing import NamedTuple

import numpy as np
import pytest
from statsmodels.duration.hazard_regression import PHReg

from foldwise.linalg.glm.lasso_path import lasso_path
from foldwise.linalg.glm.loss import Loss
from foldwise.linalg.glm.ridge_path import ridge_path


class CompiledCox(NamedTuple):
    """Rows come latest first, so a row's risk set is the rows up to it."""

    events: np.ndarray

    def update(self, linear, weights, state, residuals):
        state[0] = weights * np.exp(linear[0])
        hazards = weights * self.events / (np.cumsum(state[0]) + 1e-300)
        residuals[0] = weights * self.events - state[0] * np.cumsum(hazards[::-1])[::-1]

    def curve(self, state, weights, k, move, out):
        at_risk = np.cumsum(state[0]) + 1e-300
        hazards = weights * self.events / at_risk
        shifts = hazards * np.cumsum(state[0] * move) / at_risk
        out[0] = state[0] * (move * np.cumsum(hazards[::-1])[::-1] - np.cumsum(shifts[::-1])[::-1])


class Cox(Loss):
    def compiled(self):
        return CompiledCox(self.y)

    def like(self, design, rows):
        return Cox(design, self.y[rows])

    def updated(self, linear, weights):
        state, residuals = np.empty((2, 1, self.n))
        self.compiled().update(linear[None], weights, state, residuals)
        return state, residuals[0]

    def gradient(self, coefficients, weights):
        pairs = zip(self.linear(coefficients), weights, strict=True)
        return -np.array([self.updated(*pair)[1] for pair in pairs]) @ self.design

    def hessian(self, linear, weights):
        hessians, out = np.empty((len(weights), self.width, self.width)), np.empty((1, self.n))
        for hessian, scores, weight in zip(hessians, linear, weights, strict=True):
            state = self.updated(scores, weight)[0]
            for row, column in zip(hessian, self.design.T, strict=True):
                self.compiled().curve(state, weight, 0, column, out)
                row[:] = out[0] @ self.design
        return hessians


@pytest.mark.parametrize("n", [150, 4000])
@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
def test_cox_optima_meet_the_conditions_under_statsmodels_score(n, l1_ratio, monkeypatch):
    # A cache that named this module's class could not be read by other processes.
    monkeypatch.setattr("foldwise.linalg.compiled._OptionalCache.save_overload", lambda *_: None)
    rng = np.random.default_rng(n)
    X = rng.normal(size=(n, 12))
    times = rng.exponential(np.exp(-X[:, :3].sum(axis=1) / 2))
    X, times, events = X[np.argsort(-times)], -np.sort(-times), (rng.random(n) < 0.7) * 1.0
    weights = (np.arange(n) % 5 != np.arange(5)[:, None]) * 1.0
    loss, units, strengths = Cox(X, events), np.ones((5, 12)), n * np.array([0.1, 0.02, 0.002])
    if l1_ratio:
        found = lasso_path(loss, weights, units, strengths, l1_ratio, 1e-9)
    else:
        found = ridge_path(loss, weights, units, strengths, 1e-9)
    rows = weights[2] > 0
    model = PHReg(times[rows], X[rows], events[rows])
    for slopes, strength in zip(found.coefficients[2], strengths, strict=True):
        pull = (model.score(slopes) - strength * (1 - l1_ratio) * slopes) / strength
        assert np.abs(pull - l1_ratio * np.sign(slopes))[slopes != 0].max() < 1e-5
        assert (np.abs(pull[slopes == 0]) <= l1_ratio + 1e-5).all()
    assert (found.coefficients[2, 0] == 0).any() == (l1_ratio > 0)
