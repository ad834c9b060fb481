"""A cubic smoothing spline in one predictor."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

from foldwise.common.errors import FoldwiseError, is_number
from foldwise.linalg.spline import Smoother


class SmoothingSpline(RegressorMixin, BaseEstimator):
    """The natural cubic spline, with a knot at every distinct x, that has `df` degrees of freedom.

    `df` is the sum of the leverages, and need not be whole: 2 is a straight line, and the number
    of distinct x interpolates. Beyond the ends of the data the spline is straight.

    >>> x = np.linspace(0, 3, 40)[:, None]
    >>> SmoothingSpline(df=8).fit(x, np.sin(x[:, 0])).predict([[np.pi / 2]]).round(2)
    array([1.])
    """

    def __init__(self, df: float = 5) -> None:
        self.df = df

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Fit to the one column of X, in time linear in the rows once they are sorted."""
        if not is_df(self.df):
            raise FoldwiseError(f"df is {self.df!r}; give a number of at least 2, which is a line.")
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2)
        if sample_weight is not None:
            sample_weight = _check_sample_weight(sample_weight, X, ensure_non_negative=True)
        if X.shape[1] != 1:
            raise FoldwiseError(
                f"A smoothing spline takes one predictor and X has {X.shape[1]}; give one column."
            )
        smoother = Smoother(X[:, 0], y.astype(np.float64), sample_weight)
        if self.df > len(smoother.knots):
            raise too_few_knots(self.df, len(smoother.knots))
        self.spline_ = smoother.fit(np.array([self.df], np.float64))
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Evaluate the spline."""
        check_is_fitted(self)
        return self.spline_.at(validate_data(self, X, dtype=np.float64, reset=False)[:, 0])[0]


def is_df(value: Any) -> bool:
    """Say whether some spline has this many degrees of freedom."""
    return is_number(value) and 2 <= value < np.inf


def too_few_knots(df: float, knots: int) -> FoldwiseError:
    """Build the error for more degrees of freedom than the training rows allow."""
    return FoldwiseError(
        f"df={float(df):g} needs at least as many distinct x, and the training rows have only "
        f"{knots}; lower df, or give more rows."
    )
