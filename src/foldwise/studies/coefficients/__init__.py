"""The coefficients of linear and logistic models, with three kinds of interval."""

from foldwise.studies.coefficients.result import Coefficients
from foldwise.studies.coefficients.study import coefficients

__all__ = ["Coefficients", "coefficients"]
