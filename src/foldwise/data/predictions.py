"""What models predict, as named arrays."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np


class Predictions(dict[str, np.ndarray]):
    """What c candidates predict for m rows: an array (c, m, ...) for each response.

    The outcome names the responses, such as "value", "label", "probability" and "decision".
    """

    @property
    def shape(self) -> tuple[int, ...]:
        """The numbers of candidates and of rows."""
        return next(iter(self.values())).shape[:2]

    @property
    def undefined(self) -> np.ndarray:
        """Whether each candidate has a prediction that is not a number: (c,)."""
        found = np.zeros(self.shape[0], bool)
        for values in self.values():
            if values.dtype.kind == "f":
                # Infinite decision values still rank.
                bad = np.isnan(values) if "value" not in self else ~np.isfinite(values)
                found |= bad.any(axis=tuple(range(1, bad.ndim)))
        return found

    def map(self, function: Callable[[np.ndarray], np.ndarray]) -> "Predictions":
        """Change each array in the same way."""
        return Predictions({name: function(values) for name, values in self.items()})

    def take(self, rows: Any) -> "Predictions":
        """Select rows."""
        is_listed = isinstance(rows, np.ndarray) and rows.dtype.kind == "i"
        # `take` is quicker, unless it has to copy the whole array first.
        return self.map(
            lambda each: (
                each.take(rows, 1) if is_listed and each.flags.c_contiguous else each[:, rows]
            )
        )

    def of(self, candidates: Any) -> "Predictions":
        """Select candidates, by a list, a mask or a slice."""
        return self.map(lambda each: each[candidates])

    def overwrite(self, where: Any, exact: "Predictions") -> None:
        """Replace the candidates and rows `where`, in the responses that both have."""
        for name in self.keys() & exact.keys():
            self[name][where] = exact[name]

    @classmethod
    def join(cls, parts: Sequence["Predictions"], axis: int = 1) -> "Predictions":
        """Join what all parts have along the rows, or with `axis=0` along the candidates."""
        if len(parts) == 1:
            return parts[0]
        names = [name for name in parts[0] if all(name in part for part in parts)]
        return cls({name: np.concatenate([part[name] for part in parts], axis) for name in names})
