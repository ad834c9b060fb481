"""Simulated data, whose truth is known."""

from foldwise.simulate.world import World
from foldwise.simulate.worlds import near_linear, smooth, two_classes, wiggly

__all__ = ["World", "near_linear", "smooth", "two_classes", "wiggly"]
