"""Reads a logistic regression's penalty, which is `C`, or from scikit-learn 1.10 also `alpha`."""

from typing import Any

import numpy as np

from foldwise.common.errors import is_number
from foldwise.engine.steps import Step


def strength_of(model: Step) -> float:
    """Return 1 / C: zero for no penalty, and NaN for a setting that the estimator would refuse."""
    C: Any = model.get("C") if hasattr(model.estimator, "C") else "deprecated"
    alpha = model.get("alpha") if hasattr(model.estimator, "alpha") else None
    if C == "deprecated":
        return (
            float(alpha)
            if alpha is not None and is_number(alpha) and 0 <= alpha < np.inf
            else np.nan
        )
    return 1 / float(C) if is_number(C) and C > 0 and alpha in (None, 1) else np.nan
