"""Reads the observations of `Scoring` as scores by candidate and split."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from foldwise.data import Data, Predictions
from foldwise.designs import Scheme
from foldwise.engine.predicting import not_a_number
from foldwise.engine.scoring import Measured, Scored, Scoring, probed_rows
from foldwise.engine.tally import ALL_ROWS, EACH_ROW, Entry, Observations
from foldwise.metrics import HeldOut, Metric
from foldwise.metrics.arithmetic import mean_of_defined, ratio

JACKKNIFE_PARTS = 20


class Scores:
    """The scores of `count` candidates. One that failed on any split has NaN throughout.

    One that a race `dropped`, after so many splits, has scores on those splits alone.
    """

    def __init__(
        self,
        observed: Observations[Scored],
        scoring: Scoring,
        data: Data,
        scheme: Scheme,
        count: int,
        dropped: np.ndarray | None = None,
    ) -> None:
        self.observed, self.scoring, self.data, self.scheme, self.count = (
            observed,
            scoring,
            data,
            scheme,
            count,
        )
        self.errors = dict(observed.errors)
        self._splits = [entry for entry in observed.entries if entry.split != ALL_ROWS]
        for entry in observed.entries:
            if entry.value.test.broken.any():
                for position in entry.candidates[entry.value.test.broken].tolist():
                    self.errors.setdefault(position, not_a_number())
        self.failed = np.zeros(count, bool)
        self.failed[list(self.errors)] = True
        self.dropped = np.zeros(count, int) if dropped is None else dropped
        self.is_sound = ~self.failed & (self.dropped == 0)
        self._names = [metric.name for metric in scoring.metrics]
        self._sums: dict[tuple[str, str], np.ndarray] = {}

    def sums(self, metric: Metric, part: str = "test") -> np.ndarray:
        """Return the sums of each split's "test" or "train" rows: (c, splits, s).

        Under leave-one-out they are added up as if there were one split.
        """
        if (metric.name, part) not in self._sums:
            index, one_out = self._names.index(metric.name), self.scheme.leaves_one_out
            width = getattr(self._splits[0].value, part).sums[index].shape[1]
            sums = np.zeros((self.count, 1 if one_out else self.scheme.n_splits, width))
            sums[self.dropped > 0] = np.nan
            for split, candidates, value in self._splits:
                if one_out:
                    sums[candidates, 0] += getattr(value, part).sums[index]
                else:
                    sums[candidates, split] = getattr(value, part).sums[index]
            sums[self.failed] = np.nan
            self._sums[metric.name, part] = sums
        return self._sums[metric.name, part]

    def pooled(self, metric: Metric) -> np.ndarray:
        """Score all held-out rows together: (c,)."""
        if metric.adds_splits:
            return metric.finish(self.sums(metric).sum(axis=1))
        return self._of_sound(metric.score)

    def by_split(self, metric: Metric) -> np.ndarray | None:
        """Score each split: (c, splits), or None under leave-one-out."""
        return None if self.scheme.leaves_one_out else metric.finish(self.sums(metric))

    def all_rows_sums(self, metric: Metric) -> np.ndarray | None:
        """Return the sums of the fit to all rows, on those rows: (c, s), if it was made."""
        index, sums = self._names.index(metric.name), None
        for split, candidates, value in self.observed.entries:
            if split == ALL_ROWS:
                if sums is None:
                    sums = np.full((self.count, value.test.sums[index].shape[1]), np.nan)
                sums[candidates] = value.test.sums[index]
        return None if sums is None else np.where(self.failed[:, None], np.nan, sums)

    def training(self, metric: Metric) -> np.ndarray | None:
        """Score the fit to all rows on those rows: (c,), if it was made."""
        sums = self.all_rows_sums(metric)
        return None if sums is None else metric.finish(sums)

    def train_value(self, metric: Metric) -> np.ndarray:
        """Estimate the only candidate's value on the rows that its splits trained on."""
        if metric.rule is None:  # nothing is known of how it overfits
            return np.array(np.nan)
        if self.scheme.leaves_one_out:
            trained = self.training(metric)
            assert trained is not None
            return metric.value_of(trained[0])
        if not self.scoring.in_folds:
            by_split = metric.value_of(metric.finish(self.sums(metric, "train")[0]))
            return mean_of_defined(by_split.T)
        probed = [Entry(*entry[:2], part) for entry in self._splits if (part := entry.value.train)]
        inside = metric.value_of(metric.score(held_out_of(self.data, probed))[0])
        is_probed = self.data.once(probed_rows, probed_rows)
        if is_probed.all() or metric.perfect is None:
            return inside
        # The same rows' held-out loss shows how much easier or harder they are than the rest.
        outside = metric.score(self.held_out.take(is_probed[self.held_out.rows]))[0]
        best, outside, whole = map(
            metric.value_of, (metric.perfect, outside, self.pooled(metric)[0])
        )
        return best + (inside - best) * np.nan_to_num(ratio(whole - best, outside - best), nan=1)

    def standard_errors(self, metric: Metric) -> np.ndarray:
        """Return the standard deviation of the fold scores over √k: (c,).

        Under leave-one-out, or with a single split, rows stand in for the folds.
        """
        if not self.scoring.by_row:
            errors = _deviation(metric.finish(self.sums(metric))) / np.sqrt(self.scheme.k)
            return np.where(self.dropped, np.nan, errors)
        if not metric.has_row_losses:
            return self._jackknife(metric)
        index, totals = self._names.index(metric.name), np.zeros((self.count, 3))
        for _, candidates, value in self._splits:
            totals[candidates] += value.test.row_sums[index]
        n, first, second = totals.T
        error = np.sqrt(ratio(np.maximum(second - ratio(first**2, n), 0), n * (n - 1)))
        return error * metric.per_mean_loss(self.sums(metric).sum(axis=1))

    def of_candidate(self, position: int) -> "Scores":
        """Return what a run of that one candidate alone would have given."""
        entries = [
            Entry(split, np.zeros(1, int), value)
            for split, candidates, value in self.observed.entries
            if candidates.tolist() == [position]  # each must have had a fit of its own
        ]
        errors = {0: self.errors[position]} if self.failed[position] else {}
        observed = Observations(entries, errors, self.observed.notes, self.observed.fits)
        return Scores(observed, self.scoring, self.data, self.scheme, 1)

    def details(self) -> dict[int, list[Any]]:
        """Return what the fits reported besides predictions, by split."""
        found: dict[int, list[Any]] = {}
        for entry in self.observed.entries:
            if entry.value.detail is not None:
                found.setdefault(entry.split, []).append(entry.value.detail)
        return dict(sorted(found.items()))

    @cached_property
    def held_out(self) -> HeldOut:
        """All kept predictions. Those of failed candidates mean nothing."""
        sizes = self.scheme.split_sizes[1]
        starts = np.r_[0, np.cumsum(sizes)]
        rows, kept = np.zeros(starts[-1], np.intp), Predictions()
        parts = [each.value.test.predictions or Predictions() for each in self._splits]
        for name, values in parts[0].items():
            if all(name in part for part in parts):  # tuning may choose models that differ in this
                kept[name] = np.zeros((self.count, len(rows), *values.shape[2:]), values.dtype)
        for (split, candidates, (test, *_)), part in zip(self._splits, parts, strict=True):
            where: Any = candidates, slice(starts[split], starts[split + 1])
            if split == EACH_ROW:
                where = candidates[:, None], self.scheme.rounds[0].labels[test.rows]
            rows[where[1]] = test.rows
            kept.overwrite(where, part)
        return HeldOut.of(self.data, rows, kept, np.repeat(np.arange(len(sizes)), sizes))

    def _of_sound(self, score: Callable[[HeldOut], np.ndarray]) -> np.ndarray:
        """Apply `score`, which gives (c, ...), to the candidates that didn't fail."""
        sound = self.is_sound
        found = score(self.held_out if sound.all() else self.held_out.by(sound))
        scores = np.full((self.count, *found.shape[1:]), np.nan)
        scores[sound] = found
        return scores

    def _jackknife(self, metric: Metric) -> np.ndarray:
        n = len(self.held_out.rows)
        count = min(JACKKNIFE_PARTS, n)
        if count < 3 or metric.asks_estimator:
            return np.full(self.count, np.nan)
        parts = np.random.default_rng(0).permutation(n) % count
        without = self._of_sound(lambda sound: metric.without_each(sound, parts).T)
        return _deviation(without) * (count - 1) / np.sqrt(count)


