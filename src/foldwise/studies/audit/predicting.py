"""Runs a model over rounds and keeps its predictions. A split that fails doesn't stop the rest."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from foldwise.common.notes import note
from foldwise.data import Data, Predictions
from foldwise.designs import Round
from foldwise.engine.execution.running import Execution
from foldwise.engine.path import CandidateFailed, Fit, Path
from foldwise.engine.paths.baseline import Baseline
from foldwise.engine.predicting import not_a_number, predict
from foldwise.engine.run import run
from foldwise.engine.sample import Sample
from foldwise.engine.tally import EACH_ROW
from foldwise.metrics import HeldOut, Metric
from foldwise.metrics.arithmetic import rows_by_label
from foldwise.studies.assess.baseline import best_constant, without_predictors


class Predicted(NamedTuple):
    """Predictions for some rows, the split that made each, and the rows that got none."""

    rows: np.ndarray
    splits: np.ndarray
    predictions: Predictions | None  # None if there are no rows
    missed: np.ndarray
    error: BaseException | None = None  # why the first of them was missed

    @classmethod
    def join(cls, parts: Sequence["Predicted"]) -> "Predicted":
        """Put together the rows of several."""
        made = [part.predictions for part in parts if part.predictions is not None]
        return cls(
            np.concatenate([part.rows for part in parts]),
            np.concatenate([part.splits for part in parts]),
            Predictions.join(made) if made else None,
            np.concatenate([part.missed for part in parts]),
            next((part.error for part in parts if part.error is not None), None),
        )

    @classmethod
    def failed(cls, rows: np.ndarray, error: BaseException | None = None) -> "Predicted":
        """Record rows without predictions."""
        return cls(rows[:0], rows[:0], None, rows, error)

    @classmethod
    def nothing(cls) -> "Predicted":
        """Return no rows."""
        return cls.failed(np.zeros(0, np.intp))

    def in_row_order(self) -> "Predicted":
        """Sort by row."""
        return self if (np.diff(self.rows) > 0).all() else self.taken(np.argsort(self.rows))

    def at(self, rows: np.ndarray) -> "Predicted":
        """Keep one site's `rows`, when each row is here once and in order."""
        where = np.searchsorted(self.rows, rows)
        if where[-1] == len(self.rows) or self.rows[where[-1]] != rows[-1]:
            return Predicted.failed(rows, self.error)
        return self.taken(where)._replace(missed=rows[:0], error=None)

    def taken(self, where: np.ndarray) -> "Predicted":
        """Select among the predictions."""
        predicted = None if self.predictions is None else self.predictions.take(where)
        return self._replace(
            rows=self.rows[where], splits=self.splits[where], predictions=predicted
        )

    def held_out(self, data: Data) -> HeldOut:
        """Set the predictions beside their outcomes."""
        assert self.predictions is not None
        return HeldOut.of(data, self.rows, self.predictions, np.unique_inverse(self.splits)[1])

    def among(self, rows: np.ndarray) -> "Predicted":
        """Renumber, when these rows are positions in `rows`."""
        return self._replace(rows=rows[self.rows], missed=rows[self.missed])


@dataclass(frozen=True, eq=False)
class Predicting:
    """The tally. One site that a model can't predict for doesn't cost it the others."""

    needed: Sequence[str]
    optional: Sequence[str]
    sites: np.ndarray | None  # of each row, where there are several

    def observe(self, fit: Fit, split: int, train: Sample, test: Sample) -> Predicted:
        tested = self._tested(fit, split, test)
        if tested.error is None or self.sites is None:
            return tested
        parts = (test.select(test.rows[each]) for each in rows_by_label(self.sites[test.rows]))
        return Predicted.join([self._tested(fit, split, part) for part in parts])

    def _tested(self, fit: Fit, split: int, test: Sample) -> Predicted:
        try:
            predicted = predict(fit, test, self.needed, self.optional)
        except CandidateFailed as failure:
            return Predicted.failed(test.rows, failure.__cause__ or failure)
        if predicted.undefined.any():
            return Predicted.failed(test.rows, not_a_number())
        splits = test.rows if split == EACH_ROW else np.full(len(test), split)
        return Predicted(test.rows, splits, predicted, test.rows[:0])


class Model(NamedTuple):
    """The paths of one model, and what is wanted of its predictions."""

    paths: Sequence[Path]
    needed: Sequence[str]
    optional: Sequence[str] = ()

    def test(
        self,
        data: Data,
        rounds: Sequence[Round],
        execution: Execution,
        sites: np.ndarray | None = None,
    ) -> list[Predicted]:
        """Return what each split predicts for its test rows."""
        observed = run(
            self.paths, data, rounds, Predicting(self.needed, self.optional, sites), execution
        )
        for sentence in observed.notes:
            note(sentence)
        return [entry.value for entry in observed.entries]


def baseline_on(
    data: Data, rounds: Sequence[Round], metric: Metric, whole_sites: bool = False
) -> list[Predicted]:
    """Predict without predictors, as suits the metric.

    For folds the constant is chosen on all rows, since their training rows lean against their
    test rows. Whole sites don't, so there it is chosen on the training rows.
    """
    plain = without_predictors(data)
    path = Baseline(best_constant(metric, plain), metric if whole_sites else None)
    return Model([path], [metric.needs]).test(plain, rounds, Execution(n_jobs=1))
