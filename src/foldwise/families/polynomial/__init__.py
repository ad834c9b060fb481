"""Polynomial least squares."""
