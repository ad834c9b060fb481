"""Simulated data, whose truth is known."""

from foldwise.simulate.trials import Trials, trials
from foldwise.simulate.world import World
from foldwise.simulate.worlds import near_linear, smooth, two_classes, wiggly

__all__ = ["Trials", "World", "near_linear", "smooth", "trials", "two_classes", "wiggly"]
