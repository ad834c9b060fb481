"""The splits for a report's headline, for choosing inside them, and for its side questions."""

from typing import Any, NamedTuple

from foldwise.data import Data
from foldwise.designs import Bootstrap, Design, Folds, Holdout, LeaveOneOut, Scheme, resolve_design
from foldwise.designs.folds import AtMostFolds

ROWS_TO_SHUFFLE = 4  # in a test fold
MANY_ROWS = 10_000
MANY_CELLS = 2_000_000
ROWS_FOR_ONE_SPLIT = 4000  # from here a fifth of the rows is enough to choose by


class Splitting(NamedTuple):
    """`inner` chooses models and settings. `side` and `sites` are values of `cv`."""

    scheme: Scheme
    inner: Design
    side: Design | None
    sites: Design | None
    is_large: bool

    @classmethod
    def of(cls, cv: Any, data: Data, terms: int, seed: int) -> "Splitting":
        """Follow the user's design wherever that is possible and affordable."""
        design = resolve_design(cv, data)
        scheme, n = design.apply(data, seed), data.n
        # Nested in themselves these take the square of their splits, and they can't be thinned.
        is_costly = isinstance(design, LeaveOneOut | Bootstrap) or scheme.leaves_one_out
        is_large = n >= MANY_ROWS or (n >= ROWS_FOR_ONE_SPLIT and n * terms >= MANY_CELLS)
        inner = resolve_design(None if is_costly else design.inner(), data)
        side = None if is_costly or cv is None else design
        if side is None and data.time is None and n < 10 * ROWS_TO_SHUFFLE:
            side = AtMostFolds(max(2, n // ROWS_TO_SHUFFLE))
        return cls(
            scheme,
            Holdout(0.2) if is_large and isinstance(inner, Folds) else inner,
            side,
            design if cv is not None and isinstance(design, Folds) else None,
            is_large,
        )
