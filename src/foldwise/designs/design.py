"""What every design offers, to foldwise and to scikit-learn."""

from collections.abc import Iterator
from enum import IntEnum
from typing import Any, cast

import numpy as np
import pandas as pd
from sklearn.model_selection import BaseCrossValidator

from foldwise.common.errors import FoldwiseError
from foldwise.common.limits import MOST_LABELS, MOST_REPEATS, check_limit
from foldwise.common.spelling import keyword
from foldwise.data import Data, Outcome
from foldwise.data.columns import label_codes
from foldwise.data.dataset import count_rows
from foldwise.designs.rounds import Round, Scheme
from foldwise.outcomes import Classes, Numbers

MOST_CLASSES = 20  # scikit-learn doesn't say whether y holds classes; beyond this, integers count


class Seed(IntEnum):
    """Stands for a seed that wasn't given, since other libraries take None for ever new splits."""

    OF_THE_STUDY = 0

    def __repr__(self) -> str:
        return "None"


class Design(BaseCrossValidator):
    """A way of splitting rows. It also works as `cv=` in scikit-learn."""

    random_state: int | None = Seed.OF_THE_STUDY
    follows_time = False
    __metadata_request__split = {"groups": True}  # noqa: RUF012

    def __post_init__(self) -> None:
        if self.random_state is None:
            object.__setattr__(self, "random_state", Seed.OF_THE_STUDY)

    def rounds(self, data: Data, rng: np.random.Generator) -> list[Round]:
        """Split the rows, or say why this design can't."""
        raise NotImplementedError

    def describe(self, scheme: Scheme) -> str:
        """Name the design for a sentence."""
        raise NotImplementedError

    @property
    def n_rounds(self) -> int:
        """How many times the rows are dealt out anew."""
        return int(getattr(self, "repeats", getattr(self, "draws", 1)))

    def inner(self) -> "Design | None":
        """Return the design of the same kind for tuning in a training set; None is the default."""
        return None

    def apply(self, data: Data, seed: int) -> Scheme:
        """Split `data`. The design's own `random_state` overrides the study's."""
        check_limit(self.n_rounds, MOST_REPEATS, "repeats", "use fewer")
        check_limit(self.n_rounds * data.n, MOST_LABELS, "rows × repeats", "use fewer repeats")
        rng = np.random.default_rng(
            seed if self.random_state is Seed.OF_THE_STUDY else self.random_state
        )
        return Scheme(self, self.rounds(data, rng))

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[tuple[Any, Any]]:
        """Yield the training and test rows of each split."""
        return self.apply(_layout(X, y, groups), 0).index_pairs()

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Count the splits."""
        if X is None and groups is None:
            raise FoldwiseError("The number of splits depends on the rows; pass X or groups.")
        return self.apply(_layout(groups if X is None else X, y, groups), 0).n_splits

    def refuse_time(self, data: Data) -> None:
        """Refuse timed rows, for a design that would train on the future."""
        if data.time is not None:
            raise FoldwiseError(
                "This design would train on rows that come after those it tests; "
                f"with {keyword('time')}, use the rolling or holdout design."
            )


def units_of(data: Data) -> np.ndarray:
    """Number from zero the things that must stay whole: groups, or else rows."""
    if data.groups is None:
        return np.arange(data.n)
    return np.cumsum(np.bincount(data.groups) > 0)[data.groups] - 1


def _layout(X: Any, y: Any, groups: Any) -> Data:
    n = count_rows(X)
    codes, outcome = np.zeros(n), cast(Outcome, Numbers())
    if y is not None and np.ndim(y) == 1:
        target = np.asarray(y)
        found, labels = pd.factorize(target, sort=True)
        is_whole = target.dtype.kind != "f" or not (target % 1).any()
        if target.dtype.kind in "OUS" or (is_whole and len(labels) <= min(MOST_CLASSES, n / 2)):
            codes, outcome = found, Classes(labels)
    units = None if groups is None else label_codes("groups", groups, n)
    # LightGBM says that there are no groups by putting every row in one.
    return Data(X, codes, outcome, groups=units if units is not None and units.any() else None)
