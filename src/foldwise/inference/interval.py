"""A range, with what it is meant to cover."""

from dataclasses import dataclass

from foldwise.common.display import Summary, number
from foldwise.common.result import Result


@dataclass(frozen=True, repr=False)
class Interval(Result):
    """From `low` to `high`, made by the rule `method` to cover `target` with chance `level`."""

    low: float
    high: float
    level: float
    method: str
    target: str

    view = "interval"

    def span(self, digits: int = 4) -> str:
        """Word the two ends."""
        return f"{number(self.low, digits)} to {number(self.high, digits)}"

    @property
    def title(self) -> str:
        """Name the interval by its level."""
        return f"{self.level * 100:g}% interval"

    def summary(self) -> Summary:
        return [f"{self.span()} ({self.title} for {self.target}; rule: {self.method})"]
