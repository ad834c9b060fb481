"""Why sites differ: in outcome, in what is missing, and in their predictors."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.decomposition import TruncatedSVD
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from foldwise.calls.options import Options
from foldwise.calls.study import Study, data_for
from foldwise.common import notes
from foldwise.designs.folds import AtMostFolds
from foldwise.inference.intervals.choose import interval_of
from foldwise.inference.tested import Tested
from foldwise.metrics import BUILT_IN
from foldwise.metrics.arithmetic import ratio
from foldwise.studies.audit.columns import Predictors
from foldwise.studies.audit.records import Record, Scenario
from foldwise.studies.audit.sites import Sites

# Telling the sites apart is a side question, so it gets a bounded share of the work.
MOST_ROWS = 4000
LEAST_A_SITE = 20
MOST_COLUMNS = 250
FOLDS = 3


@dataclass(frozen=True, eq=False)
class Differences(Record):
    """Tables with a row for each site."""

    outcome: pd.DataFrame  # each class's share, or the mean and standard deviation
    missing: pd.DataFrame  # the share of missing values, for the predictors that have any
    shift: pd.DataFrame  # the mean less the other sites', in standard deviations of all rows
    giveaway: Scenario  # the balanced accuracy of naming the site from the predictors


def differences_of(sites: Sites, columns: Predictors, options: Options) -> Differences:
    """Describe the rows as they are, without their weights."""
    values, owners = columns.indicators()
    parts = zip(*(_summary(values[rows]) for rows in sites.rows), strict=True)
    counts, means, squares = map(np.array, parts)
    total = counts.sum(axis=0)
    mean = ratio((counts * means).sum(axis=0), total)
    spread = np.sqrt(ratio((squares + counts * (means - mean) ** 2).sum(axis=0), total))
    spread = np.where(spread > 1e-14 * np.abs(mean), spread, np.inf)
    shifts = np.where(counts > 0, (means - mean) * ratio(total, total - counts) / spread, np.nan)
    missing, shift = np.ones((2, len(sites), len(columns.names)))
    missing[:, owners], shift[:] = 1 - counts / sites.sizes[:, None], np.nan
    for column, owner in enumerate(owners):  # of a predictor's levels, the one that shifts most
        is_larger = ~(np.abs(shift[:, owner]) >= np.abs(shifts[:, column]))
        shift[is_larger, owner] = shifts[is_larger, column]
    shift[:, list(columns.levels)] = np.abs(shift[:, list(columns.levels)])
    shift[sites.unit_counts < sites.minimum.units] = np.nan  # it would be mostly chance
    return Differences(
        _outcome(sites),
        pd.DataFrame(missing, sites.labels, columns.names).loc[:, missing.any(axis=0)],
        pd.DataFrame(shift, sites.labels, columns.names),
        _giveaway(sites, values, np.nan_to_num(mean), spread, options),
    )


def _summary(part: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each column's count, mean and centred sum of squares, passing over NaN."""
    if sparse.issparse(part):
        part = sparse.csr_array(part, dtype=np.float64, copy=True)
        absent = np.bincount(part.indices[np.isnan(part.data)], minlength=part.shape[1])
        part.data = np.nan_to_num(part.data)
        count = part.shape[0] - absent
        mean = part.sum(axis=0) / np.maximum(count, 1)
        return count, mean, np.maximum((part * part).sum(axis=0) - count * mean**2, 0)
    part = np.asarray(part, np.float64)
    count = (~np.isnan(part)).sum(axis=0)
    mean = np.nansum(part, axis=0) / np.maximum(count, 1)
    return count, mean, np.nansum((part - mean) ** 2, axis=0)


def _outcome(sites: Sites) -> pd.DataFrame:
    data = sites.data
    each = [data.y[rows] for rows in sites.rows]
    return pd.DataFrame([data.outcome.described(y) for y in each], sites.labels)


def _giveaway(
    sites: Sites, values: Any, mean: np.ndarray, spread: np.ndarray, options: Options
) -> Scenario:
    """Cross-validate a linear discriminant of the sites, which sees what is missing too."""
    large = np.flatnonzero(sites.unit_counts >= sites.minimum.units)
    if len(large) < 2 or not np.isfinite(spread).any():
        return Scenario(np.nan, None, np.nan)
    rng, most = np.random.default_rng(options.random_state), MOST_ROWS // len(large)
    rows = np.concatenate(
        [rng.permutation(sites.rows[s])[: max(most, LEAST_A_SITE)] for s in large]
    )
    X = _standardised(values[rows], mean, spread)
    if X.shape[1] > MOST_COLUMNS:  # this never sees the sites, so it may come before the folds
        X = TruncatedSVD(min(MOST_COLUMNS, len(rows)) // 5 + 1, random_state=0).fit_transform(X)
    X = X.toarray() if sparse.issparse(X) else X
    model = LinearDiscriminantAnalysis("lsqr", 0.05, np.full(len(large), 1 / len(large)))
    groups = None if sites.data.groups is None else sites.units[rows]
    settings = Options(AtMostFolds(FOLDS), random_state=options.random_state, n_jobs=1)
    with notes.collecting():  # the remarks are about a model that isn't the user's
        data = data_for([model], X, sites.codes[rows], {"groups": groups})
        study = Study.on(model, data, settings, [BUILT_IN["balanced_accuracy"]])
        try:
            held_out = study.score(study.paths([{}]), study.scoring(keep=True)).held_out
        except ValueError:  # a fold holds all of some site's groups
            return Scenario(np.nan, None, np.nan)
        tested = Tested(study.metrics[0], held_out)
        target = "the balanced accuracy of naming a new row's site from its predictors"
        interval = interval_of(tested, options.level, target=target) if options.interval else None
    return Scenario(tested.score, interval, 1 / len(large))


def _standardised(part: Any, mean: np.ndarray, spread: np.ndarray) -> Any:
    if sparse.issparse(part):
        part = sparse.csr_array(part, dtype=np.float64, copy=True)
        part.data = np.nan_to_num(part.data / spread[part.indices])
        return part
    scaled, absent = np.nan_to_num((part - mean) / spread), np.isnan(part)
    return np.hstack([scaled, 2.0 * absent[:, absent.any(axis=0)]])
