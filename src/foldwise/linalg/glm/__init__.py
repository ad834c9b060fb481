"""Solvers for any likelihood of linear predictors."""
