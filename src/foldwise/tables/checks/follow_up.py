"""A follow-up time beside a status: the event cuts it short, so it is part of the outcome."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from foldwise.tables.checks.giveaway import refusal, suspicion
from foldwise.tables.findings import Finding, named, quoted
from foldwise.tables.parse.column import FEW, SAMPLE
from foldwise.tables.parse.spelling import key
from foldwise.tables.problem.problem import Problem
from foldwise.tables.problem.words import (
    may_count_survivors,
    names_a_follow_up,
    names_a_span,
    names_a_status,
)

MOST_STATUSES = 5  # censored, and a few kinds of event
FEWEST_TIMES = 15  # fewer are terms that were chosen, as of a loan
CLEARLY = 3.0  # standard errors
MUCH = 0.3  # the AUC's distance from a half, where only the data say that the target is a status
_TWO_WAYS = ({"0", "1"}, {"no", "yes"}, {"n", "y"}, {"false", "true"})  # the event sorts last


def follow_up_times(problem: Problem) -> Iterator[Finding]:
    """Stop where names and data together show a follow-up time; point to a doubtful one.

    A target that is named like a status needs one more sign. Any other must end clearly sooner.
    """
    target, y = problem.roles.target, problem.y
    if problem.roles.features or len(pd.unique(y[:SAMPLE])) > MOST_STATUSES:
        return
    labels = problem.column(target).unique()[:FEW]
    is_status = any(names_a_status(str(each)) for each in (target, *labels))
    statuses = {key(each) for each in pd.unique(y)}
    is_signed = statuses in _TWO_WAYS and not may_count_survivors(target)
    certain, possible = list[str](), list[str]()
    for name, times in zip(problem.frame, problem.X.T, strict=True):
        is_named = names_a_follow_up(name, target)
        if name in problem.levels or not (is_named or names_a_span(name, target)):
            continue
        known = ~np.isnan(times)
        fewest = 3 if is_named else min(FEWEST_TIMES, known.sum() / 3)
        if np.mean(times[known] < 0) > 0.01 or len(pd.unique(times[known])) < fewest:
            continue
        is_named |= is_status and key(name) == "time"
        z, gain = _sooner(times[known], y[known], is_signed)
        is_sooner = z > CLEARLY
        if is_status:
            (certain if is_named or is_sooner else possible).append(name)
        elif is_sooner and is_named + is_signed + (gain > MUCH) >= 2:
            certain.append(name)
        elif is_sooner and is_signed and gain > MUCH / 2:
            possible.append(name)
    if certain:
        raise refusal(problem, certain, _cause(certain, target, "looks like"))
    if possible:
        yield suspicion(problem, possible, _cause(possible, target, "may be"))


def _sooner(times: np.ndarray, y: np.ndarray, is_signed: bool) -> tuple[float, float]:
    """Return z and the AUC above a half, for the last status or else the one that ends soonest."""
    codes, ranks = pd.factorize(y, sort=True)[0], pd.Series(times).rank().to_numpy()
    pairs = np.maximum(np.bincount(codes) * (len(y) - np.bincount(codes)), 1)
    gains = np.bincount(codes, ranks.mean() - ranks) / pairs
    z = gains * np.sqrt(12 * pairs / (len(y) + 1))
    status = -1 if is_signed else z.argmax()
    return float(z[status]), float(gains[status])


def _cause(names: list[str], target: str, verb: str) -> str:
    return (
        f"{'' if len(names) == 1 else 'Each of '}{named(names)} {verb} the follow-up time of "
        f"{quoted(target)}, which ends when the event happens and so gives it away"
    )
