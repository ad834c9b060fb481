"""The rounds of each scenario."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from sklearn.model_selection import PredefinedSplit

from foldwise.common.errors import FoldwiseError
from foldwise.common.notes import note
from foldwise.common.spelling import keyword
from foldwise.data import Data
from foldwise.designs import Design, Folds, Given, Round
from foldwise.designs.external import External
from foldwise.designs.folds import AtMostFolds
from foldwise.designs.rounds import Split, rows_of
from foldwise.metrics import Metric
from foldwise.studies.audit.sites import Sites

CONTROL_FOLDS = 10


@dataclass(frozen=True, eq=False)
class Splits:
    """Applies the user's `design` within sites and to all of them."""

    sites: Sites
    design: Design
    everything: Data  # with the rows that have no site, which fold labels count too
    seed: int

    @cached_property
    def within(self) -> dict[int, Sequence[Round]]:
        """The rounds of each site that can be cross-validated, over that site's rows."""
        found, refusals = {}, {}
        for site in self.sites.trainable.tolist():
            try:
                found[site] = self._of_rows(self.sites.rows[site])
            except FoldwiseError as error:
                refusals[site] = error
        if refusals:
            first = str(next(iter(refusals.values())))
            if not found:
                raise FoldwiseError(f"cv can't split any site: {first[0].lower()}{first[1:]}")
            note(f"cv can't split {self.sites.named(refusals)}. {first}")
        return found

    def check(self, metrics: Sequence[Metric]) -> None:
        """Refuse, before any work, what these splits can't score."""
        sizes = [each.split_sizes()[1].max() for rounds in self.within.values() for each in rounds]
        for metric in metrics:
            if metric.compares_rows and max(sizes, default=2) == 1:
                raise FoldwiseError(
                    f"{metric.name} compares rows within a split, and this cv tests one row at a "
                    f"time; use k-fold, such as {keyword('cv', 5)}."
                )

    def pooled(self) -> Sequence[Round]:
        """Split all rows. Folds join the sites' own, so each site has the same test sets."""
        sites = self.sites
        if not isinstance(self.design, Folds):
            return self._of_rows(np.arange(sites.data.n))
        return [
            self._joined(self.design.k, {s: each[repeat] for s, each in self.within.items()})
            for repeat in range(self.design.repeats)
        ]

    def _joined(self, k: int, rounds: dict[int, Round]) -> Round:
        folds, start = np.empty(self.sites.data.n, np.intp), 0
        for site, rows in enumerate(self.sites.rows):
            own = rounds[site].labels if site in rounds else self._shuffled_units(rows)
            folds[rows] = (start + own.astype(np.intp)) % k
            start += int(own.max()) + 1  # a site with fewer folds starts where the last one ended
        return Round.partition(folds)

    def _shuffled_units(self, rows: np.ndarray) -> np.ndarray:
        units = np.unique_inverse(self.sites.units[rows])[1]
        return np.random.default_rng(self.seed).permutation(units.max() + 1)[units]

    def control(self, pooled: Sequence[Round]) -> list[Round]:
        """Repeat the pooled splits, training on only as many rows as one site has."""
        sites, rng = self.sites, np.random.default_rng(self.seed)
        if pooled[0].n_blocks == sites.data.n:  # leave-one-out would need a round for every row
            pooled = AtMostFolds(CONTROL_FOLDS).apply(sites.data, self.seed).rounds
        splits = [(each.labels, split) for each in pooled for split in each.splits]
        shares = (np.arange(len(splits)) + 0.5) / len(splits)
        sizes = sites.sizes[sites.trainable] if len(sites.trainable) else sites.sizes
        sizes = np.quantile(sizes, shares, method="inverted_cdf")
        return [
            Round.single(
                sites.data.n,
                self._drawn(rows_of(labels, split.train), size, rng),
                rows_of(labels, split.test),
            )
            for (labels, split), size in zip(splits, rng.permutation(sizes), strict=True)
        ]

    def _drawn(self, rows: np.ndarray, size: int, rng: np.random.Generator) -> np.ndarray:
        """Draw whole units with about `size` rows, beginning with two of each class."""
        data = self.sites.data.scored
        units, first, counts = np.unique(self.sites.units[rows], True, return_counts=True)
        priority = rng.random(len(units))
        for label in range(data.n_classes):
            members = np.flatnonzero(data.y[rows[first]] == label)
            priority[members[np.argsort(priority[members])[:2]]] -= 1
        order = np.argsort(priority)
        enough = np.searchsorted(np.cumsum(counts[order]), size) + 1
        return rows[np.isin(self.sites.units[rows], units[order[:enough]])]

    def _of_rows(self, rows: np.ndarray) -> Sequence[Round]:
        if self._fixed is not None:
            return _restricted(self._fixed, self.sites.kept[rows])
        design, data = self.design, self.sites.data.take(rows)
        if isinstance(design, Folds):  # a small site gets fewer folds
            design = AtMostFolds(**vars(design))
        return design.apply(replace(data, origin=None), self.seed).rounds

    @cached_property
    def _fixed(self) -> Sequence[Round] | None:
        """The rounds of a design that names the user's rows, and so can't be applied to others."""
        design = self.design
        is_list = isinstance(design, External) and (
            isinstance(design.source, PredefinedSplit) or not hasattr(design.source, "split")
        )
        if is_list or isinstance(design, Given):
            return design.apply(self.everything, self.seed).rounds
        return None


def by_site(sites: Sites, splits: Sequence[Split]) -> list[Round]:
    """Return the round whose blocks are the sites."""
    return [Round(sites.codes, len(sites), splits)]


def trained_at(sites: Sites, chosen: np.ndarray) -> list[Round]:
    """Train on each chosen site, and test on every row."""
    blocks, everywhere = np.arange(len(sites)), np.ones(len(sites), np.int8)
    return by_site(sites, [Split((blocks == each).astype(np.int8), everywhere) for each in chosen])


def _restricted(rounds: Sequence[Round], rows: np.ndarray) -> list[Round]:
    """Keep some rows of fixed splits, and the splits that still train and test."""
    found = []
    for each in rounds:
        blocks, labels = np.unique_inverse(each.labels[rows])
        if each.is_partition:
            found += [Round.partition(labels)] if len(blocks) > 1 else []
            continue
        splits = [Split(split.train[blocks], split.test[blocks]) for split in each.splits]
        if splits := [split for split in splits if split.train.any() and split.test.any()]:
            found.append(Round(labels, len(blocks), splits))
    if not found:
        raise FoldwiseError(
            "Its folds keep a site's rows together; give folds that divide each site."
        )
    return found
