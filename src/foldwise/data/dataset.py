"""Predictors, target and everything else that belongs to a row."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, TypeVar

import narwhals as nw
import numpy as np
import pandas as pd
from narwhals import dependencies as frames
from scipy import sparse

from foldwise.data.outcome import Outcome

Value = TypeVar("Value")


def count_rows(table: Any) -> int:
    """Count the rows of an array, a sparse matrix, a frame or a list."""
    return int(table.shape[0]) if hasattr(table, "shape") else len(table)


def is_frame(table: Any) -> bool:
    """Say whether a table is a data frame or a series, of pandas, polars or their like."""
    if isinstance(table, np.ndarray):  # quickly, since every split asks
        return False
    return frames.is_into_dataframe(table) or frames.is_into_series(table)


def take_rows(table: Any, rows: np.ndarray) -> Any:
    """Copy some rows, keeping the kind of container."""
    if hasattr(table, "take") and is_frame(table):  # pandas and Arrow
        return table.take(rows)
    return [table[row] for row in rows] if isinstance(table, list | tuple) else table[rows]


def is_per_row(value: Any, n: int) -> bool:
    """Say whether a fit parameter has one entry for each of `n` rows."""
    is_sized = isinstance(value, list | tuple) or len(getattr(value, "shape", ())) > 0
    return is_sized and count_rows(value) == n


@dataclass(frozen=True, eq=False)
class Data:
    """A study's rows. Classes, groups and times are held as integer codes in sorted order."""

    X: Any
    y: np.ndarray
    outcome: Outcome
    weights: np.ndarray | None = None
    weight_fit: bool = True
    groups: np.ndarray | None = None
    time: np.ndarray | None = None
    params: Mapping[str, Any] = field(default_factory=dict)
    origin: np.ndarray | None = None  # the user's row numbers, where these rows are a selection
    group_labels: np.ndarray | None = None  # the user's names for `groups`
    followup: np.ndarray | None = None  # time, event and own weight, behind classes at a horizon
    exposure: np.ndarray | None = None  # time at risk, which the models read from X
    dates: pd.DatetimeIndex | None = None  # what the codes in `time` stand for, if they are dates

    @property
    def n(self) -> int:
        """The number of rows."""
        return len(self.y)

    @property
    def n_classes(self) -> int:
        """The number of classes, if the outcome has any."""
        return len(self.outcome.classes)

    @property
    def class_codes(self) -> np.ndarray | None:
        """The labels, if any, of which a training set should have each."""
        return self.outcome.class_codes(self.y)

    @property
    def fit_weights(self) -> np.ndarray | None:
        """The weights that reach the final step's fit."""
        return self.weights if self.weight_fit else None

    @property
    def target(self) -> np.ndarray:
        """The target as the user spelled it."""
        return self.outcome.decode(self.y)

    @cached_property
    def centre(self) -> Any:
        """A typical target value, from which squares are summed without cancelling."""
        return self.outcome.centre(self.y)

    @cached_property
    def matrix(self) -> Any:
        """X as a numeric array or CSR matrix, uncopied where possible; None if it isn't one."""
        X = self.X
        if sparse.issparse(X):
            return X.tocsr()
        if isinstance(X, pd.DataFrame):
            kinds = set(X.dtypes)
            if any(kind.kind not in "fiub" or isinstance(kind, pd.SparseDtype) for kind in kinds):
                return None
            is_plain = len(kinds) == 1 and isinstance(next(iter(kinds)), np.dtype)
            X = X.to_numpy() if is_plain else X.to_numpy(np.float64, na_value=np.nan)
        elif frames.is_into_dataframe(X):
            table = nw.from_native(X)
            X = (
                table.to_numpy()
                if all(each.is_numeric() for each in table.schema.dtypes())
                else None
            )
        is_numeric = isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype.kind in "fiub"
        return X if is_numeric and X.shape[1] else None

    @cached_property
    def is_finite(self) -> bool:
        """Whether X is numeric, with no missing or infinite value."""
        if self.matrix is None:
            return False
        values = self.matrix.data if sparse.issparse(self.matrix) else self.matrix
        if values.dtype.kind != "f":
            return True
        with np.errstate(over="ignore", invalid="ignore"):
            # One pass and no copy; the extremes settle a sum that overflowed.
            if np.isfinite(np.einsum(values, range(values.ndim), [])):
                return True
        return bool(np.isfinite(values.min()) and np.isfinite(values.max()))

    @property
    def scored(self) -> "Data":
        """The same rows as metrics see them."""
        return self if self.outcome.is_scored_as_it_is else self.once(Data, self.outcome.scored)

    def once(self, key: Any, compute: Callable[["Data"], Value]) -> Value:
        """Compute something of these rows once in each process."""
        known = vars(self).setdefault("_known", {})
        return known[key] if key in known else known.setdefault(key, compute(self))

    @cached_property
    def by_target(self) -> list["Data"]:
        """The same rows with each of several targets."""
        each = enumerate(self.y.T)
        return [replace(self, y=y, outcome=self.outcome.single(target)) for target, y in each]

    def with_X(self, X: Any) -> "Data":
        """Return the same rows with other predictors."""
        return replace(self, X=X)

    def take(self, rows: np.ndarray, X: Any = None) -> "Data":
        """Return some rows as data of their own, with `X` as their predictors if it is given."""

        def pick(values: np.ndarray | None) -> np.ndarray | None:
            return None if values is None else values[rows]

        return replace(
            self,
            X=take_rows(self.X, rows) if X is None else X,
            y=self.y[rows],
            weights=pick(self.weights),
            groups=pick(self.groups),
            time=pick(self.time),
            followup=pick(self.followup),
            exposure=pick(self.exposure),
            params=self.params_for(rows),
            origin=rows if self.origin is None else self.origin[rows],
        )

    def params_for(
        self, rows: np.ndarray, prefix: str = "", only_of_rows: bool = False
    ) -> dict[str, Any]:
        """Return the fit parameters of the step named by `prefix`, split with the rows."""
        own = {k.removeprefix(prefix): v for k, v in self.params.items() if k.startswith(prefix)}
        split = {k: take_rows(v, rows) for k, v in own.items() if is_per_row(v, self.n)}
        return split if only_of_rows else own | split

    def __getstate__(self) -> dict[str, Any]:
        # A cached matrix would travel to workers as a second copy of X.
        return {each.name: getattr(self, each.name) for each in fields(self)}
