"""The scales on which an interval is symmetric."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, logit


class Scale(NamedTuple):
    """A map from the values between `least` and `most` onto all numbers."""

    forward: Callable[[Any], Any]
    back: Callable[[Any], Any]
    slope: Callable[[float], float]
    least: float
    most: float

    def holds(self, values: Any) -> bool:
        """Say whether all `values` lie inside the range, and not just by rounding."""
        margin = 1e-12 if np.isfinite(self.most) else 0.0
        return bool(np.all((values > self.least + margin) & (values < self.most - margin)))

    def around(self, value: float, half_width: float) -> tuple[float, float]:
        """Return the ends of an interval whose `half_width` is on this scale."""
        centre = self.forward(value)
        return float(self.back(centre - half_width)), float(self.back(centre + half_width))


PLAIN = Scale(lambda x: x, lambda x: x, lambda x: 1.0, -np.inf, np.inf)
LOG = Scale(np.log, lambda x: np.exp(np.minimum(x, 700)), lambda x: 1 / x, 0.0, np.inf)
LOGIT = Scale(logit, expit, lambda x: 1 / (x * (1 - x)), 0.0, 1.0)
