"""Finds the columns of which a target is a sum or a product, up to rounding."""

from itertools import product

import numpy as np

from foldwise.tables.parse.column import FEW

MOST_PARTS = 100
SPARE_ROWS = 15  # beyond one for each part
SIGNIFICANT = 16  # the F statistic from which a column is a part
AGREEING = 0.95  # of the rows; the others may be slips
EXPLAINED = 0.99  # of the variance; rounding so coarse that it leaves more proves nothing
CLOSE = 5e-4  # of the target's spread: a miss that a few significant figures leave
PRECISION = 1e-6  # of a number whose rounding can't be seen, relative to its size


def parts_of(X: np.ndarray, y: np.ndarray) -> list[int]:
    """Return the columns that give `y`, if any do. A product is a sum of logarithms."""
    with np.errstate(all="ignore"):
        tries = (_parts_on_scale(X, y, *logs) for logs in product((False, True), repeat=2))
        return sorted(next(filter(None, tries), []))


def _parts_on_scale(X: np.ndarray, y: np.ndarray, log_X: bool, log_y: bool) -> list[int]:
    """Fit a sum, and again without the rows that fit worst, since slips must not hide it."""
    terms, total = np.log(np.abs(X)) if log_X else X, np.log(np.abs(y)) if log_y else y
    rows = np.flatnonzero(np.isfinite(total))
    for is_trimmed in False, True, True:
        if len(rows) <= SPARE_ROWS or not np.ptp(total[rows]):
            break
        parts = _selected(terms[rows], total[rows])
        known = np.isfinite(terms[:, parts]).all(axis=1) & np.isfinite(total)
        rows = rows[known[rows]]
        if len(rows) < max(len(parts) + SPARE_ROWS, len(y) / 3):
            break
        slopes, misses = _fitted(terms[:, parts], total, rows)
        if misses[rows].var() < total[rows].var() / 2:
            blur = np.array([_rounding(X[known, j], log_X) for j in parts])
            if _is_exact(slopes, misses[known], total[known], blur, _rounding(y[known], log_y)):
                return parts
        elif is_trimmed:
            break
        rows = np.flatnonzero(known)
        rows = rows[np.argsort(np.abs(misses[rows]))[: int(AGREEING * len(rows))]]
    return []


def _selected(X: np.ndarray, y: np.ndarray) -> list[int]:
    """Choose columns by forward selection, then drop those that the others make needless."""
    n, known = len(y), np.isfinite(X)
    Z = np.where(known, X, 0)
    Z = (Z - Z.sum(axis=0) / known.sum(axis=0).clip(1)) * known
    Z /= np.linalg.norm(Z, axis=0).clip(1e-300)
    y = (y - y.mean()) / np.linalg.norm(y - y.mean())
    most = min(MOST_PARTS, n // 2, Z.shape[1])
    parts: list[int] = []
    basis, left, sizes = np.empty((n, 0)), y, (Z * Z).sum(axis=0)
    while len(parts) < most and left @ left > 1e-20:
        gains = np.where(sizes > 1e-10, (left @ Z) ** 2 / sizes, 0)
        best = int(gains.argmax())
        # Where every column can be tried, weak ones may still add up.
        least = 0 if most == Z.shape[1] else 2 * np.log(Z.shape[1]) * (left @ left) / n
        if gains[best] <= least:
            break
        new = Z[:, best] - basis @ (Z[:, best] @ basis)
        new /= np.linalg.norm(new)
        basis, left = np.column_stack([basis, new]), left - new * (new @ left)
        sizes = sizes - (new @ Z) ** 2
        parts.append(best)
    noise = max(left @ left / (n - len(parts) - 1), 1e-16)
    inverse = np.linalg.pinv(basis.T @ Z[:, parts])
    slopes, inverse = inverse @ (y @ basis), inverse @ inverse.T
    while parts and (losses := slopes**2 / inverse.diagonal()).min() < SIGNIFICANT * noise:
        worst = int(losses.argmin())
        kept, share = np.arange(len(parts)) != worst, inverse[worst] / inverse[worst, worst]
        slopes = (slopes - share * slopes[worst])[kept]
        inverse = (inverse - np.outer(share, inverse[worst]))[np.ix_(kept, kept)]
        del parts[worst]
    return parts


def _fitted(X: np.ndarray, y: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the slopes of least squares on some rows, and the misses on all."""
    X, y = X - X[rows].mean(axis=0), y - y[rows].mean()
    scales = np.abs(X[rows]).max(axis=0).clip(1e-300)
    slopes = np.linalg.lstsq(X[rows] / scales, y[rows])[0] / scales
    return slopes, y - X @ slopes


def _rounding(values: np.ndarray, as_log: bool) -> np.ndarray:
    """Return the step to which each value was rounded, or what that makes of its logarithm."""
    sizes = np.abs(values)
    step = 0.0
    for unit in 10.0 ** np.arange(6, -7, -1):
        is_multiple = np.abs(sizes - (sizes / unit).round() * unit) <= 1e-7 * sizes
        if is_multiple.mean() >= 0.99:
            step = unit
            break
    steps = np.maximum(step, PRECISION * sizes)
    return steps / sizes if as_log else steps


def _is_exact(
    slopes: np.ndarray, misses: np.ndarray, y: np.ndarray, blur: np.ndarray, own: np.ndarray
) -> bool:
    """Say whether rounding explains the misses: that of `y`, or in a plain formula the parts' too.

    With any weights allowed, the parts' rounding would excuse every close fit to whole numbers.
    """
    if len(slopes) == 1 and len(np.unique(y)) <= FEW:  # two coarse ratings may well agree as often
        return False
    is_sum = np.ptp(np.abs(slopes)) < 0.05 * np.abs(slopes).max()
    has_powers = np.abs(slopes - slopes.round()).max() < 0.05 and np.abs(slopes).max() < 3.5
    is_plain = len(slopes) > 1 and (is_sum or has_powers)
    steps = np.sqrt(own**2 + is_plain * (slopes**2 @ blur**2))
    agree = np.abs(misses) <= 0.6 * steps + CLOSE * np.median(np.abs(y - np.median(y)))
    return bool(agree.mean() >= AGREEING and misses[agree].var() < (1 - EXPLAINED) * y[agree].var())
