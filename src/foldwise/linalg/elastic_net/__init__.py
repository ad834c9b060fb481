"""Solvers for squared error with an L1 penalty."""
