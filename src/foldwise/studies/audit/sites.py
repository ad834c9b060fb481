"""Reads the site labels, and decides what each site can be used for."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from foldwise.common.errors import FoldwiseError, listing
from foldwise.common.notes import note
from foldwise.data import Data
from foldwise.data.columns import as_column
from foldwise.designs.design import units_of
from foldwise.metrics import Metric
from foldwise.metrics.arithmetic import ratio, rows_by_label
from foldwise.studies.audit.shared_groups import kept_apart

LEAST_UNITS = 10  # a smaller site's score would swamp an average with its noise
LEAST_AMONG_SMALL = 4  # the limit falls as far as this when most sites are small
LEAST_OF_A_CLASS = 2  # so that every training set of a site's folds has the class
AMPLE = 400  # rows, or 100 events of a rare outcome: the usual size of a validation study


def at_horizon(data: Data) -> Data:
    """Return a time to an event as its classes at the horizon, and any other rows as they are."""
    return data if data.outcome.horizon is None else data.scored


class Minimum(NamedTuple):
    """The least that a model is built on."""

    units: int
    unit_name: str

    def obstacle(self, data: Data, units: np.ndarray, rows: np.ndarray) -> str | None:
        """Say why some rows fall short, if they do. Those without weight don't count."""
        data = at_horizon(data)
        if data.followup is not None and data.weights is not None and not data.weights[rows].any():
            return "follow-up that ends before the horizon"
        rows = rows if data.weights is None else rows[data.weights[rows] > 0]
        codes, units = data.outcome.class_codes(data.y[rows]), units[rows]
        if len(np.unique(units)) < self.units:
            return f"fewer than {self.units} {self.unit_name}"
        if codes is None:
            is_ranked = data.scored.followup is not None  # by its events, with no horizon
            has_few = is_ranked and data.scored.y[rows].sum() < LEAST_OF_A_CLASS
            return f"fewer than {LEAST_OF_A_CLASS} events" if has_few else None
        counts = np.bincount(np.unique(units * data.n_classes + codes) % data.n_classes)
        if np.count_nonzero(counts) < 2:
            return "only one class"
        if (counts >= LEAST_OF_A_CLASS).sum() < 2:
            return f"fewer than {LEAST_OF_A_CLASS} {self.unit_name} of a second class"
        return None


