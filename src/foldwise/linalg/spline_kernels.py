"""The inner loops of the cubic smoothing spline, each O(knots).

The spline minimises Σ w (y − f)² + ∫ f''² / give. Its usual banded equations lose four digits
for every tenfold rise in the knots, and more where two nearly meet. So two sweeps, one from each
end, instead carry what the knots passed say about the value and slope at the next: a quadratic
cost with matrix J = [[a, −c], [−c, d]] and linear term b. They also carry det J and g = adj(J) b,
so that the leverages need no subtraction.
"""

from typing import Any

import numpy as np

from foldwise.linalg.compiled import kernel

MOST_LOG_GIVE = 230.0  # the fit interpolates, and the square of the give is still a number
MOST_STEPS = 200


@kernel
def _observe(known: Any, w: float, y: float) -> Any:
    a, c, d, det, b0, b1, g0, g1 = known
    return a + w, c, d, det + w * d, b0 + w * y, b1, g0 + w * y * d, g1 + w * (y * c + b1)


@kernel
def _cross(known: Any, h: float, give: float) -> Any:
    a, c, d, det, b0, b1, g0, g1 = known
    first = give * h
    second, third = first * h / 2, first * h * h / 3
    kept = 1 / (1 + a * third + 2 * c * second + d * first + det * second * second / 3)
    g0 += h * g1
    return (
        kept * (a + det * first),
        kept * (c + h * a + det * second),
        kept * (d + h * (2 * c + h * a) + det * third),
        kept * det,
        kept * (b0 + first * g0 - second * g1),
        kept * (b1 - h * b0 - second * g0 + third * g1),
        kept * g0,
        kept * g1,
    )


@kernel
def sweep(gaps: Any, w: Any, y: Any, give: float, found: Any, left: Any) -> float:
    """Fill `found` (3, m) with values, slopes and leverages per unit weight; return the df.

    `gaps` (m,) lead from each knot to the next, and `left` (m, 8) is room to work in.
    """
    known = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    for k in range(len(w)):
        known = _observe(known, w[k], y[k])
        for part in range(8):
            left[k, part] = known[part]
        known = _cross(known, gaps[k], give)
    known, df = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0), 0.0
    for k in range(len(w) - 1, -1, -1):
        known = _cross(known, gaps[k], give)
        a, c, d, det, b0, b1, g0, g1 = known  # of the right side, whose slopes point left
        A, C, D, B0, B1 = left[k, 0], left[k, 1], left[k, 2], left[k, 4], left[k, 5]
        scale = 1 / (left[k, 3] + det + A * d + a * D + 2 * C * c)
        found[0, k] = scale * (left[k, 6] + g0 + D * b0 - C * b1 + d * B0 - c * B1)
        found[1, k] = scale * (left[k, 7] - g1 + C * b0 - A * b1 - c * B0 + a * B1)
        found[2, k] = scale * (D + d)
        df += w[k] * found[2, k]
        known = _observe(known, w[k], y[k])
    return df


@kernel
def fit_df(gaps: Any, w: Any, y: Any, df: float, start: float, found: Any, left: Any) -> float:
    """Sweep with the give that has `df` degrees of freedom, and return its logarithm."""
    m = len(w)
    if df <= 2 or df >= m:
        log_give = -np.inf if df <= 2 else MOST_LOG_GIVE
        sweep(gaps, w, y, np.exp(log_give), found, left)
        return log_give
    low, high, log_give = -MOST_LOG_GIVE, MOST_LOG_GIVE, min(start, MOST_LOG_GIVE)
    last, last_miss = np.nan, np.nan
    for step in range(MOST_STEPS):
        reached = sweep(gaps, w, y, np.exp(log_give), found, left)
        if reached < df:
            low = log_give
        else:
            high = log_give
        if abs(reached - df) <= 2e-15 * df * m**0.5 or high - low < 1e-13:
            break
        # On this scale the df is nearly a straight line, so secants converge at once.
        miss = np.log((reached - 2) * (m - df) / ((m - reached) * (df - 2)))
        slope = (miss - last_miss) / (log_give - last) if step else 0.35
        last, last_miss = log_give, miss
        log_give -= miss / slope
        if not low < log_give < high or step > 20:
            log_give = (low + high) / 2
    return log_give


@kernel
def regain_df(
    df: float, trace: Any, series: Any, knot: Any, w: Any, fitted: Any, leverage: Any
) -> None:
    """Find each row's fitted value and leverage at the give that has `df` without that row.

    `trace` and `series` (m, 3, terms) are Chebyshev series in the log give, from the one that
    has `df` with all rows: of the df, and of each knot's value, leverage per unit weight, and the
    derivative of that. Rows whose give lies beyond the series get NaN.
    """
    for row in range(len(w)):
        own = series[knot[row]]
        u, last, last_miss = -1.0, np.nan, np.nan
        fitted[row] = leverage[row] = np.nan
        for step in range(20):
            total = value = level = rate = 0.0
            term, before = 1.0, u
            for k in range(len(trace)):
                total += trace[k] * term
                value += own[0, k] * term
                level += own[1, k] * term
                rate += own[2, k] * term
                term, before = 2 * u * term - before, term
            # Leaving a row out costs the derivative of −log(1 − leverage) in df.
            miss = total - w[row] * rate / (1 - w[row] * level) - df
            slope = (miss - last_miss) / (u - last) if step else trace[1]
            if abs(miss) <= 1e-14 * df or abs(miss) <= 1e-12 * slope:
                fitted[row], leverage[row] = value, w[row] * level
                break
            last, last_miss = u, miss
            u -= miss / slope
            if not abs(u) <= 1.001:
                break
