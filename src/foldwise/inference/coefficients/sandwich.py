"""Standard errors of coefficients that allow for sampling weights and for groups."""

import numpy as np

from foldwise.inference.coefficients.wald import Covariance

_WHOLE = 1 - 1e-9  # a leverage from which a unit alone decides some coefficient


def sandwich(
    design: np.ndarray, residuals: np.ndarray, curvatures: np.ndarray, groups: np.ndarray | None
) -> Covariance:
    """Add up the squares of the one-step change from leaving out each row or group (HC3, CR3).

    `residuals` and `curvatures` are each row's, times its weight. A coefficient that rests on one
    row or group gets an infinite error.
    """
    spread = np.sqrt(curvatures)
    basis, root = np.linalg.qr(design * spread[:, None])
    inverse, scaled = np.linalg.inv(root), residuals / np.where(spread > 0, spread, 1)
    if groups is None:
        leverage = np.einsum("nd,nd->n", basis, basis)
        alone = basis[leverage > _WHOLE]
        changes = basis * (scaled / np.where(leverage > _WHOLE, np.inf, 1 - leverage))[:, None]
    else:
        steps, lone = [], []
        for rows in _by_size(groups):
            left, singular, right = np.linalg.svd(basis[rows], full_matrices=False)
            is_whole = singular**2 > _WHOLE
            gains = singular / np.where(is_whole, np.inf, 1 - singular**2)
            steps.append(((scaled[rows][:, None] @ left * gains[:, None]) @ right)[:, 0])
            lone.append(right[is_whole])
        changes, alone = np.vstack(steps), np.vstack(lone)
    return Covariance(inverse, np.asarray(np.linalg.qr(changes, mode="r")), alone)


def _by_size(groups: np.ndarray) -> list[np.ndarray]:
    """List the rows (groups, size) of the groups of each size, which can be solved at once."""
    order, sizes = np.argsort(groups, kind="stable"), np.unique_counts(groups).counts
    starts = sizes.cumsum() - sizes
    return [order[starts[sizes == size, None] + np.arange(size)] for size in np.unique(sizes)]


def sandwich_errors(
    design: np.ndarray, residuals: np.ndarray, curvatures: np.ndarray, groups: np.ndarray | None
) -> np.ndarray:
    """Return each coefficient's standard error by `sandwich`."""
    return sandwich(design, residuals, curvatures, groups).errors(np.eye(design.shape[1]))
