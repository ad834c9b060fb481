"""The difference between two models' scores on the same test rows."""

from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit

from foldwise.inference.comparison.inflation import MOST
from foldwise.inference.intervals import jackknife
from foldwise.inference.intervals.group_jackknife import variance_of
from foldwise.inference.intervals.time_blocks import blocks_of
from foldwise.inference.tested import Bounds, NoInterval, Tested
from foldwise.metrics.influence import Influence
from foldwise.metrics.scale import LOGIT

ROUNDING = 1e-9  # of a score; smaller differences are the solvers' own


class Contrast(NamedTuple):
    """An `estimate` whose `error` has `freedom` degrees of freedom, by the rule `method`."""

    estimate: float
    error: float
    freedom: int
    method: str

    def bounds(self, level: float) -> Bounds:
        """Return the t interval."""
        half_width = float(stdtrit(self.freedom, (1 + level) / 2)) * self.error
        return self.estimate - half_width, self.estimate + half_width

    @property
    def p_value(self) -> float:
        """The two-sided p-value for a true value of zero."""
        if not self.error:
            return 0.0 if self.estimate else 1.0
        return float(2 * stdtr(self.freedom, -abs(self.estimate) / self.error))


class Paired(NamedTuple):
    """The `difference` of two scores, and the `p_value` for neither being better."""

    difference: Contrast
    p_value: float


def paired(a: Tested, b: Tested, inflation: float = MOST) -> Paired:
    """Compare two models' predictions for the same rows, or raise `NoInterval`.

    The variance is a jackknife's, over rows, groups or blocks of time, times `inflation`
    because the splits' models share training rows.
    """
    first, second = a.score, b.score
    if not np.isfinite([first, second]).all():
        raise NoInterval("a score is undefined")
    rounding = ROUNDING * max(abs(first), abs(second))
    jackknives = _jackknives(a, b)

    def contrast(estimate: float, sign: int) -> Contrast:
        found = []
        for method, of_a, of_b, step, repeats in jackknives:
            error = float(np.sqrt(inflation * repeats * variance_of(of_a + sign * of_b)))
            if np.isnan(error):
                raise NoInterval("it rests on a single row, group or period")
            if error <= rounding:  # the rows show no spread, but one more row could have
                error = max(rounding, MOST**0.5 * step)
            found.append(Contrast(estimate, error, round(len(of_a) / repeats) - 1, method))
        return max(found, key=lambda each: each.bounds(0.95)[1])

    difference = contrast(first - second, -1)
    if isinstance(a.metric.best, str | None):
        return Paired(difference, difference.p_value)
    # Scores that lie equally far on either side of the ideal differ, yet neither is better.
    lopsided = contrast(first + second - 2 * a.metric.best, 1)
    return Paired(difference, max(difference.p_value, lopsided.p_value))


class _Jackknife(NamedTuple):
    method: str
    of_a: np.ndarray  # the score with each unit left out
    of_b: np.ndarray
    step: float = 0.0  # how far one unit can move a score between 0 and 1
    repeats: float = 1.0  # how many of the units stand for one row or group


def _jackknives(a: Tested, b: Tested) -> list[_Jackknife]:
    """List the jackknives that apply, of which the widest counts."""
    if a.metric.rule is None:
        of_a, of_b = (jackknife.without_each_part(each) for each in (a, b))
        return [_Jackknife("paired-jackknife", of_a, of_b)]

    def over(method: str, *both: Influence) -> _Jackknife:
        with np.errstate(invalid="ignore"):
            of_a, of_b = (a.metric.score_of(each.without_each) for each in both)
        step = 1 / min(each.sizes.min() for each in both) if a.scale is LOGIT else 0.0
        return _Jackknife(method, of_a, of_b, float(step))

    def by(method: str, units: np.ndarray) -> _Jackknife:
        return over(method, a.influence(units), b.influence(units))

    found = [] if a.groups is None else [by("paired-groups", a.groups)]
    if a.times is not None:
        return [*found, by("paired-time-blocks", min(blocks_of(a), blocks_of(b), key=np.max))]
    whole = found[0] if found else over("paired-t", a.by_row, b.by_row)
    if not a.metric.counts_pairs or np.bincount(a.rows).max() == 1:
        return [whole]
    # Repeats shrink AUC's jackknife more than its true variance, so one repeat's is the floor.
    units = a.rows if a.groups is None else a.groups
    apart = by(whole.method, np.unique_inverse(a.held_out.splits * (units.max() + 1) + units)[1])
    return [whole, apart._replace(step=whole.step, repeats=len(apart.of_a) / len(whole.of_a))]
