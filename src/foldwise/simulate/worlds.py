"""Ready-made worlds: three curves that call for different flexibility, and two classes."""

import numpy as np
from scipy.special import expit

from foldwise.simulate.world import World


def smooth(noise: float = 1.0) -> World:
    """A moderately curved truth, on which a line underfits and a wiggly fit overfits."""
    return World(_smooth, noise)


def near_linear(noise: float = 1.0) -> World:
    """A nearly straight truth, on which flexibility buys almost nothing."""
    return World(_near_linear, noise)


def wiggly(noise: float = 1.0) -> World:
    """A truth with several turns, which needs a flexible fit."""
    return World(_wiggly, noise)


def two_classes() -> World:
    """Two classes on the unit square, either side of a wave. The Bayes error is 0.134."""
    return World(_above_wave, None, _unit_square)


def _smooth(X: np.ndarray) -> np.ndarray:
    return 4 + 4 * X[:, 0] + 2 * np.sin(6 * X[:, 0] - 1)


def _near_linear(X: np.ndarray) -> np.ndarray:
    return 2 + 6 * X[:, 0] + 1.5 * X[:, 0] ** 2


def _wiggly(X: np.ndarray) -> np.ndarray:
    return 5 + 2 * X[:, 0] + 2.5 * np.sin(17 * X[:, 0])


def _above_wave(X: np.ndarray) -> np.ndarray:
    return expit(10 * (X[:, 1] - 0.5 - 0.25 * np.sin(2 * np.pi * X[:, 0])))


def _unit_square(rng: np.random.Generator, n: int) -> np.ndarray:
    return rng.random((n, 2))
