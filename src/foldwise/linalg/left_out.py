"""Leave-one-out predictions of linear fits, from the fit to all rows.

Rows are centred on the fit's means, and `mass` is the total weight (infinite without an
intercept). NaN marks a prediction that must come from refitting.
"""

import numpy as np

from foldwise.linalg.solve import Spectrum, truncated_solve

LEAST_SLACK = 1e-4  # below this, dividing by one minus the leverage loses too many digits
MOST_RESCALING = 0.5  # the share of a variance that one row may hold; the series slows beyond it


def from_leverage(
    y: np.ndarray, fitted: np.ndarray, leverage: np.ndarray, least_slack: float = LEAST_SLACK
) -> np.ndarray:
    """Apply the hat formula to `fitted` and `leverage` (c, m), which it overwrites."""
    slack = np.subtract(1, leverage, out=leverage)
    if not slack.min() > least_slack:
        slack[~(slack > least_slack)] = np.nan
    fitted -= y
    fitted /= slack
    fitted += y
    return fitted


def ridge_left_out(
    spectrum: Spectrum,
    penalties: np.ndarray,
    rows: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray | None,
    mass: float,
    least_slack: float = LEAST_SLACK,
) -> np.ndarray:
    """Predict each of `rows` (m, p) by ridge regression on all the others: (c, m)."""
    inverse = spectrum.inverse(penalties)
    rotated = rows @ spectrum.vectors
    fitted = (inverse * spectrum.response) @ rotated.T
    leverage = inverse @ np.square(rotated, out=rotated).T
    leverage += 1 / mass
    if weights is not None:
        leverage *= weights
    return from_leverage(y, fitted, leverage, least_slack)


def rescaled_ridge_left_out(
    spectrum: Spectrum,
    penalties: np.ndarray,
    rows: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    mass: float,
    relief: np.ndarray,
) -> np.ndarray:
    """Do the same where leaving out a row also lowers each column's penalty by a share `relief`.

    That is what a scaler does. The row's own term is a rank-one update, and the change of
    penalty a Neumann series that shrinks by at least `relief.max()` with each term.
    """
    vectors, rotated = spectrum.vectors, rows @ spectrum.vectors
    inverse = spectrum.inverse(penalties)[:, None, :]  # (c, 1, r)
    stretch = 1 / np.maximum(1 - weights / mass, LEAST_SLACK)  # the mean moves away from the row
    unsafe = relief.max(axis=1) > MOST_RESCALING
    relief = np.where(unsafe[:, None], 0, relief)

    def dot(left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return np.einsum("...r,...r->...", left, right)

    direction = inverse * rotated  # (c, m, r)
    slack = 1 - weights / mass - weights * dot(direction, rotated)
    unsafe = unsafe | (slack < LEAST_SLACK)
    gain = np.where(unsafe, 0, weights / np.maximum(slack, LEAST_SLACK))

    def solve_without_row(right: np.ndarray) -> np.ndarray:
        return inverse * right + direction * (gain * dot(direction, right))[..., None]

    term = solve_without_row(spectrum.response - rotated * (weights * stretch * y)[:, None])
    predicted = dot(term, rotated)
    shape, flat = term.shape, (-1, term.shape[-1])
    for _ in range(int(np.log(1e-12) / np.log(max(relief.max(), 1e-6))) + 1):
        relieved = (term.reshape(flat) @ vectors.T).reshape(shape) * relief
        back = (relieved.reshape(flat) @ vectors).reshape(shape)
        term = solve_without_row(back * penalties[:, None, None])
        predicted += dot(term, rotated)
    return np.where(unsafe, np.nan, y + stretch * (predicted - y))


def truncated_left_out(
    root: np.ndarray,
    basis: np.ndarray,
    rows: np.ndarray,
    y: np.ndarray,
    share: np.ndarray,
    scales: np.ndarray,
    cutoff: float,
) -> np.ndarray:
    """Do the same for least squares that drops weak directions, which differ from row to row.

    `basis` (m, p + 1) and `root` are the QR factors of [X, y], `share` is each row's part of the
    total weight, and `scales` (m, p) is what a scaler divides by without the row.
    """
    stretch = 1 / np.maximum(1 - share, LEAST_SLACK)
    slack = 1 - stretch * np.einsum("mq,mq->m", basis, basis)
    shrink = stretch / (1 + np.sqrt(np.maximum(slack, 0)))
    roots = root - (shrink[:, None] * basis)[:, :, None] * (basis @ root)[:, None, :]
    roots[:, :, :-1] /= scales[:, None, :]
    predicted = np.einsum("mp,mp->m", truncated_solve(roots, cutoff)[0], rows / scales)
    return np.where(slack * (1 - share) > LEAST_SLACK, y + stretch * (predicted - y), np.nan)[None]


def dual_left_out_errors(
    spectrum: Spectrum, penalties: np.ndarray, constant: np.ndarray | None
) -> np.ndarray:
    """Return the leave-one-out residuals (c, n) from the spectrum of the rows' kernel.

    `constant` is the unit eigenvector that stands for the intercept, and has no penalty.
    """
    inverse = spectrum.inverse(penalties)
    diagonal = inverse @ (spectrum.vectors**2).T
    if constant is not None:
        diagonal -= (inverse @ (constant @ spectrum.vectors) ** 2)[:, None] * constant**2
    return spectrum.solve(penalties) / diagonal