def held_out_of(data: Data, entries: Sequence[Entry[Measured]]) -> HeldOut:
    """Join the predictions of entries that have the same candidates, each from another split."""
    rows = [np.asarray(entry.value.rows) for entry in entries]
    predictions = Predictions.join([entry.value.predictions or Predictions() for entry in entries])
    splits = np.repeat([entry.split for entry in entries], [len(each) for each in rows])
    return HeldOut.of(data, np.concatenate(rows), predictions, splits)


def held_out_by(data: Data, entries: Sequence[Entry[Scored]], wanted: np.ndarray) -> HeldOut:
    """Gather the test predictions of some candidates, which have them on the same splits."""
    by_split: dict[int, list[Entry[Scored]]] = {}
    for entry in entries:
        if np.isin(entry.candidates, wanted).any():
            by_split.setdefault(entry.split, []).append(entry)
    joined = []
    for split, own in sorted(by_split.items()):
        candidates = np.concatenate([entry.candidates for entry in own])
        order = np.argsort(candidates)
        parts = Predictions.join([each.value.test.predictions or Predictions() for each in own], 0)
        predictions = parts.of(order[np.searchsorted(candidates[order], wanted)])
        joined.append(Entry(split, wanted, own[0].value.test._replace(predictions=predictions)))
    return held_out_of(data, joined)


def _deviation(scores: np.ndarray) -> np.ndarray:
    """Return the standard deviation along the last axis, passing over NaN."""
    squares = (scores - mean_of_defined(scores)[..., None]) ** 2
    return np.sqrt(ratio(np.nansum(squares, axis=-1), (~np.isnan(squares)).sum(axis=-1) - 1))
