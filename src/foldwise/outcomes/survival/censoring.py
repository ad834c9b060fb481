"""Weights that let the rows whose fate is known at a horizon stand for those that were censored.

They assume that censoring doesn't depend on the predictors. They average one, and the weighted
share of events is the Kaplan-Meier risk, or with competing events the Aalen-Johansen.
"""

import numpy as np

from foldwise.common.errors import FoldwiseError, is_number
from foldwise.common.spelling import keyword
from foldwise.metrics.arithmetic import ratio, rows_by_label
from foldwise.outcomes.survival.target import CENSORED, EVENT

FEWEST_FOLLOWED = 10  # beyond the horizon, or a tenth of a small table


def horizon_weights(y: np.ndarray, weights: np.ndarray, horizon: float, closes: bool) -> np.ndarray:
    """Return one over each row's chance of being seen, or zero if it is censored by the horizon.

    If the follow-up `closes` at the horizon, the rows that end there count as followed.
    """
    found = np.empty(len(y))
    for rows in rows_by_label(y["site"]) if y["site"].any() else [np.arange(len(y))]:
        times, places = np.unique_inverse(y["time"][rows])
        is_early = times < horizon if closes else times <= horizon
        is_lost = (y["cause"][rows] == CENSORED) & is_early[places]
        lost = np.bincount(places, weights[rows] * is_lost)
        later = np.r_[np.cumsum(np.bincount(places, weights[rows])[:0:-1])[::-1], 0]
        # An event at the same time leaves the risk set first.
        seen = np.r_[1, np.cumprod(np.where(lost > 0, ratio(later, later + lost), 1))]
        # At a site whose follow-up ends too soon, the early events would stand for everyone.
        is_lost |= len(rows) < len(y) and seen[-1] == 0
        found[rows] = np.where(is_lost | (seen[places] == 0), 0, ratio(1, seen[places]))
    return found


def check_horizon(y: np.ndarray, weights: np.ndarray | None, horizon: float) -> bool:
    """Refuse a horizon that these rows say too little of. Say whether follow-up closes there."""
    name = keyword("horizon")
    if not (is_number(horizon) and 0 < horizon < np.inf):
        raise FoldwiseError(f"{name} is {horizon!r}; give a time above 0, in the follow-up's unit.")
    y = y if weights is None else y[weights > 0]
    times, events = np.sort(y["time"]), y["time"][y["cause"] == EVENT]
    fewest = int(np.clip(len(y) // 10, 1, FEWEST_FOLLOWED))
    followed = f"Follow-up runs from {times[0]:g} to {times[-1]:g}"
    if horizon > times[-fewest]:
        raise FoldwiseError(
            f"{name} is {horizon:g}, which too few rows reach ({(times >= horizon).sum():,}). "
            f"{followed}; check its unit. The latest horizon that works is {times[-fewest]:.15g}."
        )
    if not (events <= horizon).any():
        raise FoldwiseError(
            f"No event comes by the horizon, {horizon:g}; the first is at {events.min():g}. "
            f"{followed}; give {name} in the same unit."
        )
    return bool(horizon == times[-fewest])
