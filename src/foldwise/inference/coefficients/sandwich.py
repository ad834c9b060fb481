"""Standard errors of coefficients that allow for sampling weights and for groups."""

import numpy as np

from foldwise.metrics.arithmetic import rows_by_label

_WHOLE = 1 - 1e-9  # a leverage from which a unit alone decides some coefficient


def sandwich_errors(
    design: np.ndarray, residuals: np.ndarray, curvatures: np.ndarray, groups: np.ndarray | None
) -> np.ndarray:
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
        for rows in rows_by_label(groups):
            left, singular, right = np.linalg.svd(basis[rows], full_matrices=False)
            is_whole = singular**2 > _WHOLE
            gains = singular / np.where(is_whole, np.inf, 1 - singular**2)
            steps.append((scaled[rows] @ left * gains) @ right)
            lone.append(right[is_whole])
        changes, alone = np.array(steps), np.vstack(lone)
    reach = np.linalg.norm(alone @ inverse.T, axis=0) / np.linalg.norm(inverse, axis=1)
    return np.where(reach > 1e-6, np.inf, np.linalg.norm(changes @ inverse.T, axis=0))
