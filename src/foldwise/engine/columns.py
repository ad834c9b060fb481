"""The usual imputing, scaling and one-hot encoding, done on columns that were read only once.

scikit-learn's transformers check and convert a frame again at every step of every split, which
costs many times the fit of a linear model.
"""

from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from foldwise.common import notes
from foldwise.data import Data, take_rows
from foldwise.engine.sample import Sample
from foldwise.engine.steps import Step, candidates_of

CHECKED_ROWS = 100
EPSILON = float(np.finfo(np.float64).eps)
_UNDERSTOOD = {
    "SimpleImputer": ("strategy", "fill_value", "copy", "missing_values"),
    "StandardScaler": ("with_mean", "with_std", "copy"),
    "OneHotEncoder": ("drop", "handle_unknown", "sparse_output"),
    "ColumnTransformer": (
        "transformers",
        "remainder",
        "sparse_threshold",
        "n_jobs",
        "verbose_feature_names_out",
    ),
}
_SEQUENCES = [
    [*imputer, *last]
    for imputer in ([], ["SimpleImputer"])
    for last in ([], ["StandardScaler"], ["OneHotEncoder"])
]


class Unusual(Exception):
    """Only scikit-learn's own transformers can say what becomes of these rows."""


class Treatment(NamedTuple):
    """What one branch does to its columns."""

    imputer: Step | None
    scaler: Step | None
    encoder: Step | None

    @classmethod
    def of(cls, transformer: Any) -> "Treatment":
        """Read a transformer, a pipeline of them, or "passthrough"."""
        steps = () if isinstance(transformer, str) else candidates_of(transformer, [{}])[0].steps
        if [step.kind for step in steps] not in _SEQUENCES or not all(map(_is_plain, steps)):
            raise Unusual
        by_kind = {step.kind: step for step in steps}
        return cls(*map(by_kind.get, ("SimpleImputer", "StandardScaler", "OneHotEncoder")))

    @property
    def strategy(self) -> str | None:
        return None if self.imputer is None else self.imputer.get("strategy")


def _is_plain(step: Step) -> bool:
    if step.unusual(_UNDERSTOOD[step.kind]):
        return False
    if step.kind == "SimpleImputer":
        gap = step.get("missing_values")
        return isinstance(gap, float) and np.isnan(gap) and isinstance(step.get("strategy"), str)
    return step.kind != "OneHotEncoder" or isinstance(step.get("drop"), str | None)


def branches_of(step: Step) -> list[Treatment] | None:
    """Read a leading step as the treatments of its branches, if all are of the usual kind."""
    try:
        if step.kind != "ColumnTransformer":
            is_usual = step.kind in ("SimpleImputer", "OneHotEncoder")
            return [Treatment.of(step.build(None))] if is_usual else None
        if not _is_plain(step):
            return None
        model = step.build(None) if step.changes else step.estimator
        parts = [*(part for _, part, _ in model.transformers), model.remainder]
        return [Treatment.of(part) for part in parts]
    except (Unusual, TypeError, ValueError):
        return None


def encoded_by(step: Step, train: Sample) -> Any:
    """Transform all the data's rows as `step` does once fitted to `train`, or else return None."""

    def read(data: Data) -> Columns | None:
        with suppress(Exception), notes.collecting():  # the step itself will say what is wrong
            return Columns(step, treatments, data.X) if (treatments := branches_of(step)) else None
        return None

    with suppress(Unusual):
        if (columns := train.data.once(step.identity(), read)) is not None:
            return columns.learn(train.rows)
    return None


