"""Reads the `cv` keyword."""

from collections.abc import Iterable
from numbers import Number
from typing import Any

from foldwise.common.errors import FoldwiseError, unknown
from foldwise.data import Data
from foldwise.designs.bootstrap import Bootstrap
from foldwise.designs.design import Design
from foldwise.designs.external import External
from foldwise.designs.folds import AtMostFolds, Folds
from foldwise.designs.holdout import Holdout
from foldwise.designs.leave_out import LeaveOneOut
from foldwise.designs.rolling import AtMostRolling, Rolling

NAMED: dict[str, type[Design]] = {
    "loo": LeaveOneOut,
    "holdout": Holdout,
    "rolling": Rolling,
    "bootstrap": Bootstrap,
}


def resolve_design(cv: Any, data: Data) -> Design:
    """Return the design that `cv` means for these rows."""
    if cv is None:
        return AtMostFolds() if data.time is None else AtMostRolling()
    if isinstance(cv, Design):
        return cv
    if isinstance(cv, str):
        if cv.casefold() not in NAMED:
            raise unknown("design", cv, NAMED)
        return NAMED[cv.casefold()]()
    if isinstance(cv, Number):
        kind: Any = Folds if data.time is None else Rolling
        return kind(cv)
    if isinstance(cv, type) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        raise FoldwiseError(
            f"cv is {cv!r}; give a number of folds, 'loo', a design such as fw.folds(5), "
            "a splitter or a list of splits."
        )
    return External(cv)
