"""CV+ and jackknife+ (Barber, Candès, Ramdas and Tibshirani, 2021), from held-out errors."""

from dataclasses import dataclass

import numpy as np

from foldwise.metrics.arithmetic import effective_rows

CELLS = 2**18  # new rows × training rows that are ranked at a time
ROUNDING = 1e-12  # so that 0.9 × 10 counts as 9


@dataclass(frozen=True, eq=False)
class HeldOutErrors:
    """The sizes of held-out errors in ascending order, with the model that made each."""

    sizes: np.ndarray
    models: np.ndarray
    weights: np.ndarray
    rows: float  # how many they count as

    @classmethod
    def of(
        cls, errors: np.ndarray, models: np.ndarray, weights: np.ndarray, repeats: int
    ) -> "HeldOutErrors":
        """Order the errors of rows that were each held out `repeats` times."""
        kept = np.flatnonzero(weights > 0)
        order = kept[np.argsort(np.abs(errors[kept]))]
        rows = effective_rows(weights) / repeats
        return cls(np.abs(errors[order]), models[order], weights[order] / weights.max(), rows)

    def ends(self, predicted: np.ndarray, level: float) -> np.ndarray:
        """Return the low and high ends (2, m) from each model's predictions (k, m)."""
        share = level * (1 + 1 / self.rows) - ROUNDING  # the new row's own error may be the largest
        if share > 1:
            return np.tile([[-np.inf], [np.inf]], predicted.shape[1])
        below = np.r_[0, np.cumsum(self.weights)]
        wanted = max(share, ROUNDING) * below[-1]
        pivot = self.sizes[np.searchsorted(below, wanted) - 1]
        # Only errors as near the quantile as the models are to each other can change its rank.
        spread = np.ptp(predicted, axis=0)
        order, ends = np.argsort(-spread), np.empty((2, len(spread)))
        while len(order):
            first = np.searchsorted(self.sizes, pivot - spread[order[0]])
            near = slice(first, np.searchsorted(self.sizes, pivot + spread[order[0]], "right"))
            rows, order = np.split(order, [CELLS // len(self.sizes[near]) + 1])
            centres, rest = predicted.T[np.ix_(rows, self.models[near])], wanted - below[first]
            ends[0, rows] = -_reaching(self.sizes[near] - centres, self.weights[near], rest)
            ends[1, rows] = _reaching(self.sizes[near] + centres, self.weights[near], rest)
        return np.sort(ends, axis=0)  # below a level of a half they can cross


def _reaching(values: np.ndarray, weights: np.ndarray, wanted: float) -> np.ndarray:
    """Find in each row the least value up to which the weights add to `wanted`."""
    if (weights == 1).all():
        rank = int(np.ceil(wanted)) - 1
        return np.partition(values, rank, axis=1)[:, rank]
    order, each = np.argsort(values, axis=1), np.arange(len(values))
    ranks = (np.cumsum(weights[order], axis=1)[:, :-1] < wanted).sum(axis=1)
    return values[each, order[each, ranks]]
