"""Computes everything that a report says. `views.report` words it."""
