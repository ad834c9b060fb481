"""The arithmetic of a saved model. Each stage maps rows (m, p) to rows (m, q).

The names, fields and meanings here are the file format: add stages, and never change one.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit, softmax

from foldwise.linalg.arnoldi import PolynomialBasis
from foldwise.linalg.risks import SUREST, risk_over
from foldwise.linalg.spline import Splines
from foldwise.metrics.calibration import logits_of
from foldwise.models.encoder import indicated
from foldwise.models.terms import with_terms

MOST_DISTANCES = 2**22  # held at a time


class Stage:
    """A frozen dataclass whose fields are all numeric arrays."""

    def apply(self, X: np.ndarray) -> np.ndarray:
        """Map the rows."""
        raise NotImplementedError


@dataclass(frozen=True)
class Encode(Stage):
    """Output j is column `columns[j]`, or if `levels[j]` is a number, whether it equals that."""

    columns: np.ndarray
    levels: np.ndarray

    def apply(self, X: np.ndarray) -> np.ndarray:
        return indicated(X, self.columns, self.levels)


@dataclass(frozen=True)
class Impute(Stage):
    """Fills gaps in the `numeric` columns with `offset` plus `weights` on the encoded row.

    That row has `fill` in its own gaps, and is encoded by `columns` and `levels` as in `Encode`.
    The result is kept between `low` and `high`.
    """

    numeric: np.ndarray
    fill: np.ndarray
    columns: np.ndarray
    levels: np.ndarray
    weights: np.ndarray
    offset: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def apply(self, X: np.ndarray) -> np.ndarray:
        filled = np.where(np.isnan(X), self.fill, X)
        guesses = indicated(filled, self.columns, self.levels) @ self.weights.T + self.offset
        gaps = np.isnan(X[:, self.numeric])
        filled[:, self.numeric] = np.where(
            gaps, guesses.clip(self.low, self.high), X[:, self.numeric]
        )
        return filled


@dataclass(frozen=True)
class Terms(Stage):
    """Replaces each `logged` column by log(x + shift), and then appends bends and products.

    Bend j is of column `bent[j]`, with `knots[j]` as `linalg.natural_splines.bends` takes them.
    Product j is of the two columns `factors[j]`, each read as in `Encode` with `levels[j]`.
    """

    logged: np.ndarray
    shifts: np.ndarray
    bent: np.ndarray
    knots: np.ndarray
    factors: np.ndarray
    levels: np.ndarray

    def apply(self, X: np.ndarray) -> np.ndarray:
        return with_terms(X, **vars(self))


@dataclass(frozen=True)
class Scale(Stage):
    """`(X - centre) / scale`."""

    centre: np.ndarray
    scale: np.ndarray

    def apply(self, X: np.ndarray) -> np.ndarray:
        return (X - self.centre) / self.scale


@dataclass(frozen=True)
class Affine(Stage):
    """`X @ weights.T + offset`."""

    weights: np.ndarray
    offset: np.ndarray

    def apply(self, X: np.ndarray) -> np.ndarray:
        return X @ self.weights.T + self.offset


@dataclass(frozen=True, eq=False)
class Powers(PolynomialBasis, Stage):
    """Orthogonal polynomials in the first columns, followed by the other columns."""

    def apply(self, X: np.ndarray) -> np.ndarray:
        count = len(self.centre)
        return np.hstack([self.at(X[:, :count]), X[:, count:]])


@dataclass(frozen=True, eq=False)
class Spline(Splines, Stage):
    """A cubic spline in the first column."""

    def apply(self, X: np.ndarray) -> np.ndarray:
        return self.at(X[:, 0]).T


@dataclass(frozen=True)
class Quadratic(Stage):
    """For each class k, `offset[k] - |(X - means[k]) @ whiteners[k]|² / 2`."""

    means: np.ndarray
    whiteners: np.ndarray
    offset: np.ndarray

    def apply(self, X: np.ndarray) -> np.ndarray:
        pairs = zip(self.means, self.whiteners, strict=True)
        distances = [(((X - mean) @ whitener) ** 2).sum(axis=1) for mean, whitener in pairs]
        return self.offset - np.column_stack(distances) / 2


@dataclass(frozen=True)
class Trees(Stage):
    """`offset` plus the `values` of the leaf reached from each root.

    A row goes left if its value, in single precision, is at most the threshold. A leaf's `left`
    is negative, and children come after their parent.
    """

    roots: np.ndarray
    left: np.ndarray
    right: np.ndarray
    column: np.ndarray
    threshold: np.ndarray
    values: np.ndarray
    offset: np.ndarray

    def __post_init__(self) -> None:
        inner = np.flatnonzero(self.left >= 0)
        if (self.left[inner] <= inner).any() or (self.right[inner] <= inner).any():
            raise ValueError("a tree has a loop")

    def apply(self, X: np.ndarray) -> np.ndarray:
        total = np.tile(self.offset, (len(X), 1))
        for root in self.roots:
            nodes, moving = np.full(len(X), root), np.arange(len(X))
            while len(moving := moving[self.left[nodes[moving]] >= 0]):
                at = nodes[moving]
                goes_left = self._goes_left(X[moving, self.column[at]], at)
                nodes[moving] = np.where(goes_left, self.left[at], self.right[at])
            total += self.values[nodes]
        return total

    def _goes_left(self, values: np.ndarray, at: np.ndarray) -> np.ndarray:
        return values.astype(np.float32) <= self.threshold[at]


@dataclass(frozen=True)
class BinnedTrees(Trees):
    """Trees in double precision, in which a gap goes left where `gap_goes_left`.

    A node whose `level_set` is not negative splits a category: level v goes left where
    `levels_left[level_set, v + 1]`, and any level past the last column goes as a gap does.
    """

    gap_goes_left: np.ndarray
    level_set: np.ndarray
    levels_left: np.ndarray

    def _goes_left(self, values: np.ndarray, at: np.ndarray) -> np.ndarray:
        goes_left = np.where(np.isnan(values), self.gap_goes_left[at], values <= self.threshold[at])
        is_split = self.level_set[at] >= 0
        goes_left[is_split] = self.gap_goes_left[at[is_split]]
        is_known = is_split & (values + 1 < self.levels_left.shape[1])
        places = self.level_set[at[is_known]], values[is_known].astype(int) + 1
        goes_left[is_known] = self.levels_left[places]
        return goes_left


@dataclass(frozen=True)
class Neighbours(Stage):
    """The mean `values` of the `k` nearest `points`. Of equally near ones, the earlier count."""

    points: np.ndarray
    values: np.ndarray
    k: np.ndarray

    def apply(self, X: np.ndarray) -> np.ndarray:
        k, size, means = int(self.k), MOST_DISTANCES // len(self.points) + 1, []
        for start in range(0, len(X), size):
            distances = cdist(X[start : start + size], self.points, "sqeuclidean")
            edge = np.partition(distances, k - 1, axis=1)[:, [k - 1]]
            nearer, tied = distances < edge, distances == edge
            tied &= tied.cumsum(axis=1) <= k - nearer.sum(axis=1, keepdims=True)
            means.append((nearer | tied) @ self.values / k)
        return np.vstack(means)


@dataclass(frozen=True)
class Softmax(Stage):
    """Class probabilities from scores; a single column is the second class's log odds."""

    def apply(self, X: np.ndarray) -> np.ndarray:
        return np.hstack([expit(-X), expit(X)]) if X.shape[1] == 1 else softmax(X, axis=1)


@dataclass(frozen=True)
class Risk(Stage):
    """The chances of not having had the first cause by a horizon, and of having had it.

    A cause's column is the logarithm of the row's multiple of that cause's hazard, which rises by
    `steps` (steps, causes). Within a step, the causes' hazards are proportional.
    """

    steps: np.ndarray

    def apply(self, X: np.ndarray) -> np.ndarray:
        risk = np.minimum(risk_over(self.steps, X), SUREST)
        return np.column_stack([1 - risk, risk]).clip(0, 1)


@dataclass(frozen=True)
class LogOdds(Stage):
    """The log odds of the second of two classes, kept finite."""

    def apply(self, X: np.ndarray) -> np.ndarray:
        return logits_of(X[:, [1]])


@dataclass(frozen=True)
class Exp(Stage):
    """A mean, or a rate, from its logarithm."""

    def apply(self, X: np.ndarray) -> np.ndarray:
        return np.exp(X)


STAGES = {kind.__name__: kind for kind in (*Stage.__subclasses__(), BinnedTrees)}
