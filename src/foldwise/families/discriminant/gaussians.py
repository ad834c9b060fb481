"""Mahalanobis distances under a covariance that is shrunk by each of several amounts."""

from typing import NamedTuple

import numpy as np

from foldwise.linalg.left_out import LEAST_SLACK

MOST_BLUR = 5e-10


class Shrinkage(NamedTuple):
    """For each of c candidates, C becomes `keep * C + (ridge + share * mean(diag(C))) * I`."""

    keep: np.ndarray
    ridge: np.ndarray
    share: np.ndarray

    @property
    def is_none(self) -> bool:
        """Whether every candidate leaves the covariance as it is."""
        return not (self.ridge.any() or self.share.any())


class Covariance(NamedTuple):
    """A covariance whose variances along `axes` are `values`, before `shrinkage`."""

    axes: np.ndarray  # (p, r), applied to differences in the units of X
    values: np.ndarray  # (r,)
    shrinkage: Shrinkage

    @property
    def variances(self) -> np.ndarray:
        """The variances along the axes for each candidate: (c, r)."""
        keep, ridge, share = self.shrinkage
        return keep[:, None] * self.values + (ridge + share * self.values.mean())[:, None]

    def is_blurred(self, means: np.ndarray, apart: np.ndarray | None = None) -> np.ndarray:
        """Say for which candidates the rounding of `means` (k, p) would show in a log density.

        Its effect grows with the distances, and so with how far `apart` (k, p) the classes lie.
        """
        precisions = 1 / np.maximum(self.variances, 1e-150)
        blur = precisions @ (np.abs(means).max(axis=0) @ np.abs(self.axes)) ** 2
        distances = 0 if apart is None else ((apart @ self.axes) ** 2 @ precisions.T).max(axis=0)
        return np.finfo(np.float64).eps * np.sqrt(blur) * np.sqrt(1 + distances) > MOST_BLUR

    def deviances(self, differences: np.ndarray) -> np.ndarray:
        """Return squared distances plus the log determinant, for differences (p, m): (c, m)."""
        along, variances = self.axes.T @ differences, self.variances
        along *= along
        return (1 / variances) @ along + np.log(variances).sum(axis=1, keepdims=True)

    def without(self, own: np.ndarray, weight: float, targets: np.ndarray) -> "Downdated":
        """Take `weight * outer(u, u)` from the covariance for each row u of `own` (m, r).

        `targets` (k, m, r) are the differences to be measured. Both are given along the axes.
        """
        keep, _, share = self.shrinkage
        variances = self.variances[:, None, :]  # (c, 1 or m, r)
        if share.any():
            lost = weight * np.einsum("mr,mr->m", own, own) / own.shape[1]
            variances = variances - np.outer(share, lost)[:, :, None]
        inverse, pull = 1 / variances, weight * keep[:, None]

        def measured(products: np.ndarray) -> np.ndarray:
            if inverse.shape[1] == 1:
                return inverse[:, 0] @ products.swapaxes(-1, -2)
            return np.einsum("cmr,...mr->...cm", inverse, products)

        slack = 1 - pull * measured(own * own)
        slack[~(slack > LEAST_SLACK)] = np.nan
        crossed = measured(targets * own)
        return Downdated(
            measured(targets * targets) + pull * crossed**2 / slack,
            np.log(variances).sum(axis=2) + np.log(slack),
            variances.min(axis=2) * slack,
            slack,
        )


class Downdated(NamedTuple):
    """A covariance without each of m rows; NaN where a row leaves too few digits."""

    distances: np.ndarray  # (k, c, m), squared
    log_determinant: np.ndarray  # (c, m)
    least: np.ndarray  # (c, m): no variance is below this
    slack: np.ndarray  # (c, m): the share of its variance that the row's own direction keeps
