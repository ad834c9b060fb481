"""Kernel ridge regression, for every penalty."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property

import numpy as np
from sklearn import config_context
from sklearn.metrics.pairwise import pairwise_kernels

from foldwise.common.errors import is_count, is_number
from foldwise.common.threads import spread
from foldwise.data import Data, Predictions
from foldwise.engine.path import Fit
from foldwise.engine.paths.shortcut import LeftOutFit, Shortcut
from foldwise.engine.sample import Blocks, Sample
from foldwise.engine.steps import Candidate, Step
from foldwise.linalg.kernel_ridge import (
    MOST_KERNEL_ROWS,
    Inverses,
    dual_solve,
    each_times,
    solving_cost,
)
from foldwise.linalg.solve import CONDITION_LIMIT

# Their matrices have no negative eigenvalue, so the penalty bounds the condition number.
KERNELS = ("linear", "rbf", "laplacian", "poly", "polynomial", "cosine")
SINGLE_CONDITION_LIMIT = 1e4  # leaves the estimator three digits on float32 data
KERNEL_COST = 500  # operations in the time that an entry takes, besides its inner product
MOST_CELLS = 2**20  # kernel values at a time, in predicting


class KernelRidge(Shortcut):
    name = "kernel ridge"
    covers = f"`KernelRidge` on up to {MOST_KERNEL_ROWS:,} rows, over `alpha`"
    method = (
        "One decomposition of the kernel matrix serves every penalty. Unless a step before it "
        "learns from the rows, it serves every fold too, and leave-one-out has a closed form."
    )
    pattern = "KernelRidge"
    axes = ("alpha",)
    understood = {"KernelRidge": ("alpha", "kernel", "gamma", "degree", "coef0")}  # noqa: RUF012
    outcomes = ("numbers", "several numbers")

    def __init__(self, members: Sequence[Candidate]) -> None:
        super().__init__(members)
        self.penalties = self.values_of("alpha") * 1.0

    @classmethod
    def objection(cls, steps: Sequence[Step]) -> str | None:
        kernel, gamma, degree, coef0 = map(steps[-1].get, ("kernel", "gamma", "degree", "coef0"))
        is_valid = all(map(_is_amount, (0 if gamma is None else gamma, coef0)))
        if not (kernel in KERNELS and is_valid and is_count(degree, 1)):
            return "KernelRidge's kernel is not known to be positive semi-definite"
        return super().objection(steps)

    @classmethod
    def takes(cls, steps: Sequence[Step]) -> bool:
        return _is_amount(steps[-1].get("alpha"))

    def obstacle(self, data: Data) -> str | None:
        if data.n > MOST_KERNEL_ROWS:
            return f"decomposing a kernel matrix of over {MOST_KERNEL_ROWS:,} rows takes gigabytes"
        return super().obstacle(data)

    def kernel(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Return the kernel's values between two sets of rows."""
        get = self.steps[-1].get
        settings = {name: get(name) for name in ("gamma", "degree", "coef0")}
        with config_context(assume_finite=True, skip_parameter_validation=True):
            return pairwise_kernels(rows, others, get("kernel"), filter_params=True, **settings)

    def solve_each(self, trains: Sequence[Sample]) -> Iterable[Fit | None]:
        blocks, c = trains[0].blocks, len(self.members)
        (n, p), sizes = blocks.data.matrix.shape, [len(train) for train in trains]
        apart = sum(solving_cost(size, c) + (KERNEL_COST + p) * size**2 for size in sizes)
        # With more blocks than a batch has splits, the later batches share the cost.
        share = len(trains) / blocks.count if blocks.count > self.batch else 1
        together = share * (Inverses.cost(n, c) + (KERNEL_COST + p) * n**2)
        each = Inverses.cost_without(n, c, [n - size for size in sizes])
        has_copies = any(train.counts is None or train.counts.max() > 1 for train in trains)
        if has_copies or apart <= together + each:
            return spread(self.solve, trains, apart)
        system = self._on_all_rows(blocks)
        return [None] * len(trains) if system is None else spread(system.fit, trains, each)

    def solve(self, train: Sample) -> Fit | None:
        system = _System(self, train)
        if not len(system.penalties):
            return None
        solutions, rows = dual_solve(*system.weighted()), system.rows
        return system.fit_of(solutions, lambda sample: self.kernel(sample.dense(), rows))

    def solve_left_out(self, sample: Sample) -> Fit | None:
        system = self._on_all_rows(sample.blocks)
        if system is None or len(system.penalties) < len(self.penalties):
            return None
        return LeftOutFit(self, sample, system.left_out)

    def _on_all_rows(self, blocks: Blocks) -> "_System | None":
        """Keep only the latest system of a round, since a grid may have many kernels."""
        latest: dict[KernelRidge, _System] = blocks.shared(KernelRidge, dict)
        if (system := latest.get(self)) is None:
            latest.clear()
            system = latest[self] = _System(self, blocks.everything())
        return system if len(system.penalties) and system.inverses else None


