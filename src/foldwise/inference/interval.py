"""A range, with what it is meant to cover."""

from collections.abc import Callable
from dataclasses import dataclass
from math import isinf

from foldwise.common.display import Summary, number
from foldwise.common.result import Result


def span(low: float, high: float, worded: Callable[[float], str] = lambda x: number(x, 4)) -> str:
    """Word two ends, of which either may be infinite because the rows can't bound it."""
    if isinf(low):
        return "unbounded" if isinf(high) else f"{worded(high)} or less"
    return f"{worded(low)} or more" if isinf(high) else f"{worded(low)} to {worded(high)}"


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
        return span(self.low, self.high, lambda end: number(end, digits))

    @property
    def title(self) -> str:
        """Name the interval by its level."""
        return f"{self.level * 100:g}% interval"

    def summary(self) -> Summary:
        return [f"{self.span()} ({self.title} for {self.target}; rule: {self.method})"]
