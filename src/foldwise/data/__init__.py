"""The rows of a study, checked once, and what is predicted for them."""

from foldwise.data.checks import checked_data
from foldwise.data.dataset import Data, take_rows
from foldwise.data.outcome import Outcome
from foldwise.data.predictions import Predictions

__all__ = ["Data", "Outcome", "Predictions", "checked_data", "take_rows"]
