"""Least squares on the columns that a univariate filter keeps."""
