"""Finds the numbers that stand for a missing value, by how they stand out from their column."""

import re

import numpy as np

from foldwise.tables.parse.column import FEW

MOST_CODES = 4  # at either end, such as -9, -8, -7 and -1
# Nobody measures 999, 9998 or -77.7, so these need not repeat.
_INVENTED = re.compile(r"([6-9])\1+|9+[6-8]")


def codes_in(values: np.ndarray) -> dict[float, bool]:
    """Return the likely codes, and for each whether it is beyond reasonable doubt."""
    ends = np.fmin.reduce(values), np.fmax.reduce(values)
    if not any(end % 1 == 0 or _is_invented(end) for end in ends if np.isfinite(end)):
        return {}
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    high = _at_the_top(distinct, counts, 1)
    distinct, counts = distinct[::-1][len(high) :], counts[::-1][len(high) :]
    return _at_the_top(-distinct, counts, -1) | high


def _is_invented(value: float) -> bool:
    return _INVENTED.fullmatch(f"{abs(value):.15g}".replace(".", "")) is not None


def _at_the_top(distinct: np.ndarray, counts: np.ndarray, sign: int) -> dict[float, bool]:
    """Peel off the largest values while they could be codes, and look for a gap below them."""
    found: dict[float, bool] = {}
    for edge in range(len(distinct) - 1, max(1, len(distinct) - 1 - MOST_CODES), -1):
        value = float(distinct[edge])
        is_whole = value % 1 == 0 and (
            counts[edge] > 1 or sign * value in (0, -1, -9, 9) or edge == len(distinct) - 1
        )
        if not (is_whole or _is_invented(value)) or counts[:edge].sum() < FEW:
            break
        is_next = value - distinct[edge - 1] <= distinct[edge - 1] - distinct[edge - 2]
        if is_next and not (sign < 0 and distinct[edge - 1] <= 0 < value):
            continue
        if (is_sure := _stands_out(distinct, counts, edge, sign)) is not None:
            is_sure |= any(found.values())
            found = {sign * float(each) + 0.0: is_sure for each in distinct[edge:]}
    return found


def _stands_out(distinct: np.ndarray, counts: np.ndarray, edge: int, sign: int) -> bool | None:
    """Judge the values from `edge` on: True if surely codes, False if perhaps, or else None."""
    value, rest, below = distinct[edge], distinct[:edge], counts[:edge].cumsum()
    lower, upper = rest[np.searchsorted(below, [below[-1] / 4, 3 * below[-1] / 4])]
    gap, spread, step = value - rest[-1], upper - lower, np.median(np.diff(rest))
    span = rest[-1] - rest[min(MOST_CODES, len(rest) // FEW)]  # less any codes at the other end
    count, is_invented = counts[edge:].sum(), value > 0 and all(map(_is_invented, distinct[edge:]))
    is_scale, is_piled = len(rest) > FEW, counts[edge:].max() >= 3
    if value == 0:  # a true zero has neighbours, or skewed amounts above it
        size = -upper
        may_be = is_scale and sign < 0 and size > 1.5 * spread and gap > max(size / 10, 5 * step)
        is_sure = is_piled and 4 * count < below[-1] and gap > spread and size > 2.5 * spread
    elif sign < 0 and rest[-1] <= 0 < value:  # negative among amounts that never are
        is_far = gap > span or (is_invented and gap > 3 * step)
        may_be = (is_scale or value > 1) and (is_far or count > 1 or value in (1, 9))
        is_rare = counts[edge:].min() < 3  # then they may be the tail of a noisy measurement
        is_sure = (is_far and (is_piled or is_invented)) or (len(rest) > 2 * FEW and not is_rare)
        is_sure |= gap > 10 * span
    elif not is_scale:  # answers numbered from 1 to 5, and then 9
        is_high = is_invented or 7 <= value <= distinct[-1] == 9
        is_numbered = is_high and step == rest[-1] - rest[-2] == 1
        may_be = gap >= 3 and (is_numbered or (gap > 10 * span and (count > 1 or is_invented)))
        is_sure = (is_numbered and is_piled) or (is_invented and gap > 10 * span)
    elif is_invented:
        may_be, is_sure = gap > max(spread, span / 4), is_piled or gap > 3 * span
    else:
        is_skewed = rest[-1] - upper > 2 * (lower - rest[0])  # then a far value may be real
        may_be = (is_piled and gap > span) or (count > 1 and gap > 10 * span)
        is_sure = is_piled and gap > (20 if is_skewed else 2) * span
    return bool(is_sure) if may_be else None
