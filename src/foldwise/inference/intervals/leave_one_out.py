"""Least squares with many columns: the log-t interval on leave-one-out losses.

With many columns a missing fold costs the model much, and its errors depend on each other.
"""

from dataclasses import replace

from foldwise.designs import LeaveOneOut
from foldwise.inference.intervals import log_t
from foldwise.inference.intervals.evidence import Evidence, LinearModel
from foldwise.inference.tested import Bounds, NoInterval, Tested


def applies(evidence: Evidence) -> bool:
    """Say whether the model is linear, and its leave-one-out losses can be had or inferred."""
    model = evidence.linear_model()
    return model is not None and (
        model.columns + 1 < evidence.fitted_rows
        or model.leaves_out_cheaply
        or evidence.scheme.leaves_one_out
    )


def bounds(evidence: Evidence, level: float) -> Bounds:
    """Bound the loss of the fit to all rows."""
    model, scheme = evidence.linear_model(), evidence.scheme
    if model is None or not applies(evidence):
        raise NoInterval("the leave-one-out rule needs least squares with more rows than columns")
    used = _share_used(evidence, model)
    if not (scheme.leaves_one_out or model.leaves_out_cheaply):
        return _rescaled(evidence, used, level)
    tested: Tested = evidence if scheme.leaves_one_out else evidence.under(LeaveOneOut())[1]
    return log_t.bounds(replace(tested, inflation=_inflation(used)), level)


def _share_used(evidence: Evidence, model: LinearModel) -> float:
    """Return the degrees of freedom over the rows, or past interpolation the inverse."""
    fewer, more = sorted([model.columns + 1, evidence.fitted_rows])
    unpenalised = min(fewer, more - 1) / more
    if not (model.is_penalised and evidence.by_row.value):
        return unpenalised
    # A linear fit's training errors are 1 - that share of its held-out ones.
    left = min(evidence.train_value / evidence.by_row.value, 1) ** (1 / _power(evidence))
    return min(unpenalised, 1 - left)


def _rescaled(evidence: Evidence, used: float, level: float) -> Bounds:
    """Avoid a refit for every row: scale the folds' losses, as the variance is 1 / (1 - used)."""
    kept = evidence.scheme.split_sizes[0].mean() / evidence.data.n
    in_folds = min(used / kept, 1 - 1 / evidence.fitted_rows)
    inflation = max(_inflation(in_folds), evidence.inflation)
    low, high = log_t.bounds(replace(evidence, inflation=inflation), level)
    factor = ((1 - in_folds) / (1 - used)) ** (_power(evidence) / 2)
    return low * factor, high * factor


def _inflation(used: float) -> float:
    return (1 + used) / (1 - used)


def _power(evidence: Evidence) -> int:
    assert evidence.metric.power is not None
    return evidence.metric.power
