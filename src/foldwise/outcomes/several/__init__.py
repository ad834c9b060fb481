"""Several numbers, or several 0/1 labels, for each row."""

from foldwise.outcomes.several.outcome import Several

__all__ = ["Several"]
