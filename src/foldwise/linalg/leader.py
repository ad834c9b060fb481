"""The winner among classes, and how close the call was."""

import numpy as np


def leader(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the first class with the highest of `scores` (classes, ...), and its lead."""
    winner = np.zeros(scores.shape[1:], np.intp)
    first, second = scores[0], np.full(scores.shape[1:], -np.inf)
    for position, score in enumerate(scores[1:], start=1):
        np.maximum(winner, position * (score > first), out=winner)
        first, second = np.maximum(first, score), np.maximum(second, np.minimum(first, score))
    return winner, first - second
