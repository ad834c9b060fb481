"""Logistic regression whose penalty is `C` under every version of scikit-learn."""

from typing import Any, Self

import numpy as np
from sklearn import linear_model

from foldwise.common.errors import FoldwiseError, is_number


class LogisticRegression(linear_model.LogisticRegression):
    """scikit-learn's estimator, which from version 1.10 wants `alpha` = 1 / C in place of `C`.

    Through this one, a named model's knob and its values mean the same in every version.
    """

    def __init__(
        self,
        *,
        C: float = 1.0,
        l1_ratio: float = 0.0,
        tol: float = 1e-4,
        fit_intercept: bool = True,
        class_weight: Any = None,
        random_state: Any = None,
        solver: str = "lbfgs",
        max_iter: int = 100,
    ) -> None:
        super().__init__(
            l1_ratio=l1_ratio,
            tol=tol,
            fit_intercept=fit_intercept,
            class_weight=class_weight,
            random_state=random_state,
            solver=solver,
            max_iter=max_iter,
        )
        self.C = C

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit scikit-learn's own estimator, and take on what it learnt."""
        if not (is_number(self.C) and self.C > 0):
            raise FoldwiseError(f"C is {self.C!r}; give a number above zero.")
        settings = self.get_params()
        if sample_weight is not None and self.solver == "saga":
            # Its steps assume weights of at most one. The optimum is the same.
            most = np.max(sample_weight)
            sample_weight, settings["C"] = np.divide(sample_weight, most), self.C * most
        if hasattr(self, "alpha"):
            settings["alpha"] = 1 / settings.pop("C")
        fitted = linear_model.LogisticRegression(**settings).fit(X, y, sample_weight)
        self.__dict__ |= {name: v for name, v in vars(fitted).items() if name.endswith("_")}
        return self
