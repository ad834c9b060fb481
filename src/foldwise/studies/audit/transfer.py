"""Trains on each site alone, and scores that model at every site."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from foldwise.data import Predictions
from foldwise.engine.execution.running import Execution
from foldwise.metrics import HeldOut, Metric
from foldwise.metrics.arithmetic import mean_of_defined
from foldwise.studies.audit.by_site import BySite
from foldwise.studies.audit.measuring import influence_at, scores_of
from foldwise.studies.audit.predicting import Model, Predicted, baseline_on
from foldwise.studies.audit.sites import Sites
from foldwise.studies.audit.splits import trained_at

MOST_CELLS = 2**23  # predictions held at once, so that memory never grows with sites × rows
MOST_TRACED = 8  # models whose influence is taken; averaging fewer only widens the interval


class Matrix(NamedTuple):
    """One metric by training site and test site, and the influence on a column's mean."""

    scores: np.ndarray
    influence: np.ndarray  # summed over the traced models
    traced: np.ndarray  # how many those are, by test site

    def elsewhere(self, sites: Sites) -> BySite:
        """Average, at each site, the models of the other sites."""
        others = np.where(np.eye(len(sites), dtype=bool), np.nan, self.scores)
        traced = np.where(self.traced > 0, self.traced, np.nan)[sites.of_units]
        return BySite(sites, mean_of_defined(others.T), self.influence / traced)


class Transfer(NamedTuple):
    """The matrices by metric, and each site's model's predictions for its own rows."""

    matrices: dict[str, Matrix]
    own_rows: Predicted
    errors: dict[int, BaseException]  # by training site


def transfer_of(
    sites: Sites, metrics: Sequence[Metric], model: Model | None, execution: Execution
) -> Transfer:
    """Fill the matrices for `model`, or without one for the baseline of the one metric."""
    count, data = len(sites), sites.data
    matrices = {
        metric.name: Matrix(
            np.full((count, count), np.nan), np.zeros(len(sites.of_units)), np.zeros(count)
        )
        for metric in metrics
    }
    chosen = np.arange(count) if model is None else sites.trainable
    own_rows = [Predicted.nothing()]
    errors: dict[int, BaseException] = {}
    step = max(1, MOST_CELLS // (data.n * (1 + data.n_classes)))
    for start in range(0, len(chosen), step):
        trained = chosen[start : start + step]
        rounds = trained_at(sites, trained)
        if model is None:
            tested = baseline_on(data, rounds, metrics[0], whole_sites=True)
        else:
            tested = model.test(data, rounds, execution, sites.codes)
        models = {site: each.in_row_order() for site, each in zip(trained, tested, strict=True)}
        errors |= {site: each.error for site, each in models.items() if each.error is not None}
        own_rows += [each.at(sites.rows[site]) for site, each in models.items()]
        _score(sites, metrics, matrices, models, traces=model is not None)
    if model is None:  # the same training sites as the model's, and every site's own mean
        unused = np.setdiff1d(np.arange(count), sites.trainable)
        for matrix in matrices.values():
            matrix.scores[unused] = np.nan
    return Transfer(matrices, Predicted.join(own_rows), errors)


def _score(
    sites: Sites,
    metrics: Sequence[Metric],
    matrices: dict[str, Matrix],
    models: dict[int, Predicted],
    traces: bool,
) -> None:
    """Score all models at one site at a time, as the candidates of one call."""
    for alike in _by_missed_rows(models):
        first, trained = models[alike[0]], np.array(alike)
        stacked = Predictions.join([p for each in alike if (p := models[each].predictions)], axis=0)
        for site, rows in enumerate(sites.rows):
            here = first._replace(predictions=stacked).at(rows)
            if here.predictions is None:
                continue
            held_out = HeldOut.of(sites.data, rows, here.predictions)
            for metric, matrix in zip(metrics, matrices.values(), strict=True):
                scores = scores_of(metric, held_out)
                matrix.scores[trained, site] = scores
                others = np.flatnonzero(np.isfinite(scores) & (trained != site) & traces)
                for each in others[: MOST_TRACED - int(matrix.traced[site])]:
                    units, deviations = influence_at(sites, metric, held_out.by([each]))
                    matrix.influence[units] += deviations
                    matrix.traced[site] += 1


def _by_missed_rows(models: dict[int, Predicted]) -> list[list[int]]:
    """Group the models that predicted for the same rows; usually that is all of them."""
    groups: dict[bytes, list[int]] = {}
    for site, tested in models.items():
        if tested.predictions is not None:
            groups.setdefault(tested.missed.tobytes(), []).append(site)
    return list(groups.values())
