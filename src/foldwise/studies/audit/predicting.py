"""Runs a model over rounds and keeps its predictions. A split that fails doesn't stop the rest."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from foldwise.data import Data
from foldwise.designs import Round
from foldwise.engine.execution import Execution
from foldwise.engine.path import CandidateFailed, Fit, Path, Want
from foldwise.engine.paths.baseline import Baseline
from foldwise.engine.run import run
from foldwise.engine.sample import Sample, tile_rows
from foldwise.engine.scores import NOT_A_NUMBER
from foldwise.engine.scoring import labels_at
from foldwise.engine.tally import EACH_ROW
from foldwise.errors import FoldwiseError
from foldwise.metrics import Predictions
from foldwise.metrics.metric import rows_by_label
from foldwise.notes import note


class Tested(NamedTuple):
    """Predictions for some rows, the split that made each, and the rows that got none."""

    rows: np.ndarray
    splits: np.ndarray
    predictions: Predictions | None  # None if there are no rows
    missed: np.ndarray
    error: BaseException | None = None  # why the first of them was missed

    @classmethod
    def join(cls, parts: Sequence["Tested"]) -> "Tested":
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
    def failed(cls, rows: np.ndarray, error: BaseException | None = None) -> "Tested":
        """Record rows without predictions."""
        return cls(rows[:0], rows[:0], None, rows, error)

    @classmethod
    def nothing(cls) -> "Tested":
        """Return no rows."""
        return cls.failed(np.zeros(0, np.intp))

    def in_row_order(self) -> "Tested":
        """Sort by row."""
        return self if (np.diff(self.rows) > 0).all() else self._taken(np.argsort(self.rows))

    def at(self, rows: np.ndarray) -> "Tested":
        """Keep one site's `rows`, when each row is here once and in order."""
        where = np.searchsorted(self.rows, rows)
        if where[-1] == len(self.rows) or self.rows[where[-1]] != rows[-1]:
            return Tested.failed(rows, self.error)
        return self._taken(where)._replace(missed=rows[:0], error=None)

    def _taken(self, where: np.ndarray) -> "Tested":
        predicted = None if self.predictions is None else self.predictions.take(where)
        return self._replace(
            rows=self.rows[where], splits=self.splits[where], predictions=predicted
        )

    def among(self, rows: np.ndarray) -> "Tested":
        """Renumber, when these rows are positions in `rows`."""
        return self._replace(rows=rows[self.rows], missed=rows[self.missed])


@dataclass(frozen=True, eq=False)
class Predicting:
    """The tally. One site that a model can't predict for doesn't cost it the others."""

    want: Want
    sites: np.ndarray | None  # of each row, where there are several

    def observe(self, fit: Fit, split: int, train: Sample, test: Sample) -> Tested:
        tested = self._tested(fit, split, test)
        if tested.error is None or self.sites is None:
            return tested
        parts = (test.select(test.rows[each]) for each in rows_by_label(self.sites[test.rows]))
        return Tested.join([self._tested(fit, split, part) for part in parts])

    def _tested(self, fit: Fit, split: int, test: Sample) -> Tested:
        data = test.data
        width = data.matrix.shape[1] if fit.tiled and data.matrix is not None else None
        tiles = [test] if width is None else test.tiles(tile_rows(width))
        try:
            point, probability = Predictions.join([fit.predict(tile, self.want) for tile in tiles])
        except CandidateFailed as failure:
            return Tested.failed(test.rows, failure.__cause__ or failure)
        if not np.isfinite(point).all() or (
            probability is not None and np.isnan(probability).any()
        ):
            return Tested.failed(test.rows, FoldwiseError(NOT_A_NUMBER))
        if data.threshold is not None and probability is not None:
            point = labels_at(probability, data.event, data.threshold)
        predicted = Predictions(point, None if self.want is Want.POINT else probability)
        splits = test.rows if split == EACH_ROW else np.full(len(test), split)
        return Tested(test.rows, splits, predicted, test.rows[:0])


class Model(NamedTuple):
    """The paths of one model, and what is wanted of its predictions."""

    paths: Sequence[Path]
    want: Want

    def test(
        self,
        data: Data,
        rounds: Sequence[Round],
        execution: Execution,
        sites: np.ndarray | None = None,
    ) -> list[Tested]:
        """Return what each split predicts for its test rows."""
        outcome = run(self.paths, data, rounds, Predicting(self.want, sites), execution)
        for sentence in outcome.notes:
            note(sentence)
        return [entry.value for entry in outcome.entries]


def baseline_on(data: Data, rounds: Sequence[Round], whole_sites: bool = False) -> list[Tested]:
    """Predict without predictors.

    A fold's baseline says the majority class of all rows, since its own training rows lean against
    its test rows. Whole sites don't, so there it says the majority of the training rows.
    """
    model = Model([Baseline()], Want.POINT if data.classes is None else Want.BOTH)
    plain = replace(data, X=None, threshold=None, params={})
    tested = model.test(plain, rounds, Execution(n_jobs=1))
    return [_with_own_majority(each) for each in tested] if whole_sites else tested


def _with_own_majority(tested: Tested) -> Tested:
    if tested.predictions is None or (shares := tested.predictions.probability) is None:
        return tested
    return tested._replace(predictions=Predictions(shares.argmax(axis=2), shares))
