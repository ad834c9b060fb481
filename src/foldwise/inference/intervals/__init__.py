"""Intervals for a score: a rule in each file, and the choice among them."""
