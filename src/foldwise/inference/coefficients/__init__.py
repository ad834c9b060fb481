"""Intervals for coefficients."""
