"""Summaries of rows that merge without going back to the rows.

Each is centred on its own mean. Taking one block away from a total would lose every digit on
timestamps or one outlier, so summaries are only ever added.
"""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np


class Summary:
    """The total weight of some rows, their mean, and a `spread` about that mean."""

    __slots__ = ("mass", "mean", "spread")

    def __init__(self, mass: Any, mean: np.ndarray, spread: np.ndarray) -> None:
        self.mass, self.mean, self.spread = mass, mean, spread

    @classmethod
    def of(cls, rows: np.ndarray, weights: np.ndarray | None = None) -> Self:
        """Summarise `rows` (m, q), which it overwrites."""
        each = np.ones(len(rows)) if weights is None else weights
        mass = float(each.sum())
        mean = each @ rows / (mass or 1.0)
        rows -= mean
        if weights is not None:
            rows *= np.sqrt(weights)[:, None]
        return cls(mass, mean, cls._spread_of(rows))

    @classmethod
    def stack(cls, parts: Sequence[Self]) -> Self:
        """Hold several summaries along a leading axis, ready to `merge`."""
        return cls(
            *(np.array([getattr(part, name) for part in parts]) for name in Summary.__slots__)
        )

    @classmethod
    def total(cls, parts: Sequence[Self]) -> Self:
        """Summarise the rows of all `parts`."""
        return parts[0] if len(parts) == 1 else cls.stack(parts).merge(np.ones(len(parts)))

    def part(self, index: int) -> Self:
        """Return one summary of a stack."""
        return type(self)(self.mass[index], self.mean[index], self.spread[index])

    def merge(self, counts: np.ndarray) -> Self:
        """Summarise a stack's rows, with those of each part taken `counts` times.

        `Moments` also take several rows of counts, and then give a stack.
        """
        masses = counts * self.mass
        mass = masses.sum(axis=-1)
        mean = masses @ self.mean / (mass + (mass == 0))[..., None]
        between = (self.mean - mean[..., None, :]) * np.sqrt(masses)[..., None]
        return type(self)(mass, mean, self._combine(counts, between))

    @staticmethod
    def _spread_of(centred: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _combine(self, counts: np.ndarray, between: np.ndarray) -> np.ndarray:
        within = counts @ self.spread.reshape(len(self.mass), -1)
        spread = self._spread_of(between)
        spread += within.reshape(spread.shape)
        return spread


class Moments(Summary):
    """`spread` is the matrix of centred cross-products, (q, q)."""

    @staticmethod
    def _spread_of(centred: np.ndarray) -> np.ndarray:
        return centred.mT @ centred


class Marginals(Summary):
    """`spread` is each column's centred sum of squares, (q,)."""

    @classmethod
    def of_sparse(cls, rows: Any, weights: np.ndarray | None = None) -> Self:
        """Summarise a CSR matrix in time that grows with its stored values."""
        rows.sum_duplicates()
        weights = np.ones(rows.shape[0]) if weights is None else weights
        mass, each, q = weights.sum(), np.repeat(weights, np.diff(rows.indptr)), rows.shape[1]
        mean = weights @ rows / (mass or 1.0)
        stored = np.bincount(rows.indices, each * (rows.data - mean[rows.indices]) ** 2, q)
        is_full = np.bincount(rows.indices, minlength=q) == rows.shape[0]
        on_zeros = np.where(is_full, 0, mass - np.bincount(rows.indices, each, q)).clip(min=0)
        return cls(mass, mean, stored + on_zeros * mean**2)

    @staticmethod
    def _spread_of(centred: np.ndarray) -> np.ndarray:
        return np.einsum("mq,mq->q", centred, centred)


class Root(Summary):
    """`spread` is the triangular root of the cross-products, (q, q): twice the digits, by QR."""

    @staticmethod
    def _spread_of(centred: np.ndarray) -> np.ndarray:
        root = np.zeros((centred.shape[1],) * 2)
        root[: len(centred)] = np.linalg.qr(centred, mode="r")
        return root

    def _combine(self, counts: np.ndarray, between: np.ndarray) -> np.ndarray:
        used = np.flatnonzero(counts)
        within = self.spread[used] * np.sqrt(counts[used])[:, None, None]
        return self._spread_of(np.vstack([*within, between[used]]))
