"""Regression on principal components."""