@dataclass(frozen=True, eq=False)
class Sites:
    """The rows that have a site, and each one's position in the sorted `labels`."""

    data: Data
    labels: list[Any]
    of_all_rows: np.ndarray  # by the user's row numbers; -1 for a row that is left out

    @classmethod
    def of(cls, given: Any, data: Data, shared_groups: str | None, seed: int) -> "Sites":
        """Check a user's labels against the checked rows."""
        codes, labels = site_codes(given, data.n)
        if absent := int((codes < 0).sum()):
            words = "row has no site and was" if absent == 1 else "rows have no site and were"
            note(f"{absent:,} {words} left out.")
        data, codes = kept_apart(data, codes, shared_groups, seed)
        kept = np.flatnonzero(codes >= 0)
        present, codes[kept] = np.unique_inverse(codes[kept])
        if emptied := [labels[each] for each in np.setdiff1d(np.arange(len(labels)), present)]:
            note(f"That leaves no rows at {listing(emptied, most=5)}.")
        labels = [labels[each] for each in present]
        if len(labels) < 2:
            found = f"There is only one site, {labels[0]!r}" if labels else "No row has a site"
            raise FoldwiseError(
                f"{found}, so a model can't be tried at another; "
                "give at least two sites, or use assess for one."
            )
        data = data if len(kept) == data.n else data.take(kept)
        sites = cls(data.outcome.by_site(data, codes[kept]), labels, codes)
        sites._check_units()
        sites._check_classes()
        return sites

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def kept(self) -> np.ndarray:
        """The user's number for each row of `data`."""
        return np.flatnonzero(self.of_all_rows >= 0)

    @cached_property
    def codes(self) -> np.ndarray:
        """The site of each row of `data`."""
        return self.of_all_rows[self.kept]

    @cached_property
    def rows(self) -> list[np.ndarray]:
        """Each site's rows."""
        return rows_by_label(self.codes)

    @cached_property
    def sizes(self) -> np.ndarray:
        """The number of rows at each site."""
        return np.bincount(self.codes)

    @cached_property
    def units(self) -> np.ndarray:
        """Each row's independent unit: its group, or else itself."""
        return units_of(self.data)

    @cached_property
    def of_units(self) -> np.ndarray:
        """The site of each unit."""
        sites = np.zeros(self.units.max() + 1, np.intp)
        sites[self.units] = self.codes
        return sites

    @cached_property
    def units_at(self) -> list[np.ndarray]:
        """Each site's units."""
        return rows_by_label(self.of_units)

    @cached_property
    def unit_counts(self) -> np.ndarray:
        """The number of units at each site."""
        return np.bincount(self.of_units)

    @cached_property
    def minimum(self) -> Minimum:
        """What a site needs to be cross-validated and averaged."""
        least = int(np.clip(np.median(self.unit_counts), LEAST_AMONG_SMALL, LEAST_UNITS))
        return Minimum(least, "rows" if self.data.groups is None else "groups")

    @cached_property
    def obstacles(self) -> list[str | None]:
        """Say for each site why no model can be built on it alone, if none can."""
        return [self.minimum.obstacle(self.data, self.units, rows) for rows in self.rows]

    @cached_property
    def trainable(self) -> np.ndarray:
        """The sites on which a model can be built."""
        return np.flatnonzero([obstacle is None for obstacle in self.obstacles])

    def information(self, metric: Metric) -> np.ndarray:
        """Count each site's units; for a metric that compares classes, as if those were even."""
        data, count = at_horizon(self.data), len(self)
        has_weight = np.ones(data.n, bool) if data.weights is None else data.weights > 0

        def units_with(is_counted: np.ndarray) -> np.ndarray:
            present = np.bincount(self.units, is_counted & has_weight) > 0
            return np.bincount(self.of_units, present, count)

        if data.class_codes is None and data.scored.followup is not None:
            return 4 * units_with(data.scored.y == 1)  # as for a rare class
        if (codes := data.class_codes) is None or metric.has_row_losses:
            return units_with(has_weight)
        sides = ((units_with(codes == k), units_with(codes != k)) for k in data.outcome.positives)
        return np.nan_to_num([4 * ratio(a * b, a + b) for a, b in sides]).mean(axis=0)

    def weights(self, metric: Metric, counted: np.ndarray) -> np.ndarray:
        """Count sites alike, but in proportion those that are far from ample and from the best.

        Weights from the scores' own variances would favour the sites that happen to score well.
        """
        information = self.information(metric) * counted
        if not information.any():
            return counted / max(counted.sum(), 1)
        weights = np.minimum(information, min(AMPLE, information.max() / 2))
        return weights / weights.sum()

    def named(self, positions: Any) -> str:
        """Name some sites for a sentence."""
        return listing((self.labels[each] for each in positions), most=5)

    def _check_classes(self) -> None:
        codes = at_horizon(self.data).class_codes
        if codes is not None and not any(np.ptp(codes[rows]) for rows in self.rows):
            raise FoldwiseError(
                "Every site has only one class, so predicting the class can't be told from "
                "recognising the site; give sites that have rows of several classes."
            )

    def _check_units(self) -> None:
        if self.unit_counts.max() == 1:
            raise FoldwiseError(
                "Every site has just one row; give site labels that many rows share."
                if self.data.groups is None
                else "Every site is one group; drop the groups, or give smaller ones like patients."
            )


def site_codes(given: Any, n: int) -> tuple[np.ndarray, list[Any]]:
    """Number the labels in sorted order, without their padding. A missing or blank one gets -1."""
    if given is None:
        raise FoldwiseError("An audit needs each row's site; pass their labels as sites.")
    column = np.asarray(given, dtype=object)
    column = as_column("sites", np.where(pd.isna(column), "", column) if column.ndim else given, n)
    codes, distinct = pd.factorize(column)
    tidied = [_tidied(each) for each in distinct]
    if len({isinstance(each, str) for each in tidied if each != ""}) > 1:
        tidied = [str(each) for each in tidied]
    labels = sorted(set(tidied) - {""})
    positions = {label: position for position, label in enumerate(labels)}
    return np.array([positions.get(each, -1) for each in tidied])[codes], labels


def _tidied(label: Any) -> Any:
    label = label.item() if isinstance(label, np.number | np.bool_) else label
    if isinstance(label, float) and label.is_integer():
        return int(label)  # a missing label turns a column of whole numbers into floats
    if isinstance(label, bytes):
        label = label.decode(errors="backslashreplace")
    return label if isinstance(label, int | float) else str(label).strip()
