"""The predictors as named columns of numbers, for describing the sites."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.common.errors import FoldwiseError, listing
from foldwise.common.notes import note
from foldwise.data import Data
from foldwise.studies.audit.sites import Sites, site_codes

MOST_LEVELS = 20  # rarer levels of a categorical column are described as one


@dataclass(frozen=True, eq=False)
class Predictors:
    """`values` has NaN where one is missing, and for a column in `levels`, a position there."""

    names: list[str]
    values: Any  # an array, or a CSR matrix
    levels: dict[int, list[Any]]

    @classmethod
    def of(cls, data: Data) -> "Predictors":
        """Read `data.X`. What is not a table, such as a list of documents, has no columns."""
        X = data.X
        if len(getattr(X, "shape", ())) != 2:
            return cls([], np.zeros((data.n, 0)), {})
        names = [str(name) for name in getattr(X, "columns", (f"x{j}" for j in range(X.shape[1])))]
        if len(set(names)) < len(names):
            names = [f"{name} [{position}]" for position, name in enumerate(names)]
        if data.matrix is not None:
            return cls(names, data.matrix, {})
        values, levels = np.empty(X.shape), {}
        for j in range(len(names)):
            column = X.iloc[:, j] if hasattr(X, "iloc") else pd.Series(np.asarray(X[:, j]))
            if (numbers := _as_numbers(column)) is None:
                codes, levels[j] = site_codes(column.astype("string"), data.n)
                numbers = np.where(codes < 0, np.nan, codes)
            values[:, j] = numbers
        return cls(names, values, levels)

    def dense(self, rows: np.ndarray, columns: Any = slice(None)) -> np.ndarray:
        """Copy some rows."""
        part = self.values[rows][:, columns]
        return np.asarray(part.toarray() if sparse.issparse(part) else part, np.float64)

    def indicators(self) -> tuple[Any, np.ndarray]:
        """Return the values with a 0/1 column for each level, and each column's predictor."""
        numeric = np.setdiff1d(np.arange(len(self.names)), list(self.levels))
        if not self.levels:
            return self.values, numeric
        parts, owners = [self.values[:, numeric]], [numeric]
        for j in self.levels:
            column = self.values[:, [j]]
            codes, counts = np.unique_counts(column[~np.isnan(column)])
            common = codes[np.argsort(-counts, kind="stable")[:MOST_LEVELS]]
            parts.append(np.where(np.isnan(column), np.nan, column == common))
            owners.append(np.full(len(common), j))
        return np.hstack(parts), np.concatenate(owners)

    def check_against(self, sites: Sites) -> None:
        """Refuse the site itself as a predictor, and name those that stand in for it."""
        firsts = self.dense(np.array([rows[0] for rows in sites.rows]))
        lasts = self.dense(np.array([rows[-1] for rows in sites.rows]))
        suspects = np.flatnonzero((firsts == lasts).all(axis=0) & (firsts != firsts[0]).any(axis=0))
        for first, rows in zip(firsts, sites.rows, strict=True):
            if len(suspects):
                suspects = suspects[(self.dense(rows, suspects) == first[suspects]).all(axis=0)]
        for j in suspects.tolist():
            found = firsts[:, j]
            spelled = [self.levels[j][int(each)] for each in found] if j in self.levels else found
            codes, labels = site_codes(spelled, len(sites))
            if [str(labels[each]) for each in codes] == [str(each) for each in sites.labels]:
                raise FoldwiseError(
                    f"The predictor {self.names[j]!r} is the site itself, and no model can have "
                    "learned the effect of a new site; drop it from the predictors."
                )
        if len(suspects):
            note(
                f"{listing(repr(self.names[j]) for j in suspects)} never "
                f"{'varies' if len(suspects) == 1 else 'vary'} within a site, so the model can "
                "use such a predictor to tell the sites apart. Drop it if it only names the site."
            )


def _as_numbers(column: pd.Series) -> np.ndarray | None:
    column = column.infer_objects()
    if column.dtype.kind in "mM":
        return ((column - column.min()) / pd.Timedelta(days=1)).to_numpy(float, na_value=np.nan)
    kind = pd.api.types.infer_dtype(column)
    if column.dtype.kind in "fiub" or kind in ("floating", "integer", "mixed-integer-float"):
        return column.to_numpy(float, na_value=np.nan)
    return None
