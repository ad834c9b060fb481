"""Predictors that hold the time to an event again, or another outcome of the same follow-up."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from foldwise.common.errors import FoldwiseError
from foldwise.tables.checks.follow_up import CLEARLY, FEWEST_TIMES, MOST_STATUSES, TWO_WAYS
from foldwise.tables.checks.giveaway import giveaways_of, refusal, suspicion
from foldwise.tables.checks.restated import restatements
from foldwise.tables.findings import TIME_IS_A_FOLLOW_UP, Finding, named, quoted
from foldwise.tables.parse.column import SAMPLE
from foldwise.tables.parse.spelling import key
from foldwise.tables.problem.problem import Problem
from foldwise.tables.problem.words import (
    names_a_follow_up,
    names_a_span,
    names_a_start,
    names_an_endpoint,
    names_only_a_status,
)

FEWEST_ROWS = 10  # that show a link which chance would not make
CLOSE = 0.5  # the rank correlation from which any length of time follows the follow-up


def second_outcomes(problem: Problem) -> Iterator[Finding]:
    """Stop for another follow-up or status, such as death's beside relapse's; point to a doubt."""
    if problem.roles.features:
        return
    rows = np.random.default_rng(0).permutation(len(problem.y))[:SAMPLE]
    X, y, target = problem.X[rows], problem.y[rows], problem.roles.target
    found, later = dict[str, bool | None](), []  # True is beyond doubt, and None is cleared
    for name, column in zip(problem.frame, X.T, strict=True):
        known = ~np.isnan(column)
        values, own = column[known], y[known]
        if names_a_start(name) and values.any() and (values < own["followup"]).all():
            _refuse_late_starts(name, values, own["followup"])
        if _is_filled_later(known, y["followup"]):
            later.append(name)
        if _names_a_status(problem, name) and _may_be_a_status(problem, name, values):
            links = (abs(_link(values, own[field])[1]) for field in ("event", "followup"))
            found[name] = names_an_endpoint(name) and max(links) > CLEARLY
        elif name not in problem.levels:
            found[name] = _is_a_follow_up(name, target, values, own["followup"])
    names = [name for name, is_sure in found.items() if is_sure is not None]
    if any(found.values()):  # a table with one second outcome has its other parts too
        raise refusal(problem, names, _cause(names, "looks like"))
    if later:
        cause = (
            f"{_each(later)} is filled in only where the follow-up was long enough, as a value "
            "recorded during it would be"
        )
        raise refusal(problem, later, cause)
    if names:
        yield suspicion(problem, names, _cause(names, "may be"))


def restated_outcome(problem: Problem) -> Iterator[Finding]:
    """Check the follow-up as a number, and the status and the outcome at the horizon as classes."""
    y, roles, horizon = problem.y, problem.roles, problem.outcome.horizon
    as_number = replace(roles, target=str(roles.followup))
    found = [*restatements(problem.with_findings([], roles=as_number, y=y["followup"]))]
    is_rival = y["competing"] if "competing" in (y.dtype.names or ()) else np.zeros(len(y), bool)
    ways = [(y["event"], np.ones(len(y), bool))]
    if is_rival.any():
        ways.append((y["event"] | is_rival, ways[0][1]))
    if horizon is not None:
        is_early = y["followup"] <= horizon
        ways.append((y["event"] & is_early, y["event"] | is_rival | ~is_early))
    for classes, is_known in ways:
        if np.ptp(classes[is_known].astype(int)):
            found += giveaways_of(problem, classes, is_known)
    yield from dict.fromkeys(found)


def time_as_a_follow_up(problem: Problem) -> Iterator[Finding]:
    """Question a `time` that is another follow-up, and not a place in the calendar."""
    name = problem.roles.time
    if name is None or (values := problem.descriptors["time"]).dtype.kind == "M":
        return
    if _is_a_follow_up(name, problem.roles.target, values, problem.y["followup"]):
        sentence = (
            f"{quoted(name)} looks like a follow-up time, but --time is for when each row began; "
            "give it the date of entry, or drop it, since --followup already has the time."
        )
        yield Finding(TIME_IS_A_FOLLOW_UP, sentence, (name,), is_open=True)


def _is_filled_later(known: np.ndarray, times: np.ndarray) -> bool:
    if min(known.sum(), (~known).sum()) < FEWEST_ROWS:
        return False
    longest_gap, shortest_filled = np.quantile(times[~known], 0.99), np.quantile(times[known], 0.01)
    return bool(longest_gap < shortest_filled)


def _names_a_status(problem: Problem, name: str) -> bool:
    """Textbooks pair a time t1 with a status d1."""
    time = re.sub("^d(elta)?", "t", key(name))
    is_paired = time != key(name) and time in map(key, problem.table.frame)
    return is_paired or names_only_a_status(name)


def _may_be_a_status(problem: Problem, name: str, values: np.ndarray) -> bool:
    labels = problem.levels.get(name, [0])
    if isinstance(labels[0], str):
        return set(map(key, labels)) in TWO_WAYS or any(map(names_only_a_status, labels))
    return len(pd.unique(values)) <= MOST_STATUSES


def _is_a_follow_up(name: str, target: str, values: np.ndarray, times: np.ndarray) -> bool | None:
    """Judge a column of numbers: True if surely a follow-up, False if perhaps, or else None."""
    is_named = names_a_follow_up(name, target)
    if len(pd.unique(values)) < (3 if is_named else min(FEWEST_TIMES, max(len(values) / 3, 3))):
        return None
    if _is_tied_to(values, times):
        return True
    if not (is_named or names_a_span(name, target)):
        return None
    correlation, z = _link(values, times)
    if z > CLEARLY:
        return is_named or correlation > CLOSE
    is_within = (values <= times).all() and np.mean(values[:, None] > times[:100]) * len(values) > 3
    return False if is_named or is_within else None


def _is_tied_to(values: np.ndarray, times: np.ndarray) -> bool:
    """Say whether values often equal their own row's time, or never pass it, as no other row's."""
    ordered, n = np.sort(times), len(times)
    below, up_to = (np.searchsorted(ordered, values, side).sum() / n for side in ("left", "right"))
    if (values == times).sum() > max(5 * (up_to - below) + FEWEST_ROWS, n / 10):
        return True
    sides = ((values > times).sum(), below), ((values < times).sum(), n - up_to)
    return any(50 * seen + max(FEWEST_ROWS, n / 20) < by_chance for seen, by_chance in sides)


def _link(values: np.ndarray, others: np.ndarray) -> tuple[float, float]:
    """Return the rank correlation, and its z."""
    a, b = (pd.Series(each).rank().to_numpy() - (len(each) + 1) / 2 for each in (values, others))
    correlation = float(a @ b / (np.sqrt((a @ a) * (b @ b)) or 1))
    return correlation, correlation * len(values) ** 0.5


def _refuse_late_starts(name: str, values: np.ndarray, times: np.ndarray) -> None:
    if _is_tied_to(values, times):
        raise FoldwiseError(
            f"{quoted(name)} looks like the time at which a row joins the follow-up, but every row "
            "must be followed from time 0; give each person one row, with the time since entry "
            "and the values that were known then."
        )


def _cause(names: list[str], verb: str) -> str:
    return (
        f"{_each(names)} {verb} a second follow-up time or status, which is not known when the "
        "follow-up starts"
    )


def _each(names: list[str]) -> str:
    return f"{'' if len(names) == 1 else 'Each of '}{named(names)}"
