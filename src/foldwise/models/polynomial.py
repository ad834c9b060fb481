"""Polynomial features that stay well conditioned."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from foldwise.common.errors import check_count
from foldwise.linalg.arnoldi import PolynomialBasis


class OrthogonalPolynomial(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Polynomial features up to `degree` that are orthonormal on the training rows.

    With an intercept they span what `PolynomialFeatures` does, products of columns included,
    but least squares on them loses no digits. Each has mean 0 and variance 1, except that a term
    that adds nothing, such as the square of a 0/1 column, is all zeros.

    >>> OrthogonalPolynomial(2).fit_transform([[1.0], [2.0], [3.0], [4.0]]).shape
    (4, 2)
    """

    def __init__(self, degree: int = 2) -> None:
        self.degree = degree

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the polynomials that are orthonormal on X."""
        check_count("degree", self.degree, 1)
        self.basis_ = PolynomialBasis.fit(validate_data(self, X, dtype=np.float64), self.degree)
        self._n_features_out = len(self.basis_.recipe)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Evaluate the polynomials at X."""
        check_is_fitted(self)
        return self.basis_.at(validate_data(self, X, dtype=np.float64, reset=False))
