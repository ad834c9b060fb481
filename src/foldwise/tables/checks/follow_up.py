"""A follow-up time beside a status: the event cuts it short, so it is part of the outcome."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from foldwise.common.spelling import option
from foldwise.tables.checks.giveaway import refusal, suspicion
from foldwise.tables.findings import TIME_IS_A_FOLLOW_UP, Finding, named, quoted
from foldwise.tables.parse.column import FEW, SAMPLE
from foldwise.tables.parse.spelling import key
from foldwise.tables.problem.problem import Problem
from foldwise.tables.problem.words import (
    may_count_survivors,
    names_a_follow_up,
    names_a_span,
    names_a_status,
    names_only_a_status,
)

MOST_STATUSES = 5  # censored, and a few kinds of event
FEWEST_TIMES = 15  # fewer are terms that were chosen, as of a loan
CLEARLY = 3.0  # standard errors
MUCH = 0.3  # the AUC's distance from a half, where only the data say that the target is a status
TWO_WAYS = ({"0", "1"}, {"no", "yes"}, {"n", "y"}, {"false", "true"})  # the event sorts last


def follow_up_times(problem: Problem) -> Iterator[Finding]:
    """Stop where names and data together show a follow-up time; point to a doubtful one."""
    if problem.roles.features:
        return
    columns = zip(problem.frame, problem.X.T, strict=True)
    certain, possible = _judged(problem, {n: x for n, x in columns if n not in problem.levels})
    target = problem.roles.target
    if certain:
        better = f"to predict the time to the event, {_remedy(certain)}; or else "
        raise refusal(problem, certain, _cause(certain, target, "looks like"), better)
    if possible:
        cause = f"{_cause(possible, target, 'may be')}; if it is, {_remedy(possible)}"
        yield suspicion(problem, possible, cause)


def time_as_a_follow_up(problem: Problem) -> Iterator[Finding]:
    """Question a `time` that is the length of a follow-up, and not a place in the calendar."""
    name = problem.roles.time
    if name is None or (times := problem.descriptors["time"]).dtype.kind == "M":
        return
    if certain := _judged(problem, {name: times.astype(float)})[0]:
        sentence = (
            f"{quoted(name)} looks like the follow-up time of {quoted(problem.roles.target)}, but "
            "--time is for when each row began, and would train on the short follow-ups to test on "
            f"the long; unless that is meant, drop it and {_remedy(certain)}."
        )
        yield Finding(TIME_IS_A_FOLLOW_UP, sentence, (name,), option("followup", name), True)


def target_as_a_follow_up(problem: Problem) -> Iterator[Finding]:
    """Question a numeric target that a status beside it shows to be cut short in some rows."""
    target = problem.roles.target
    for name in filter(names_only_a_status, problem.table.frame):
        is_time = name != target and (names_a_span(target, name) or names_a_follow_up(target, name))
        if is_time and 2 <= problem.column(name).nunique() <= MOST_STATUSES:
            remedy = f"{option('target', name)} {option('followup', target)}"
            sentence = (
                f"{quoted(target)} may be the follow-up time of {quoted(name)}, and is then too "
                f"short wherever the event has not yet come; if so, use {remedy}."
            )
            yield Finding("target is a follow-up", sentence, (target, name), remedy, is_open=True)
            return


def _judged(problem: Problem, columns: Mapping[str, np.ndarray]) -> tuple[list[str], list[str]]:
    """Return the certain and the possible follow-up times.

    A target that is named like a status needs one more sign. Any other must end clearly sooner.
    """
    target, y = problem.roles.target, problem.y
    certain, possible = list[str](), list[str]()
    if len(pd.unique(y[:SAMPLE])) > MOST_STATUSES:
        return certain, possible
    labels = problem.column(target).unique()[:FEW]
    is_status = any(names_a_status(str(each)) for each in (target, *labels))
    statuses = {key(each) for each in pd.unique(y)}
    is_signed = statuses in TWO_WAYS and not may_count_survivors(target)
    for name, times in columns.items():
        is_named = names_a_follow_up(name, target)
        if not (is_named or names_a_span(name, target)):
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
    return certain, possible


def _remedy(times: list[str]) -> str:
    """Where there are several, only the user knows which is the target's own."""
    if len(times) > 1:
        return "name the target's own in --followup and add a --horizon"
    return f"add {option('followup', *times)} and a --horizon"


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
