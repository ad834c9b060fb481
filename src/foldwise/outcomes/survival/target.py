"""`y` for a time to an event, as users make it and as it is held."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from foldwise.common.errors import FoldwiseError, listing
from foldwise.common.spelling import either, keyword
from foldwise.data.columns import as_column, numbers
from foldwise.outcomes.classes import Classes

CENSORED, EVENT, COMPETING = range(3)
# Rows of one `site` share a curve of censoring.
HELD = np.dtype([("time", np.float64), ("cause", np.int8), ("site", np.int32)], align=True)


def survival(followup: Any, status: Any, event: Any = None, competing: Any = None) -> np.ndarray:
    """Make `y` for a time to an event.

    Parameters
    ----------
    followup : array
        Each row's time to the event, or to the end of its follow-up, in any one unit.
    status : array
        How each row's follow-up ended.
    event : value or list, optional
        The status of the event. It is inferred only for 0/1, booleans and yes/no.
    competing : value or list, optional
        The status of an event that rules it out, such as death from another cause. The one
        status that is left means censored.

    Returns
    -------
    numpy.ndarray
        With the fields `event` and `followup`, as scikit-survival takes them, and `competing` if
        there is such a status.

    Examples
    --------
    >>> survival([5, 8, 2], ["died", "alive", "died"], event="died")["event"].tolist()
    [True, False, True]
    """
    times = _times(followup, len(np.atleast_1d(followup)))
    codes, distinct = pd.factorize(as_column("status", status, len(times)), sort=True)
    labels = distinct.tolist()
    events = _inferred(labels) if event is None else _among("event", event, labels)
    rivals = [] if competing is None else _among("competing", competing, labels)
    if set(events) & set(rivals):
        raise FoldwiseError("The same status is both the event and competing; name it only once.")
    if len(rest := [each for each in labels if each not in (*events, *rivals)]) > 1:
        raise FoldwiseError(
            f"The statuses {listing(map(repr, rest))} would all count as censored, which "
            "overstates the risk if one rules the event out; name it, as in "
            f"{keyword('competing', rest[-1])}, or give one status to all the censored rows."
        )
    is_event, is_rival = (np.array([e in some for e in labels])[codes] for some in (events, rivals))
    return packed(times, is_event, is_rival if rivals else None)


def packed(times: np.ndarray, is_event: np.ndarray, is_rival: np.ndarray | None) -> np.ndarray:
    """Lay out `y` as estimators take it."""
    fields = {"event": is_event, "followup": times}
    fields |= {} if is_rival is None else {"competing": is_rival}
    y = np.empty(len(times), [(name, values.dtype) for name, values in fields.items()])
    for name, values in fields.items():
        y[name] = values
    return y


def is_survival(y: Any) -> bool:
    """Say whether `y` is a structured array, which is how a time to an event is given."""
    return isinstance(y, np.ndarray) and y.dtype.names is not None


def held(y: Any, n: int) -> np.ndarray:
    """Check the `y` of `survival` or of scikit-survival, and code its causes."""
    kinds = "".join(y.dtype[name].kind for name in y.dtype.names or ()) if is_survival(y) else ""
    if kinds.replace("i", "f").replace("u", "f") not in ("bf", "bfb") or y.ndim != 1:
        raise FoldwiseError("y is not a time to an event; make it with fw.survival(time, status).")
    is_event, times, *is_rival = (y[name] for name in y.dtype.names)
    rows = np.zeros(n, HELD)
    rows["time"] = _times(times, n)
    rows["cause"] = np.where(is_event, EVENT, COMPETING * is_rival[0] if is_rival else CENSORED)
    return rows


def _times(followup: Any, n: int) -> np.ndarray:
    name, column = either("followup", "The follow-up"), as_column("followup", followup, n)
    if column.dtype.kind in "mM":
        raise FoldwiseError(f"{name} holds dates or durations; give numbers, such as of days.")
    times = numbers(name, column).astype(np.float64)
    if negative := int((times < 0).sum()):
        raise FoldwiseError(
            f"{name} is negative in {negative:,} of the rows; check that each ends after it "
            "starts, or leave those rows out."
        )
    return times


def evident_events(labels: Sequence[Any]) -> tuple[Any, ...] | None:
    """Find the 1, true or yes among statuses. It is lacking if all are 0, false or no."""
    words = [int(each) if isinstance(each, bool) else each for each in labels]
    for absent in ([], [0], [1], ["no"], ["yes"], ["false"], ["true"]):
        pair = np.array([*words, *absent][: max(2, len(words))], dtype=object)
        if (event := Classes.of(pair).event) is not None:
            return tuple(labels[event : event + 1])
    return None


def _inferred(labels: list[Any]) -> Sequence[Any]:
    if (events := evident_events(labels)) is not None:
        return events
    raise FoldwiseError(
        f"It isn't known which of the statuses {listing(map(repr, labels))} is the event; "
        f"name it, as in {keyword('event', labels[-1])}."
    )


def _among(role: str, given: Any, labels: list[Any]) -> list[Any]:
    values = list(given) if isinstance(given, list | tuple | set) else [given]
    for value in values:
        if value not in labels:
            raise FoldwiseError(
                f"{keyword(role)} is {value!r}, which no row has as its status; "
                f"choose from {listing(map(repr, labels))}."
            )
    return values
