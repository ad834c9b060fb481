"""A target with too few events, or whose numbers may be classes."""

from collections.abc import Iterator

import pandas as pd

from foldwise.common.spelling import option
from foldwise.tables.checks.sample_size import ASSUMED_SHARE, minimum_for
from foldwise.tables.checks.values import looks_like_codes
from foldwise.tables.findings import Finding, counted, quoted
from foldwise.tables.problem.problem import Problem
from foldwise.tables.problem.words import may_name_no_event

# With this share of Riley's rows, at a guessed R², effects shrink by a quarter, not a tenth.
FAR_SHORT = 0.4
FEWEST_EVENTS = 20
ENOUGH_EVENTS = 200  # from here on, held-out scores show well enough what the predictors cost


def few_values(problem: Problem) -> Iterator[Finding]:
    """Find a target that is treated as an amount but may hold classes."""
    if looks_like_codes(problem.y):
        name, low = problem.roles.target, problem.y.min()
        remedy = option("event", f">{low:g}")
        sentence = (
            f"{quoted(name)} holds only a few whole numbers, predicted as amounts; if they are "
            f"classes, add {option('categorical', name)}, or make two of them, as with {remedy}."
        )
        yield Finding("integer target", sentence, (name,), remedy, is_open=True)


def few_events(problem: Problem) -> Iterator[Finding]:
    """Find a rarest class that is small, in itself or beside the number of predictors."""
    counts, name = pd.Series(problem.y).value_counts(), problem.roles.target
    rarest, events = counts.index.tolist()[-1], int(counts.iloc[-1])
    if problem.target.rule:
        which = f"{'have' if rarest else 'lack'} the event in {quoted(name)}"
    else:
        which = f"have the class {quoted(rarest)} in {quoted(name)}"
    return _too_few(problem, events, which)


def few_followed_events(problem: Problem) -> Iterator[Finding]:
    """Find too few events to fit a model to, or by the horizon too few to score it."""
    y, horizon = problem.y, problem.outcome.horizon
    which = f"have the event in {quoted(problem.roles.target)}"
    if horizon is not None:
        early = int((y["event"] & (y["followup"] <= horizon)).sum())
        if early < min(FEWEST_EVENTS, problem.rarest):
            return _too_few(problem, early, f"{which} by the horizon", "choose a later horizon")
    return _too_few(problem, problem.rarest, which)


def doubtful_event(problem: Problem) -> Iterator[Finding]:
    """Question a 1 that was taken for the event, under a name that is used both ways."""
    name = problem.roles.target
    if problem.roles.event is None and may_name_no_event(name):
        sentence = (
            f"In {quoted(name)}, 1 or yes is taken for the event; if it means that the row was "
            "censored, name the other status with --event."
        )
        yield Finding("event", sentence, (name,), "--event", is_open=True)


def _too_few(
    problem: Problem, events: int, which: str, remedy: str = "name fewer predictors in --features"
) -> Iterator[Finding]:
    if events >= ENOUGH_EVENTS:
        return
    n, least = len(problem.y), minimum_for(problem)
    if events >= FEWEST_EVENTS and n >= FAR_SHORT * least.against_overfitting:
        return
    riley = (
        f" (Riley's minimum is {least.rows:,} rows, if they explain {ASSUMED_SHARE:.0%} of what "
        "can be)"
    )
    sentence = (
        f"Too few events: only {events:,} of {n:,} rows {which}, for "
        f"{counted(problem.terms, 'predictor term')}{riley * (n < least.rows)}, so the model and "
        f"its scores are unstable; collect more, or {remedy}."
    )
    yield Finding("few events", sentence, (problem.roles.target,), "--features", is_open=True)
