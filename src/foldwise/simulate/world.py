"""A source of data whose truth is known."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.common.errors import FoldwiseError, check_count, is_number

BAYES_BATCHES, BAYES_ROWS = 100, 10_000


@dataclass(frozen=True)
class World:
    """Draws rows whose mean is `truth(X)`, which maps an n × p array to n numbers.

    `noise` is the standard deviation of normal errors. With `None` there are two classes, 0 and 1,
    and `truth` gives the probability of 1. `draw_x(rng, n)` draws the predictors; by default
    there is one, uniform on [0, 1].

    >>> X, y = World(lambda X: 2 * X[:, 0], noise=0.1).draw(50)
    >>> X.shape, y.shape
    ((50, 1), (50,))
    """

    truth: Callable[[np.ndarray], Any]
    noise: float | None
    draw_x: Callable[[np.random.Generator, int], Any] | None = None

    def __post_init__(self) -> None:
        if not callable(self.truth):
            raise FoldwiseError("truth is not a function; give one such as lambda X: X[:, 0] ** 2.")
        if self.noise is not None and not (is_number(self.noise) and 0 <= self.noise < np.inf):
            raise FoldwiseError(
                f"noise is {self.noise!r}; give a standard deviation, or None for two classes."
            )
        if self.draw_x is not None and not callable(self.draw_x):
            raise FoldwiseError(
                "draw_x is not a function; give one such as lambda rng, n: rng.normal(size=(n, 2))."
            )

    def draw(self, n: int, random_state: Any = 0) -> tuple[np.ndarray, np.ndarray]:
        """Draw X and y. `random_state` is a seed or a NumPy generator."""
        rng = np.random.default_rng(random_state)
        X = self.points(n, rng)
        means = self.means(X)
        if self.noise is None:
            return X, (rng.random(n) < means).astype(int)
        return X, means + self.noise * rng.standard_normal(n)

    def points(self, n: int, random_state: Any = 0) -> np.ndarray:
        """Draw X alone: (n, p)."""
        check_count("n", n, 1)
        rng = np.random.default_rng(random_state)
        X = _numbers("draw_x", rng.random(n) if self.draw_x is None else self.draw_x(rng, n))
        if X.ndim not in (1, 2) or len(X) != n or not X.size:
            raise FoldwiseError(
                f"draw_x gave shape {X.shape} when asked for {n} rows; return an n × p array."
            )
        return X.reshape(n, -1)

    def means(self, X: np.ndarray) -> np.ndarray:
        """Return the true mean, or the probability of class 1, at each row of X."""
        means = _numbers("truth", self.truth(X.copy()))  # a copy, in case it works in place
        if means.shape not in ((), (len(X),), (len(X), 1)):
            raise FoldwiseError(
                f"truth gave shape {means.shape} for {len(X)} rows; return one number a row."
            )
        if self.noise is None and not 0 <= means.min() <= means.max() <= 1:
            raise FoldwiseError(
                "truth gave a value outside 0 to 1, and noise=None means that it is a "
                "probability; return probabilities, or give noise a standard deviation."
            )
        return np.broadcast_to(means.ravel(), len(X)).copy()

    def variances(self, means: np.ndarray) -> np.ndarray:
        """Return the variance of y at rows with these means."""
        return means * (1 - means) if self.noise is None else np.full(len(means), self.noise**2.0)

    @property
    def bayes_error(self) -> float:
        """The least error that any model can have: the mean squared error, or the share wrong.

        For classes it is averaged over a million rows, with a standard error of at most 0.00025.
        """
        if self.noise is not None:
            return self.noise**2.0
        rng = np.random.default_rng(0)
        batches = (self.means(self.points(BAYES_ROWS, rng)) for _ in range(BAYES_BATCHES))
        return float(np.mean([np.minimum(means, 1 - means).mean() for means in batches]))


def _numbers(source: str, values: Any) -> np.ndarray:
    try:
        numbers = np.array(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise FoldwiseError(
            f"{source} gave something other than numbers; return an array."
        ) from error
    if not np.isfinite(numbers).all():
        raise FoldwiseError(f"{source} gave None, NaN or infinity; return finite numbers.")
    return numbers
