"""Leaving out one row, or one group, at a time."""

from dataclasses import dataclass

import numpy as np

from foldwise.common.errors import FoldwiseError
from foldwise.common.spelling import either
from foldwise.data import Data
from foldwise.designs.design import Design, units_of
from foldwise.designs.rounds import Round, Scheme


@dataclass(frozen=True)
class LeaveOneOut(Design):
    """Test each row by a fit to all the others. With `groups`, leave out a group at a time."""

    def rounds(self, data: Data, rng: np.random.Generator) -> list[Round]:
        self.refuse_time(data)
        units = units_of(data)
        if not units.any():
            raise FoldwiseError("With only 1 group, none can be left out; give at least two.")
        return [Round.partition(units)]

    def describe(self, scheme: Scheme) -> str:
        if scheme.leaves_one_out:
            return "leave-one-out cross-validation"
        return f"leaving out each of {scheme.n_splits} groups"

    def inner(self) -> Design:
        return LeaveOneOut()


class LeaveGroupOut(LeaveOneOut):
    """Test each group by a fit to all the others."""

    def rounds(self, data: Data, rng: np.random.Generator) -> list[Round]:
        if data.groups is None:
            raise FoldwiseError(
                f"Leaving a group out needs each row's group; "
                f"{either('pass groups', 'add --group')}."
            )
        return super().rounds(data, rng)
