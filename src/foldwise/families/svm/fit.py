"""Predicts for several support vector machines from one set of kernel values."""

from collections.abc import Collection, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from foldwise.data import Predictions
from foldwise.engine.path import Fit
from foldwise.engine.paths.fallback import Fallback
from foldwise.engine.sample import TILE_CELLS, Sample
from foldwise.engine.steps import Candidate
from foldwise.linalg.svm_kernel import TILE_ROWS, Kernel

TIE = 1e-11  # a decision value this small beside its terms has the sign of its rounding


class Machine(NamedTuple):
    """What libsvm learnt. With k classes, each support vector has a coefficient against k - 1."""

    support: np.ndarray  # positions among the training rows
    dual: np.ndarray
    intercepts: np.ndarray  # for each pair of classes; a positive value votes for the first

    @classmethod
    def of(cls, model: Any, support: np.ndarray) -> "Machine":
        """Read a fitted estimator, which turns the signs if it has two classes."""
        sign = -1 if len(getattr(model, "classes_", ())) == 2 else 1
        return cls(support, sign * model.dual_coef_, sign * model.intercept_)


class MachinesFit(Fit):
    tiled = False  # copies of a row must be predicted together, to tie as they do in libsvm

    def __init__(
        self,
        fitted: Sequence[tuple[Candidate, Machine]],
        kernel: Kernel,
        train: Sample,
        rows: np.ndarray,
    ) -> None:
        self.members, machines = zip(*fitted, strict=True)
        self.candidates = np.array([member.position for member in self.members])
        self.kernel, self.fallback, self.n_classes = kernel, Fallback(train), train.data.n_classes
        dual = np.zeros((len(rows), len(machines), len(machines[0].dual)))
        for index, machine in enumerate(machines):
            dual[machine.support, index] = machine.dual.T
        support = np.flatnonzero(dual.any(axis=(1, 2)))
        if self.n_classes:
            support = support[np.argsort(train.y[support], kind="stable")]
            self.edges = np.searchsorted(train.y[support], np.arange(self.n_classes + 1))
            self.pairs = np.array([*combinations(range(self.n_classes), 2)]).T
        self.centre = rows.mean(axis=0) if kernel.is_radial else 0.0
        self.vectors, self.dual = rows[support] - self.centre, dual[support]
        self.intercepts = np.array([machine.intercepts for machine in machines])

    def predict(self, sample: Sample, wanted: Collection[str]) -> Predictions:
        if not sample.data.is_finite:
            return Predictions.join([self._own(each, sample, wanted) for each in self.members], 0)
        if set(wanted) == {"probability"}:
            return Predictions()
        rows = np.ascontiguousarray(sample.dense() - self.centre)
        as_bytes = rows.view(f"V{rows[0].nbytes}")[:, 0]
        _, firsts, copies = np.unique(as_bytes, return_index=True, return_inverse=True)
        size = max(TILE_ROWS, TILE_CELLS // max(len(self.vectors), self.intercepts.size))
        tiles = (rows[firsts[i : i + size]] for i in range(0, len(firsts), size))
        parts = [self._from_kernel(self.kernel.between(tile, self.vectors)) for tile in tiles]
        predicted = Predictions.join(parts).take(copies)
        if self.n_classes:
            for index in np.flatnonzero(predicted.undefined):
                exact = self._own(self.members[index], sample, list(predicted))
                predicted.overwrite(np.s_[index : index + 1], exact)
        return predicted

    def _own(self, member: Candidate, sample: Sample, wanted: Collection[str]) -> Predictions:
        return self.fallback.predict(member, sample, wanted)

    def _from_kernel(self, values: np.ndarray) -> Predictions:
        """Return the responses, with NaN for the decision values of a tie."""
        if not self.n_classes:
            return Predictions(value=self.dual[..., 0].T @ values.T + self.intercepts)
        pairs = self._by_pair(values, self.dual) + self.intercepts[:, None]
        sizes = values if self.kernel.is_radial else np.abs(values)
        is_tied = np.abs(pairs) < TIE * self._by_pair(sizes, np.abs(self.dual))
        if self.n_classes == 2:
            label, decision = (pairs[..., 0] <= 0).astype(np.intp), pairs * [1, -1]
        else:
            first, second = np.eye(self.n_classes)[self.pairs]
            signs, margins = first - second, pairs @ (first - second)
            decision = (pairs >= 0) @ signs + second.sum(axis=0)
            decision += margins / (3 * (np.abs(margins) + 1))
            breaks_ties = self.members[0].steps[-1].get("break_ties")
            votes = decision if breaks_ties else (pairs > 0) @ signs + second.sum(axis=0)
            label = votes.argmax(axis=-1)
        decision[is_tied.any(axis=-1)] = np.nan
        return Predictions(label=label, decision=decision)

    def _by_pair(self, values: np.ndarray, dual: np.ndarray) -> np.ndarray:
        """Sum over the support vectors of each pair of classes: (c, m, pairs)."""
        spans = map(slice, self.edges[:-1], self.edges[1:])
        sums = np.array([np.tensordot(values[:, span], dual[span], 1) for span in spans])
        first, second = self.pairs
        return (sums[first, :, :, second - 1] + sums[second, :, :, first]).T
