"""Scores over a grid, and the estimator that chooses from them."""