def _is_amount(value: object) -> bool:
    return is_number(value) and 0 <= value < np.inf  # type: ignore[operator]


class _System:
    """A sample's equations, for the penalties that leave them well conditioned."""

    def __init__(self, path: KernelRidge, sample: Sample) -> None:
        self.path, self.data, self.rows = path, sample.data, sample.dense()
        self.Y, self.weights = sample.y.reshape(len(sample), -1), sample.fit_weights
        self.roots = np.sqrt(np.ones(len(sample)) if self.weights is None else self.weights)[
            :, None
        ]
        self.kernel = path.kernel(self.rows, self.rows)
        is_single = self.data.matrix.dtype.name in ("float32", "float16")
        limit = SINGLE_CONDITION_LIMIT if is_single else CONDITION_LIMIT
        trusted = self._size() < limit * path.penalties
        self.candidates, self.penalties = path.candidates[trusted], path.penalties[trusted]

    def _size(self) -> float:
        """Bound the largest eigenvalue, with whatever else magnifies rounding as it does."""
        step, weights = self.path.steps[-1], self.roots[:, 0] ** 2
        with np.errstate(over="ignore", invalid="ignore"):
            size = np.sqrt(np.einsum("ij,ij,j->i", self.kernel, self.kernel, weights) @ weights)
            if step.get("kernel") != "rbf":
                return size
            # Its distances are differences of the rows' squared lengths.
            gamma = 1 / self.rows.shape[1] if step.get("gamma") is None else step.get("gamma")
            reach = gamma * np.vecdot(self.rows, self.rows).max()
            return size + reach * np.sqrt(size * weights.max())

    def weighted(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the matrix, the targets and the penalties of the symmetric form."""
        kernel = self.kernel if self.weights is None else self.kernel * self.roots * self.roots.T
        return kernel, self.Y * self.roots, self.penalties

    @cached_property
    def inverses(self) -> Inverses:
        return Inverses(*self.weighted())

    def fit_of(self, solutions: np.ndarray, kernel: Callable[[Sample], np.ndarray]) -> Fit:
        return _DualFit(self.candidates, solutions * self.roots, kernel, self.data.y.shape[1:])

    def fit(self, train: Sample) -> Fit:
        """Fit to some of the rows, if the system is that of them all."""
        assert train.counts is not None
        left_out = np.flatnonzero(train.counts[train.blocks.labels] == 0)
        return self.fit_of(self.inverses.without(left_out), self._kernel_of)

    def _kernel_of(self, sample: Sample) -> np.ndarray:
        is_own = sample.data is self.data
        return self.kernel[sample.rows] if is_own else self.path.kernel(sample.dense(), self.rows)

    def left_out(self, tile: Sample) -> Predictions:
        """Predict each row from the others."""
        rows, solutions = tile.rows, self.inverses.without(tile.rows[:0])
        Y, diagonals = self.Y[rows], self.inverses.diagonals(rows)[..., None]
        slack = self.penalties[:, None, None] * diagonals  # one minus the leverage
        residuals = Y - each_times(self.kernel[rows], solutions * self.roots)
        # The first form fails for a leverage near one, and the second for a row of no weight.
        errors = residuals / slack
        np.divide(solutions[:, rows], diagonals * self.roots[rows], errors, where=slack < 0.5)
        return Predictions(value=(Y - errors).reshape(len(errors), *tile.y.shape))


class _DualFit(Fit):
    def __init__(
        self,
        candidates: np.ndarray,
        dual: np.ndarray,
        kernel: Callable[[Sample], np.ndarray],
        targets: tuple[int, ...],
    ) -> None:
        self.candidates, self.dual, self.kernel, self.targets = candidates, dual, kernel, targets

    def predict(self, sample: Sample, wanted: Collection[str]) -> Predictions:
        tiles = sample.tiles(MOST_CELLS // self.dual.shape[1])
        values = np.hstack([each_times(self.kernel(tile), self.dual) for tile in tiles])
        return Predictions(value=values.reshape(*values.shape[:2], *self.targets))
