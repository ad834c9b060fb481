"""Which columns say something that the earlier ones don't."""

import numpy as np

DETERMINED = 1e-9  # a column with less of its length left over adds nothing
_ROUNDING = 1e-14


def centred(
    columns: np.ndarray, weights: np.ndarray | None, intercept: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Return the columns about their means, with rows times the roots of their weights.

    A constant column comes out as exact zeros. Without an intercept, the means are zero.
    """
    means = np.average(columns, axis=0, weights=weights) * intercept
    rows = columns - means
    drift = np.average(rows, axis=0, weights=weights) * intercept
    rows -= drift
    if weights is not None:
        rows *= np.sqrt(weights / weights.max())[:, None]
    rows[:, np.abs(rows).max(axis=0) <= _ROUNDING * np.abs(means)] = 0
    if weights is not None:
        rows *= np.sqrt(weights.max())
    return rows, means + drift


def independent_columns(X: np.ndarray, weights: np.ndarray | None, intercept: bool) -> np.ndarray:
    """Mark each column that the intercept and the marked columns before it don't determine."""
    root = np.asarray(np.linalg.qr(centred(X, weights, intercept)[0], mode="r"))
    basis, kept = np.zeros((len(root), len(root))), np.zeros(X.shape[1], bool)
    for index, column in enumerate(root.T):
        known, rest = basis[: kept.sum()], column
        for _ in range(2):  # the second pass removes the rounding of the first
            rest = rest - (known @ rest) @ known
        if (length := np.linalg.norm(rest)) > DETERMINED * np.linalg.norm(column):
            basis[len(known)], kept[index] = rest / length, True
    return kept
