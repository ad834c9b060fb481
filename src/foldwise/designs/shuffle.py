"""Shuffles the target, so that it keeps its own structure but loses any tie to the predictors."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import gammaln

from foldwise.data import Data
from foldwise.designs.design import units_of
from foldwise.designs.rounds import Round, Scheme


@dataclass(frozen=True, eq=False)
class Shuffle:
    """Whole groups trade outcomes if each has only one; otherwise rows trade within groups."""

    units: np.ndarray
    kind: str  # "rows", "whole groups" or "rows within groups"
    members: np.ndarray  # a row of each unit; or for trading within groups, all rows by group

    @classmethod
    def of(cls, data: Data) -> "Shuffle":
        """Choose what trades places."""
        units = units_of(data)
        firsts = np.unique(units, return_index=True)[1]
        if (data.y != data.y[firsts][units]).any():
            return cls(units, "rows within groups", np.argsort(units, kind="stable"))
        return cls(units, "rows" if data.groups is None else "whole groups", firsts)

    def sources(self, seed: int) -> np.ndarray:
        """Return, for each row, the row whose outcome it gets."""
        order = np.random.default_rng(seed).permutation(len(self.members))
        if self.kind == "rows":
            return order
        if self.kind == "whole groups":
            return self.members[order][self.units]
        sources = np.empty_like(order)
        sources[self.members] = order[np.argsort(self.units[order], kind="stable")]
        return sources

    def applied(self, data: Data, sources: np.ndarray) -> Data:
        """Move the outcomes. Weights go with them, since they often depend on the outcome."""
        weights = data.weights
        if weights is not None and self.kind == "whole groups":
            means = (np.bincount(self.units, weights) / np.bincount(self.units))[self.units]
            weights = means[sources] * np.divide(weights, means, np.ones(data.n), where=means > 0)
        elif weights is not None:
            weights = weights[sources]
        return replace(data, y=data.y[sources], weights=weights)

    def log_arrangements(self, y: np.ndarray) -> float:
        """Return the logarithm of the number of different targets that shuffling can give."""
        pools = self.units if self.kind == "rows within groups" else np.zeros(len(y), int)
        pools, values = (
            pools[self.members],
            np.unique(y[self.members], return_inverse=True, axis=0)[1],
        )
        alike = np.unique_counts(pools * len(y) + values)[1]
        return float(gammaln(np.bincount(pools) + 1).sum() - gammaln(alike + 1).sum())


def is_stratified(scheme: Scheme, data: Data) -> bool:
    """Say whether every test set holds each class in proportion, to within a row."""
    if (codes := data.class_codes) is None or scheme.leaves_one_out:
        return False
    shares = np.bincount(codes) / data.n
    tested = (np.bincount(codes[test], minlength=len(shares)) for _, test in scheme.index_pairs())
    return all(np.abs(counts - counts.sum() * shares).max() <= 1 for counts in tested)


def moved_with(scheme: Scheme, sources: np.ndarray) -> Scheme:
    """Return the splits in which each outcome stays in its block, wherever it has moved."""

    def moved(made: Round) -> Round:
        splits = made.splits if made.is_partition else [s._replace(order=None) for s in made.splits]
        return Round(made.labels[sources], made.n_blocks, splits)

    return Scheme(scheme.design, [moved(each) for each in scheme.rounds])
