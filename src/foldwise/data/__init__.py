"""The rows of a study, checked once."""

from foldwise.data.checks import checked_data
from foldwise.data.dataset import Data, take_rows

__all__ = ["Data", "checked_data", "take_rows"]
