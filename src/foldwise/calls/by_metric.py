"""Results that come once for each metric."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self, TypeVar

from foldwise.common.errors import FoldwiseError, unknown
from foldwise.common.result import Result
from foldwise.metrics.resolve import canonical_name


class UnknownMetric(FoldwiseError, KeyError):
    """A metric that the result doesn't have."""

    __str__ = FoldwiseError.__str__


class ByMetric(Result):
    """A result for the deciding metric. `result["mae"]` is the same for another one."""

    metric: str
    others: Mapping[str, Any]

    def each_metric(self) -> list[Self]:
        """List this result and those of the other metrics."""
        return [self, *self.others.values()]

    def __getitem__(self, name: str) -> Self:
        results = {each.metric: each for each in self.each_metric()}
        for spelling in (name, canonical_name(str(name))):
            if spelling in results:
                return results[spelling]
        raise UnknownMetric(str(unknown("scored metric", name, results)))

    __iter__ = None  # else Python would iterate through __getitem__


Kind = TypeVar("Kind", bound=ByMetric)


def joined(results: Sequence[Kind]) -> Kind:
    """Return the first result, holding the others and showing their notes too."""
    first: Any = results[0]
    if len(results) == 1:
        return first
    notes = dict.fromkeys(note for each in results for note in getattr(each, "notes", ()))
    return replace(first, others={each.metric: each for each in results[1:]}, notes=tuple(notes))
