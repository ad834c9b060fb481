"""The user's own fold labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from foldwise.common.errors import FoldwiseError
from foldwise.data import Data
from foldwise.data.columns import label_codes
from foldwise.designs.design import Design
from foldwise.designs.external import check_split_rules
from foldwise.designs.folds import AtMostFolds
from foldwise.designs.rounds import Round, Scheme


@dataclass(frozen=True, eq=False)
class Given(Design):
    """Test the rows of each distinct label in turn, in the labels' sorted order."""

    labels: Any

    def rounds(self, data: Data, rng: np.random.Generator) -> list[Round]:
        self.refuse_time(data)
        codes = label_codes("the fold labels", self.labels, data.n if data.origin is None else None)
        if data.origin is not None:  # tuning within a training set
            codes = np.unique_inverse(codes[data.origin])[1]
            if not codes.any():
                return AtMostFolds().rounds(data, rng)
        if not codes.any():
            raise FoldwiseError("Every row has the same fold label; give at least two folds.")
        return [check_split_rules(Round.partition(codes), data)]

    def describe(self, scheme: Scheme) -> str:
        return f"{scheme.n_splits} given folds"

    def inner(self) -> Design:
        return self

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return int(label_codes("the fold labels", self.labels).max()) + 1

    def __repr__(self) -> str:
        return f"Given({len(self.labels)} labels)"