class _Numbers:
    """Numeric columns, which may be filled and scaled."""

    is_sparse = False

    def __init__(self, columns: Any, treatment: Treatment) -> None:
        kinds = columns.dtypes if isinstance(columns, pd.DataFrame) else [columns.dtype]
        if not all(kind.kind in "iub" or (kind.kind, kind.itemsize) == ("f", 8) for kind in kinds):
            raise Unusual
        self.values = (
            pd.DataFrame(columns, copy=False).to_numpy(np.float64, na_value=np.nan).T.copy()
        )
        self.treatment, self.has_gaps = treatment, np.isnan(self.values).any(axis=1)
        if np.isinf(self.values).any() or (self.has_gaps.any() and not treatment.imputer):
            raise Unusual

    def take(self, rows: np.ndarray) -> "_Numbers":
        (some := copy(self)).values = self.values[:, rows]
        return some

    def learn(self, rows: np.ndarray) -> np.ndarray:
        """Return the columns (p, n) of all rows, as steps that are fitted to `rows` give them."""
        values, scaler = self.values.copy(), self.treatment.scaler
        for index in np.flatnonzero(self.has_gaps):
            column = values[index]
            is_gap = np.isnan(column)
            column[is_gap] = self._fill(column[rows[~is_gap[rows]]])
        if scaler is not None:
            trained = values.take(rows, axis=1)
            mean, variance = trained.mean(axis=1), trained.var(axis=1)
            rounding = len(rows) * EPSILON
            is_constant = variance <= rounding * variance + (rounding * mean) ** 2
            values -= mean[:, None] * scaler.get("with_mean")
            values /= np.sqrt(np.where(is_constant | (not scaler.get("with_std")), 1, variance))[
                :, None
            ]
        return values

    def _fill(self, seen: np.ndarray) -> float:
        assert self.treatment.imputer is not None
        if not len(seen):
            raise Unusual  # the imputer drops such a column
        if self.treatment.strategy == "most_frequent":
            distinct, counts = np.unique_counts(seen)
            return float(distinct[counts == counts.max()].min())
        if self.treatment.strategy == "constant":
            return float(self.treatment.imputer.get("fill_value") or 0)
        return float(getattr(np, str(self.treatment.strategy))(seen))  # the mean or the median


class _Labels:
    """One column that is one-hot encoded, as codes in sorted order, with any gap last."""

    def __init__(self, column: pd.Series, treatment: Treatment) -> None:
        assert treatment.encoder is not None
        self.treatment, self.encoder = treatment, treatment.encoder
        self.is_sparse, is_gap = self.encoder.get("sparse_output"), column.isna().to_numpy()
        if column.dtype == object and not all(isinstance(each, float) for each in column[is_gap]):
            raise Unusual  # None is not NaN to these steps
        if is_gap.any() and treatment.strategy not in (None, "most_frequent", "constant"):
            raise Unusual
        codes, found = pd.factorize(column)  # a gap is -1, and so takes the last of any list
        labels = [*found]
        if is_gap.any() and treatment.imputer and treatment.strategy == "constant":
            usual = 0 if column.dtype.kind == "f" else "missing_value"
            labels.append(
                usual if (given := treatment.imputer.get("fill_value")) is None else given
            )
        known, order = np.unique(np.array(labels, object), return_inverse=True)
        self.gap = len(known)
        self.codes = np.append(order, [self.gap] * (len(labels) == len(found))).astype(int)[codes]

    def take(self, rows: np.ndarray) -> "_Labels":
        (some := copy(self)).codes = self.codes[rows]
        return some

    def learn(self, rows: np.ndarray) -> tuple[np.ndarray, int]:
        """Return each row's 0/1 column, or -1 for none, and the number of those columns."""
        codes, counts = self.codes, np.bincount(self.codes[rows], minlength=self.gap + 1)
        if not counts[: self.gap].any():
            raise Unusual
        if self.treatment.strategy == "most_frequent":
            counts[self.gap] = 0
            codes = np.where(codes == self.gap, counts.argmax(), codes)
        is_seen, drop = counts > 0, self.encoder.get("drop")
        if not is_seen[codes].all() and (drop or self.encoder.get("handle_unknown") != "ignore"):
            raise Unusual  # the encoder has an error or a warning to give
        is_dropped = drop == "first" or (drop == "if_binary" and is_seen.sum() == 2)
        places = np.where(is_seen, is_seen.cumsum() - 1 - is_dropped, -1)
        return places[codes], int(is_seen.sum() - is_dropped)


