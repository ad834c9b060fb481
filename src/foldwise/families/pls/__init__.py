"""Partial least squares."""
