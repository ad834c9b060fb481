"""The least rows for developing a model, by Riley and others (Stat Med 2019; BMJ 2020)."""

from bisect import bisect_left
from collections.abc import Callable
from math import ceil, exp, log, log1p, sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from foldwise.tables.problem.problem import Problem

SHRINKAGE = 0.9
OPTIMISM = 0.05  # of R², as a share of its most
RISK_MARGIN, MEAN_MARGIN = 0.05, 0.1
ASSUMED_SHARE = 0.15  # of the most that R² can be, as the authors advise where nothing is known
ROWS_FOR_NOISE = 234  # degrees of freedom that pin its standard deviation to within 10%
_Z = 1.96


class Minimum(NamedTuple):
    """The rows that keep overfitting small, and those that pin down the mean or overall risk."""

    against_overfitting: int
    for_precision: int
    r2: float  # Cox and Snell's

    @property
    def rows(self) -> int:
        """The rows that do both."""
        return max(self.against_overfitting, self.for_precision)


def minimum_for(problem: Problem, r2: float | None = None) -> Minimum:
    """Size a study like this one. Of several classes, the rarest is set against the rest."""
    y, terms, share = problem.y, problem.terms, problem.rarest / len(problem.y)
    return problem.outcome.pick(
        "A sample size",
        numbers=lambda: for_numbers(terms, r2, _variation(y)),
        classes=lambda: for_classes(terms, r2, share),
        survival=lambda: for_times(
            terms, r2, share, float(y["followup"].mean()), problem.outcome.horizon
        ),
    )()


def for_classes(terms: int, r2: float | None, prevalence: float) -> Minimum:
    """Size a logistic model."""
    most = 1 - exp(2 * (prevalence * log(prevalence) + (1 - prevalence) * log1p(-prevalence)))
    return _by_likelihood(terms, r2, most, (_Z / RISK_MARGIN) ** 2 * prevalence * (1 - prevalence))


def for_times(
    terms: int, r2: float | None, share: float, followup: float, horizon: float | None
) -> Minimum:
    """Size a Cox model, where a `share` of the rows have the event in a mean `followup`."""
    rate, rows = share / followup, 0.0
    if horizon is not None and (spared := exp(-rate * horizon)) > RISK_MARGIN:
        rows = rate * (_Z * horizon / log1p(-RISK_MARGIN / spared)) ** 2 / followup
    return _by_likelihood(terms, r2, 1 - exp(2 * share * (log(share) - 1)), rows)


def for_numbers(terms: int, r2: float | None, variation: float) -> Minimum:
    """Size a linear model, where `variation` is the outcome's standard deviation over its mean."""
    share = ASSUMED_SHARE if r2 is None else min(r2, 1 - 1e-9)

    def shrinks_little(n: int) -> bool:
        left = (1 - share) * (n - terms - 1) / (n - 1)
        return 1 + (terms - 2) / (n * log(left)) >= SHRINKAGE

    def pins_the_mean(n: int) -> bool:
        return stdtrit(n - terms - 1, 0.975) * variation * sqrt((1 - share) / n) <= MEAN_MARGIN

    fitting = max(_least(shrinks_little, terms + 2), ceil(1 + terms * (1 - share) / OPTIMISM))
    return Minimum(fitting, _least(pins_the_mean, ROWS_FOR_NOISE + terms), share)


def _by_likelihood(terms: int, r2: float | None, most: float, for_precision: float) -> Minimum:
    r2 = ASSUMED_SHARE * most if r2 is None else min(r2, most)
    shrinkages = SHRINKAGE, r2 / (r2 + OPTIMISM * most)
    rows = max(terms / ((each - 1) * log1p(-r2 / each)) for each in shrinkages)
    return Minimum(ceil(rows), ceil(for_precision), r2)


def _variation(y: np.ndarray) -> float:
    """A margin in percent of the mean says nothing of an outcome that can be negative."""
    return float(y.std(ddof=1) / y.mean()) if y.min() >= 0 else 0.0


def _least(is_enough: Callable[[int], bool], start: int) -> int:
    return start if is_enough(start) else bisect_left(range(10**15), True, start, key=is_enough)