class Columns:
    """All the rows of X, read for one leading step. It raises `Unusual` where it can't serve."""

    def __init__(self, step: Step, treatments: Sequence[Treatment], X: Any) -> None:
        if not (isinstance(X, pd.DataFrame | np.ndarray) and X.ndim == 2):
            raise Unusual
        self.n, self.parts = len(X), list[_Numbers | _Labels]()
        few, model = np.arange(0, len(X), len(X) // CHECKED_ROWS + 1), step.build(None)
        # The step itself says which columns it takes, and checks the reading on a few rows.
        expected = model.fit_transform(take_rows(X, few))
        self.sparse_below = 2.0
        taken: list[Any] = [np.arange(X.shape[1])]
        if step.kind == "ColumnTransformer":
            self.sparse_below, own = model.sparse_threshold, model._transformer_to_input_indices
            named = [*(each[:2] for each in model.transformers), ("remainder", model.remainder)]
            taken = [[] if part == "drop" else own.get(name, []) for name, part in named]
        for treatment, positions in zip(treatments, taken, strict=True):
            columns = X.iloc[:, positions] if isinstance(X, pd.DataFrame) else X[:, positions]
            if treatment.encoder is not None:
                self.parts += [
                    _Labels(each, treatment) for _, each in pd.DataFrame(columns).items()
                ]
            elif len(positions):
                self.parts.append(_Numbers(columns, treatment))
        self._check(few, expected)

    def _check(self, few: np.ndarray, expected: Any) -> None:
        some = copy(self)
        some.n, some.parts = len(few), [part.take(few) for part in self.parts]
        found = some.learn(np.arange(len(few)))
        if found.shape != expected.shape or sparse.issparse(found) != sparse.issparse(expected):
            raise Unusual
        if (
            not abs(found - (expected if sparse.issparse(expected) else np.asarray(expected))).max()
            < 1e-9
        ):
            raise Unusual

    def learn(self, rows: np.ndarray) -> Any:
        """Transform all the rows, as the step does once it is fitted to `rows`."""
        blocks: list[Any] = [part.learn(rows) for part in self.parts]
        widths = [len(each) if isinstance(each, np.ndarray) else each[1] for each in blocks]
        stored = sum(
            (each[0][rows] >= 0).mean() if part.is_sparse else width
            for part, each, width in zip(self.parts, blocks, widths, strict=True)
        )
        starts = np.r_[0, np.cumsum(widths)]
        if any(part.is_sparse for part in self.parts) and stored / starts[-1] < self.sparse_below:
            return _sparse(blocks, starts, self.n)
        X = np.zeros((self.n, starts[-1]))
        for block, start in zip(blocks, starts, strict=False):
            if isinstance(block, np.ndarray):
                X[:, start : start + len(block)] = block.T
            else:
                known = np.flatnonzero(block[0] >= 0)
                X[known, start + block[0][known]] = 1
        return X


def _sparse(blocks: Sequence[Any], starts: np.ndarray, n: int) -> Any:
    values, places = [], []
    for block, start in zip(blocks, starts, strict=False):
        if isinstance(block, np.ndarray):
            values += [*block]
            places += [np.full(n, start + index) for index in range(len(block))]
        else:
            values.append(block[0] >= 0)
            places.append(start + block[0].clip(0))
    ends = np.arange(n + 1, dtype=np.int32) * len(values)
    cells = np.column_stack(values).ravel() * 1.0, np.column_stack(places).ravel().astype(np.int32)
    X = sparse.csr_matrix((*cells, ends), (n, starts[-1]))
    X.eliminate_zeros()
    return X
