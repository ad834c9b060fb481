"""A range, with what it is meant to cover."""

from dataclasses import dataclass
from math import isinf

from foldwise.common.display import Summary, number
from foldwise.common.result import Result


def span(low: float, high: float, digits: int = 4) -> str:
    """Word two ends, of which one may be infinite because the rows can't bound it."""
    if isinf(low) != isinf(high):
        return f"{number(high, digits)} or less" if isinf(low) else f"{number(low, digits)} or more"
    return f"{number(low, digits)} to {number(high, digits)}"


@dataclass(frozen=True, repr=False)
class Interval(Result):
    """From `low` to `high`, made by the rule `method` to cover `target` with chance `level`.

    An end is infinite where the rows can't bound it.
    """

    low: float
    high: float
    level: float
    method: str
    target: str

    view = "interval"

    def span(self, digits: int = 4) -> str:
        """Word the two ends."""
        return span(self.low, self.high, digits)

    @property
    def title(self) -> str:
        """Name the interval by its level."""
        return f"{self.level * 100:g}% interval"

    def summary(self) -> Summary:
        return [f"{self.span()} ({self.title} for {self.target}; rule: {self.method})"]
