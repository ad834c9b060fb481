"""Measures of how good predictions are, each computed for many candidates at once."""

from foldwise.metrics.held_out import HeldOut, Truth
from foldwise.metrics.metric import Metric
from foldwise.metrics.resolve import BUILT_IN, resolve_metrics

__all__ = ["BUILT_IN", "HeldOut", "Metric", "Truth", "resolve_metrics"]
