"""How far each row, or each group of rows, moves a metric. Variances come from this."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from foldwise.metrics.arithmetic import ratio

Term = tuple[float, np.ndarray, np.ndarray]  # a value, and each prediction's gradient and share


def ratio_of_sums(top: np.ndarray, bottom: np.ndarray) -> Term:
    """Return the term for the total of `top` over that of `bottom`."""
    total = bottom.sum()
    value = float(ratio(top.sum(), total))
    return value, ratio(top - value * bottom, total), ratio(bottom, total)


@dataclass(frozen=True, eq=False)
class Influence:
    """A metric's value as the average of k terms, such as one for each class, over u units."""

    values: np.ndarray  # (k,)
    gradients: np.ndarray  # (k, u): the term's derivative by the logarithm of the unit's weight
    shares: np.ndarray  # (k, u): the part of the term's denominator that the unit accounts for
    weights: np.ndarray  # (u,)

    @classmethod
    def of(cls, terms: Iterable[Term], units: np.ndarray, weights: np.ndarray) -> "Influence":
        """Add up by unit the terms that are defined."""
        summed = [
            (value, np.bincount(units, gradients), np.bincount(units, shares))
            for value, gradients, shares in terms
            if not np.isnan(value)
        ]
        values, gradients, shares = map(np.array, zip(*summed, strict=True))
        weights = np.bincount(units, weights)
        counted = weights > 0
        return cls(values, gradients[:, counted], shares[:, counted], weights[counted])

    @property
    def value(self) -> float:
        """The average of the terms."""
        return float(self.values.mean())

    @property
    def count(self) -> int:
        """The number of units."""
        return int(self.gradients.shape[1])

    @property
    def sizes(self) -> np.ndarray:
        """For each term, how many equal units would be as informative (Kish's size)."""
        return ratio(self.shares.sum(axis=1) ** 2, (self.shares**2).sum(axis=1))

    @property
    def deviations(self) -> np.ndarray:
        """Terms whose squares add up to the variance; NaN if one unit holds a whole term."""
        return (self.gradients / np.sqrt(self._rest)).mean(axis=0)

    @property
    def without_each(self) -> np.ndarray:
        """The value with each unit left out; exact for the metrics that are ratios of sums."""
        return self.value - (self.gradients / self._rest).mean(axis=0)

    @property
    def _rest(self) -> np.ndarray:
        return np.where(self.shares < 1 - 1e-9, 1 - self.shares, np.nan)
