"""Any loss with an L1 or elastic-net penalty, for s training sets and c penalties."""

import numpy as np

from foldwise.common.threads import spread
from foldwise.linalg.glm.loss import Loss
from foldwise.linalg.glm.proximal_newton import Compressed, follow
from foldwise.linalg.glm.ridge_path import Solutions

MOST_MEMBERS = 2500  # a larger working set's Hessian costs more than the estimator's own solver
UNPENALISED = 2.0**-70  # a unit so small that its coefficient's penalty is lost in rounding


def lasso_path(
    loss: Loss,
    weights: np.ndarray,
    units: np.ndarray,
    strengths: np.ndarray,
    l1_ratio: float,
    accuracy: float,
) -> Solutions:
    """Fit with `weights` (s, n), penalising each coefficient times its column's `units` (s, q).

    The last column's unit is zero if it is a free intercept. `strengths` are (c,), or (s, c).
    """
    if loss.is_sparse:
        by_column = loss.by_column
        parts = (
            by_column.data,
            by_column.indices.astype(np.uint32),
            by_column.indptr.astype(np.int64),
        )
    else:
        parts = loss.design.T.ravel(), np.empty(0, np.uint32), np.arange(loss.width + 1) * loss.n
    # With several classes, one intercept stays at zero, since only their differences matter.
    intercepts = np.arange(max(loss.outputs - 1, 1)) * loss.width + loss.width - 1
    free = intercepts[: 0 if units[0, -1] else None]
    design, compiled, units = (
        Compressed(*parts),
        loss.compiled(),
        np.where(units > 0, units, UNPENALISED),
    )
    strengths = strengths * np.ones((len(weights), 1))
    l1, l2 = strengths * l1_ratio, strengths * (1 - l1_ratio)
    weights = np.ascontiguousarray(weights)
    optima = np.full((*strengths.shape, loss.size), np.nan)

    def solve(fit: int) -> None:
        follow(
            design,
            compiled,
            weights[fit],
            units[fit],
            free,
            l1[fit],
            l2[fit],
            accuracy,
            MOST_MEMBERS,
            optima[fit],
        )

    spread(solve, range(len(weights)), 50.0 * len(weights) * (l1.shape[1] + 5) * loss.design.size)
    by_output = optima.reshape(*optima.shape[:2], loss.outputs, loss.width)
    by_output /= units[:, None, None]
    if len(free) and loss.outputs > 1:
        by_output[..., -1] -= by_output[..., -1].mean(axis=-1, keepdims=True)
    return Solutions(optima)
