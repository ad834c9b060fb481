"""A target with too few events, or whose numbers may be classes."""

from collections.abc import Iterator

import pandas as pd

from foldwise.common.spelling import option
from foldwise.tables.checks.values import looks_like_codes
from foldwise.tables.findings import Finding, counted, quoted
from foldwise.tables.problem.problem import Problem

EVENTS_A_TERM = 10  # the customary least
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
    terms = problem.terms
    if events >= min(max(FEWEST_EVENTS, EVENTS_A_TERM * terms), ENOUGH_EVENTS):
        return
    if problem.target.rule:
        which = f"{'have' if rarest else 'lack'} the event in {quoted(name)}"
    else:
        which = f"have the class {quoted(rarest)} in {quoted(name)}"
    sentence = (
        f"Too few events: only {events:,} of {len(problem.y):,} rows {which}, for "
        f"{counted(terms, 'predictor term')}, so the model and its scores are unstable; "
        "collect more, or name fewer predictors in --features."
    )
    yield Finding("few events", sentence, (name,), "--features", is_open=True)
