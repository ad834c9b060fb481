"""Measures of how good predictions are, each computed for many candidates at once."""

from foldwise.metrics.losses import MeanLoss
from foldwise.metrics.metric import Metric, Predictions, Truth
from foldwise.metrics.resolve import BUILT_IN, resolve_metrics

__all__ = ["BUILT_IN", "MeanLoss", "Metric", "Predictions", "Truth", "resolve_metrics"]
