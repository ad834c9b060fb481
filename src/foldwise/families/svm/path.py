"""Support vector machines, which libsvm itself fits, on one kernel matrix a split."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from sklearn import config_context

from foldwise.common.errors import is_count, is_number
from foldwise.common.threads import spread
from foldwise.engine.path import Fit
from foldwise.engine.paths.shortcut import Shortcut, refitting
from foldwise.engine.sample import Sample
from foldwise.engine.steps import Step
from foldwise.families.svm.fit import Machine, MachinesFit
from foldwise.linalg.kernel_ridge import MOST_KERNEL_ROWS
from foldwise.linalg.svm_kernel import EPSILON, Kernel

_SETTINGS = ("kernel", "degree", "gamma", "coef0", "tol", "shrinking", "cache_size", "max_iter")
_OF_CLASSES = (*_SETTINGS, "class_weight", "break_ties", "random_state")

ENTRY_COST = 100  # what libsvm spends on a kernel value, in columns of its inner product
LEAST_WORK = 1e8  # in the same unit; below it, a trial fit could not repay its own time
TRIAL_STEP = 11  # a trial fit sees one row in so many
LEAST_USE = 0.7  # libsvm needs the support vectors' rows of the matrix; this share repays it all
FURTHEST_REACH = 1e4  # past it, too many of the matrix's entries need computing one by one
LARGEST_ENTRY = 1e30  # libsvm's single precision overflows not far beyond
MOST_ROUNDING = 1e-8  # of a prediction, beside the spread of the target


class SupportVectors(Shortcut):
    name = "support vectors"
    covers = (
        "`SVC`, `SVR`, `NuSVC` and `NuSVR` with an RBF, linear or polynomial kernel, over `C`, "
        "`epsilon` and `nu`"
    )
    method = (
        "The estimator fits each candidate, on one kernel matrix a split where that is quicker, "
        "and one set of kernel values predicts for all of them."
    )
    pattern = "(Nu)?SV[CR]"
    axes = ("C", "epsilon", "nu")
    understood = {  # noqa: RUF012
        "SVC": ("C", *_OF_CLASSES),
        "NuSVC": ("nu", *_OF_CLASSES),
        "SVR": ("C", "epsilon", *_SETTINGS),
        "NuSVR": ("C", "nu", *_SETTINGS),
    }
    batch, is_threaded, solves_left_out = 1, False, False

    @classmethod
    def covered(cls, steps: Sequence[Step]) -> dict[str, bool]:
        model = steps[-1]
        return {
            "kernel": model.get("kernel") in ("rbf", "linear", "poly"),
            "gamma": is_number(gamma := model.get("gamma")) or str(gamma) in ("scale", "auto"),
            "degree": is_count(model.get("degree"), 0),
            "coef0": is_number(model.get("coef0")),
        }

    @classmethod
    def takes(cls, steps: Sequence[Step]) -> bool:
        return is_number(steps[-1].get("C"))

    def solve_each(self, trains: Sequence[Sample]) -> Iterable[Fit | None]:
        return map(self.solve, trains)

    def solve(self, train: Sample) -> Fit | None:
        rows, weights = np.ascontiguousarray(train.dense()), train.fit_weights
        used = np.arange(len(rows)) if weights is None else np.flatnonzero(weights)
        classes = train.data.class_codes
        if classes is not None and len(np.unique(train.y[used])) < train.data.n_classes:
            return None
        kernel = self._kernel(rows)
        # A prediction is a sum of terms that may be far larger than it is.
        costs = np.ones(len(self.members)) if self.step_of("NuSVC") else self.values_of("C")
        terms = costs * (1 if weights is None else weights.max())
        largest = kernel.largest(rows)
        terms = terms * largest * np.sqrt(len(rows))
        unit = train.y.std() if classes is None else 1.0
        is_sure = (terms * EPSILON < MOST_ROUNDING * unit) & (largest < LARGEST_ENTRY)
        members = [each for each, sure in zip(self.members, is_sure, strict=True) if sure]
        if not members:
            return None
        steps = [member.steps[-1] for member in members]
        matrix = kernel.matrix(rows) if self._repays_matrix(steps, train, kernel, rows) else None

        def machine_of(step: Step) -> Machine | None:
            with suppress(Exception):  # a refit says what is wrong
                model = _fitted(step, train, rows, matrix)
                # libsvm numbers the rows after dropping those of no weight.
                return Machine.of(model, used[model.support_])
            return None

        machines = spread(machine_of, steps, ENTRY_COST * len(steps) * len(rows) ** 2)
        fitted = [pair for pair in zip(members, machines, strict=True) if pair[1] is not None]
        return MachinesFit(fitted, kernel, train, rows) if fitted else None  # type: ignore[arg-type]

    def _kernel(self, rows: np.ndarray) -> Kernel:
        kind, gamma, coef0, degree = map(self.steps[-1].get, ("kernel", "gamma", "coef0", "degree"))
        if gamma == "scale":
            gamma = 1.0 / (rows.shape[1] * variance) if (variance := rows.var()) else 1.0
        elif gamma == "auto":
            gamma = 1.0 / rows.shape[1]
        return Kernel(kind, float(gamma), float(coef0), degree)

    def _repays_matrix(
        self, steps: Sequence[Step], train: Sample, kernel: Kernel, rows: np.ndarray
    ) -> bool:
        """Say whether the fits would between them compute most of it. No answer depends on this."""
        if len(rows) > MOST_KERNEL_ROWS or not 0 <= kernel.reach(rows) < FURTHEST_REACH:
            return False
        if len(steps) * len(rows) ** 2 * (ENTRY_COST + rows.shape[1]) < LEAST_WORK:
            return len(steps) > 1
        share = train.blocks.shared(self, lambda: self._support_share(train))
        return len(steps) * share > LEAST_USE * (1 if kernel.is_radial else 2)

    def _support_share(self, train: Sample) -> float:
        """Estimate the share of rows that are support vectors, from a fit to a few of them."""
        few = train.select(np.arange(0, train.data.n, TRIAL_STEP))
        with suppress(Exception):
            model = _fitted(self.members[len(self.members) // 2].steps[-1], few, few.dense(), None)
            return len(model.support_) / len(few)
        return 0.0

    def finish(self, train: Sample, left_out: Collection[int]) -> Iterator[Fit]:
        for member in self.members:  # `fits` has counted these already
            if member.position in left_out:
                yield from refitting(member).fit(train)

    def fits(self, n_splits: int) -> int:
        return n_splits * len(self.members)


def _fitted(step: Step, train: Sample, rows: np.ndarray, matrix: np.ndarray | None) -> Any:
    model = step.build(train.seed)
    if matrix is not None:
        model.kernel, rows = "precomputed", matrix
    with config_context(assume_finite=True):
        return model.fit(rows, train.target, sample_weight=train.fit_weights)
