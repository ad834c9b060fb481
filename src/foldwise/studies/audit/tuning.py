"""The splits by which a model is tuned inside an audit."""

from dataclasses import dataclass

import numpy as np

from foldwise.data import Data
from foldwise.designs import Design, Round, Scheme
from foldwise.designs.design import units_of
from foldwise.designs.folds import AtMostFolds
from foldwise.metrics.arithmetic import rows_by_label
from foldwise.studies.audit.sites import Minimum

MOST_FOLDS = 10


@dataclass(frozen=True, eq=False)
class AcrossSites(Design):
    """Leave out whole sites where the rows come from several, and else follow `design`."""

    sites: np.ndarray  # by the user's row numbers
    minimum: Minimum
    design: Design

    def rounds(self, data: Data, rng: np.random.Generator) -> list[Round]:
        rows = rows_by_label(self.sites if data.origin is None else self.sites[data.origin])
        units = units_of(data)
        usable = np.array([not self.minimum.obstacle(data, units, each) for each in rows])
        if usable.sum() < 2:  # leaving out the one usable site would leave nothing to train on
            return (self.design.inner() or AtMostFolds()).rounds(data, rng)
        # Dealt in turn, largest first, so that folds are alike and two have a usable site.
        order = np.lexsort((-np.array([len(each) for each in rows]), ~usable))
        folds = np.empty(data.n, np.intp)
        for turn, site in enumerate(order):
            folds[rows[site]] = site if len(rows) <= MOST_FOLDS else turn % MOST_FOLDS
        return [Round.partition(folds)]

    def describe(self, scheme: Scheme) -> str:
        return "leaving out sites"

    def inner(self) -> Design:
        return self
