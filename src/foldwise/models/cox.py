"""Cox's proportional hazards."""

import warnings
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from foldwise.common.errors import FoldwiseError, is_number, listing
from foldwise.common.spelling import either
from foldwise.data import Data, Predictions
from foldwise.linalg.risks import Baseline, risk_by
from foldwise.metrics import BUILT_IN, Truth
from foldwise.outcomes import Survival
from foldwise.outcomes.survival.target import COMPETING, EVENT, held


def is_penalty(alpha: Any, l1_ratio: Any) -> bool:
    """Say whether these settings are valid."""
    return is_number(alpha) and is_number(l1_ratio) and 0 <= alpha < np.inf and 0 <= l1_ratio <= 1


def running_off(names: list[Any]) -> str:
    """Word the warning for coefficients that have no finite optimum."""
    return (
        f"Cox's coefficient of {listing(names)} runs off to infinity, as that of a category "
        f"without events does; merge or drop it, or {either('set alpha > 0', 'use --model ridge')}."
    )


class Cox(BaseEstimator):
    """Proportional hazards, plain or with a ridge, lasso or elastic-net penalty.

    It minimises -(log partial likelihood) / n + alpha (l1_ratio |β|₁ + (1 - l1_ratio) |β|² / 2),
    with Efron's ties and the matching baseline hazard. With competing events it fits each cause,
    and combines their hazards. `y` comes from `fw.survival`.

    Parameters
    ----------
    alpha : float, default=0
        The penalty's strength. Scale the columns first if it is above 0.
    l1_ratio : float, default=0
        0 is ridge, and 1 the lasso.

    Attributes
    ----------
    coef_ : array
        The event's log hazard ratios.
    competing_coef_ : array or None
        Those of the competing event.

    Examples
    --------
    >>> from foldwise import survival
    >>> y = survival([1, 2, 3, 4, 5, 6], [1, 1, 1, 0, 1, 0])
    >>> Cox().fit([[1], [0], [1], [1], [0], [0]], y).coef_.round(3)
    array([0.834])
    """

    def __init__(self, alpha: float = 0, l1_ratio: float = 0) -> None:
        self.alpha = alpha
        self.l1_ratio = l1_ratio

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit each cause. Without any event, the coefficients and the risks are zero."""
        from foldwise.linalg.glm.hazards import Hazards

        if not is_penalty(self.alpha, self.l1_ratio):
            raise FoldwiseError("Cox needs an alpha of 0 or more, and an l1_ratio from 0 to 1.")
        X = self._checked(X, reset=True)
        rows, own = (
            held(y, len(X)),
            _check_sample_weight(sample_weight, X, ensure_non_negative=True),
        )
        # The lasso is quickest and surest along a path from stronger penalties.
        alphas = float(self.alpha) * (0.7 ** np.arange(-12, 1) if self.l1_ratio else np.ones(1))
        alphas = np.unique(alphas)[::-1]
        slopes, self.baselines_ = [], list[Any]()
        for cause in (EVENT, COMPETING)[: len(y.dtype) - 1]:
            problem = Hazards(X, rows["time"], rows["cause"] == cause, own)
            weights, units = problem.weights(np.ones((1, len(X)))), np.ones((1, X.shape[1]))
            found, runs_off = problem.slopes(weights, alphas, self.l1_ratio, units)
            if np.isnan(found[0, -1]).any():
                remedy = either("raise alpha", "use --model ridge, or fewer predictors")
                raise FoldwiseError(f"The Cox model has no clear optimum; {remedy}.")
            if runs_off[0, -1].any():
                names = getattr(self, "feature_names_in_", [f"x{j}" for j in range(X.shape[1])])
                named = map(repr, np.array(names, object)[runs_off[0, -1]])
                # The command's columns have no names here, and its checks name them instead.
                which = either(listing(named), "a predictor")
                warnings.warn(running_off([which]), ConvergenceWarning, stacklevel=2)
            slopes.append(found[0, -1])
            self.baselines_.append(tuple(problem.baseline(slopes[-1], weights[0])))
        self.coef_, self.competing_coef_ = (*slopes, None)[:2]
        return self

    def _checked(self, X: Any, reset: bool = False) -> np.ndarray:
        if not reset:
            check_is_fitted(self, "coef_")
        X = validate_data(self, X, reset=reset, accept_sparse=True, dtype=np.float64)
        return X.toarray() if sparse.issparse(X) else X

    def predict(self, X: Any) -> np.ndarray:
        """Return the linear predictor, which is higher for an earlier event."""
        return self._checked(X) @ self.coef_

    def predict_risk(self, X: Any, horizon: float) -> np.ndarray:
        """Return the chance of the event by `horizon`. It stays level after the last event."""
        if not (is_number(horizon) and horizon >= 0):
            raise FoldwiseError(f"horizon is {horizon!r}; give a time in the follow-up's unit.")
        X, causes = self._checked(X), [Baseline(*each) for each in self.baselines_]
        linear = [X @ each for each in (self.coef_, self.competing_coef_)[: len(causes)]]
        return risk_by(horizon, causes, linear)

    def score(self, X: Any, y: Any) -> float:
        """Return Harrell's concordance."""
        scores, metric = self.predict(X), BUILT_IN["concordance"]
        outcome = Survival(np.arange(2), 1)
        truth = Truth.of(Data(None, held(y, len(scores)), outcome), slice(None))
        predicted = Predictions({metric.needs: outcome.from_scores(scores[None])})
        return float(metric.finish(metric.sums(truth, predicted))[0])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.input_tags.sparse = True
        return tags
