"""Restricted cubic splines as a transformer."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from foldwise.common.errors import check_count
from foldwise.linalg.natural_splines import FEWEST_KNOTS, bend_knots, bends, knots_of


class NaturalSplines(TransformerMixin, BaseEstimator):
    """Lets each column bend: cubic between its knots, and straight beyond the outer ones.

    A column `x` becomes `x`, `x'`, `x''` and so on, `knots - 1` terms in all, as in R's `rms::rcs`.
    One with too few distinct values passes through, and gaps stay gaps.

    Parameters
    ----------
    knots : int, default=4
        They lie at Harrell's quantiles of the training rows: 5%, 35%, 65% and 95% for four.

    Attributes
    ----------
    knots_ : list of arrays
        Each column's knots; none for a column that passes through.

    Examples
    --------
    >>> X = np.column_stack([np.arange(101.0), np.arange(101) % 2])
    >>> splines = NaturalSplines().fit(X)
    >>> splines.knots_[0].round().tolist(), splines.get_feature_names_out(["age", "sex"]).tolist()
    ([5.0, 35.0, 65.0, 95.0], ['age', "age'", "age''", 'sex'])
    """

    def __init__(self, knots: int = 4) -> None:
        self.knots = knots

    def fit(self, X: Any, y: Any = None) -> Self:
        """Place each column's knots."""
        check_count("knots", self.knots, FEWEST_KNOTS)
        X = validate_data(self, X, dtype=np.float64, ensure_all_finite="allow-nan")
        self.knots_ = [knots_of(column, self.knots) for column in X.T]
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Follow each column with its bends."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, ensure_all_finite="allow-nan", reset=False)
        each = zip(X.T[..., None], self.knots_, strict=True)
        return np.hstack([part for x, knots in each for part in (x, bends(x, bend_knots(knots)))])

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name each bend after its column, with primes."""
        names = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        each = zip(names, self.knots_, strict=True)
        terms = [name + "'" * k for name, knots in each for k in range(max(len(knots) - 1, 1))]
        return np.array(terms, object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
