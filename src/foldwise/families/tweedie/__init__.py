"""Poisson, gamma and Tweedie regression."""
