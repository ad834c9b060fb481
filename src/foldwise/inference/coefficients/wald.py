"""Intervals for weighted sums of coefficients, from one fit or pooled over imputations."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit


class Covariance(NamedTuple):
    """The coefficients' errors are `axes` times a vector whose covariance is `root.T @ root`.

    Along the rows of `alone`, that vector rests on one row or group, and has no bound.
    """

    axes: np.ndarray
    root: np.ndarray
    alone: np.ndarray

    @classmethod
    def along(cls, axes: np.ndarray) -> "Covariance":
        """Return the covariance `axes @ axes.T`."""
        same = np.eye(axes.shape[1])
        return cls(axes, same, same[:0])

    def errors(self, contrasts: np.ndarray) -> np.ndarray:
        """Return the standard error of each row of `contrasts` times the coefficients."""
        along = contrasts @ self.axes
        errors, lone = (np.linalg.norm(along @ each.T, axis=1) for each in (self.root, self.alone))
        return np.where(lone > 1e-6 * np.linalg.norm(along, axis=1), np.inf, errors)


class Wald(NamedTuple):
    """A fit to complete rows, with the name of its intervals' `rule` and what they assume."""

    estimates: np.ndarray
    covariance: Covariance
    freedom: float
    rule: str
    given: str
    is_normal: bool = False  # one fit's intervals use the normal distribution, not t


def bounds(fits: Sequence[Wald], contrasts: np.ndarray, level: float) -> np.ndarray:
    """Return the estimates, low ends and high ends (3, k) of k contrasts.

    Several fits are those of imputed tables, and are pooled by Rubin's rules.
    """
    values = np.array([contrasts @ fit.estimates for fit in fits])
    variance = np.mean([fit.covariance.errors(contrasts) ** 2 for fit in fits], axis=0)
    freedom: float | np.ndarray = np.inf if fits[0].is_normal else fits[0].freedom
    if (count := len(fits)) > 1:
        between = (1 + 1 / count) * values.var(axis=0, ddof=1)
        variance = variance + between
        freedom = _barnard_rubin(between / np.where(variance, variance, 1), count, fits[0].freedom)
    reach = stdtrit(freedom, (1 + level) / 2) * np.sqrt(variance)
    return values.mean(axis=0) + np.array([np.zeros_like(reach), -reach, reach])


def _barnard_rubin(share: np.ndarray, count: int, complete: float) -> np.ndarray:
    """Return the degrees of freedom where the gaps cause a `share` of the variance."""
    observed = (complete + 1) / (complete + 3) * complete * (1 - share)
    return observed / (1 + observed * share**2 / (count - 1))
