"""Intervals for a cross-validated score: a rule in each file, and the choice among them."""
