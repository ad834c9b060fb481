"""A predictor that orders the events perfectly, so that Cox's likelihood has no optimum."""

from collections.abc import Iterator

import numpy as np

from foldwise.common.errors import listing
from foldwise.tables.findings import Finding, named, quoted
from foldwise.tables.parse.spelling import tidy
from foldwise.tables.problem.problem import Problem


def endless_coefficients(problem: Problem) -> Iterator[Finding]:
    """Name the columns and labels, which the fitted model knows only by their positions."""
    times, is_event = problem.y["followup"], problem.y["event"]
    latest_first = np.lexsort((is_event, -times))
    found = {}
    for name, column in zip(problem.frame, problem.X.T, strict=True):
        if name in problem.levels:
            labels = np.array([*map(tidy, problem.levels[name]), "a gap"], object)
            codes = np.nan_to_num(column, nan=len(labels) - 1).astype(np.intp)
            if len(apart := _labels_apart(codes, times, is_event)):
                found[name] = f"{quoted(name)} ({named(labels[apart], 3)})"
        elif _is_extreme_at_events(column[latest_first], is_event[latest_first]):
            found[name] = quoted(name)
    if found:
        sentence = (
            f"For {listing(found.values(), 4)}, some rows have none of the events or all the "
            "earliest, so a plain Cox model's coefficient runs off to infinity; merge rare labels, "
            "leave the column out, or use --model ridge."
        )
        yield Finding("separation", sentence, tuple(found), "--model ridge", is_open=True)


def _labels_apart(codes: np.ndarray, times: np.ndarray, is_event: np.ndarray) -> np.ndarray:
    """Find the labels that have no event, or every event for as long as they are followed."""
    sizes, events = np.bincount(codes), np.bincount(codes, is_event)
    last = np.zeros(len(sizes))
    np.maximum.at(last, codes, times)
    meanwhile = np.searchsorted(np.sort(times[is_event]), last, side="right")
    return np.flatnonzero((sizes > 0) & ((events == 0) | (events == meanwhile)))


def _is_extreme_at_events(values: np.ndarray, is_event: np.ndarray) -> bool:
    """Say whether each event has the greatest value of the rows at risk, or each the least."""
    if np.isnan(values).any():
        values = np.nan_to_num(values, nan=np.nanmedian(values))
    ends = (extreme.accumulate(values) for extreme in (np.maximum, np.minimum))
    return bool(np.ptp(values)) and any((end == values)[is_event].all() for end in ends)
