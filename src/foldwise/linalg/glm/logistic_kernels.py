"""The logistic likelihood, as the proximal solver takes a loss."""

from typing import NamedTuple

import numpy as np


class Logistic(NamedTuple):
    """`targets` (outputs, n) are 0 or 1. Its state is the probabilities."""

    targets: np.ndarray

    def update(
        self, linear: np.ndarray, weights: np.ndarray, state: np.ndarray, residuals: np.ndarray
    ) -> None:
        outputs, n = linear.shape
        if outputs == 1:
            for i in range(n):
                state[0, i] = 1 / (1 + np.exp(-linear[0, i]))
        else:
            for i in range(n):
                top, total = linear[0, i], 0.0
                for k in range(outputs):
                    top = max(top, linear[k, i])
                for k in range(outputs):
                    state[k, i] = np.exp(linear[k, i] - top)
                    total += state[k, i]
                for k in range(outputs):
                    state[k, i] /= total
        targets = self.targets
        for k in range(outputs):
            for i in range(n):
                residuals[k, i] = weights[i] * (targets[k, i] - state[k, i])

    def curve(
        self, state: np.ndarray, weights: np.ndarray, k: int, move: np.ndarray, out: np.ndarray
    ) -> None:
        for other in range(len(state)):
            own = 1.0 if other == k else 0.0
            for i in range(len(move)):
                out[other, i] = move[i] * weights[i] * state[k, i] * (own - state[other, i])
