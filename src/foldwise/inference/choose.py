"""Picks the interval rule that suits an assessment, and applies it."""

import numpy as np

from foldwise.errors import unknown
from foldwise.inference import group_jackknife, log_t, wilson
from foldwise.inference.evidence import Evidence
from foldwise.inference.interval import Interval
from foldwise.metrics import MeanLoss
from foldwise.notes import note

RULES = {"log-t": log_t.bounds, "wilson": wilson.bounds, "group-jackknife": group_jackknife.bounds}


def check_rule(name: str | None) -> None:
    """Refuse an unknown rule before any work is done."""
    if name not in (None, "auto"):
        raise unknown("interval rule", name, ["auto"])


def interval_of(evidence: Evidence, level: float) -> Interval | None:
    """Return the interval, or note why there is none."""
    metric, groups = evidence.metric, evidence.truth.data.groups
    if not isinstance(metric, MeanLoss):
        note(f"{metric.name} has no interval, because it is not a mean of losses.")
        return None
    rows = evidence.row_losses.rows
    if len(rows if groups is None else np.unique(groups[rows])) < 2:
        note("There is no interval, because only one row or group was tested.")
        return None
    name = (
        "group-jackknife" if groups is not None else "wilson" if evidence.is_zero_one else "log-t"
    )
    ends = metric.from_mean(np.array(RULES[name](evidence, level)), evidence.sums.sum(axis=0))
    return Interval(float(ends.min()), float(ends.max()), level, name, _target(evidence))


def _target(evidence: Evidence) -> str:
    data, trained = evidence.truth.data, evidence.scheme.split_sizes[0]
    rows = f"all {data.n:,} rows"
    if not evidence.scheme.is_partition:
        least, most = trained.min(), trained.max()
        rows = f"{least:,} rows" if least == most else f"{least:,} to {most:,} rows"
    new = "data" if data.groups is None else "groups"
    return f"the {evidence.metric.name} on new {new} of the model fitted to {rows}"
