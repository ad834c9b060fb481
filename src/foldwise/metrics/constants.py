"""Predictions without predictors, for metrics that the mean doesn't suit."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.metrics.arithmetic import ratio


@dataclass(frozen=True)
class Always:
    """One label, chosen on all rows.

    A training set's own majority tends to be the test set's minority, which would make the
    baseline look worse than guessing.
    """

    label: int

    def of(self, y: np.ndarray, weights: np.ndarray) -> Any:
        return self.label

    def left_out(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.full(len(y), self.label)


@dataclass(frozen=True)
class Quantile:
    """A weighted quantile. Where the `level` falls between two rows, it is their average."""

    level: float

    def of(self, y: np.ndarray, weights: np.ndarray) -> Any:
        order = np.argsort(y)
        mass = np.cumsum(weights[order])
        return y[order[np.array(_around(mass, self.level * mass[-1]))]].mean()

    def left_out(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        order = np.argsort(y)
        mass, ranks = np.cumsum(weights[order]), np.argsort(order)
        wanted = self.level * (mass[-1] - weights)
        # Above a row's own rank, the running weight includes the row's.
        below, above = np.array(_around(mass, wanted)), np.array(_around(mass, wanted + weights))
        return y[order[np.where(below < ranks, below, above)]].mean(axis=0)


@dataclass(frozen=True)
class RelativeMedian:
    """The median with each row weighted by 1 / |y|, which has the least relative error."""

    def of(self, y: np.ndarray, weights: np.ndarray) -> Any:
        return Quantile(0.5).of(y, _relative(y, weights))

    def left_out(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return Quantile(0.5).left_out(y, _relative(y, weights))


def _relative(y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return weights / np.maximum(np.abs(y), np.finfo(np.float64).eps)


@dataclass(frozen=True)
class LogMean:
    """The mean on the scale of log(1 + y)."""

    def of(self, y: np.ndarray, weights: np.ndarray) -> Any:
        return np.expm1(ratio(weights @ np.log1p(y), weights.sum()))

    def left_out(self, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
        logs = weights * np.log1p(y)
        return np.expm1(ratio(logs.sum() - logs, weights.sum() - weights))


def _around(mass: np.ndarray, wanted: Any) -> list[Any]:
    """Find the first rows whose running weight reaches `wanted`, and passes it."""
    slack = 1e-12 * mass[-1]
    return [
        np.searchsorted(mass, wanted + each).clip(max=len(mass) - 1) for each in (-slack, slack)
    ]
