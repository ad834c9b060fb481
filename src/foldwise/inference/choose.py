"""Picks the interval rule that suits a score, and applies it."""

from collections.abc import Sequence

import numpy as np

from foldwise.errors import FoldwiseError
from foldwise.inference import rules
from foldwise.inference.evidence import Evidence
from foldwise.inference.interval import Interval
from foldwise.inference.rules import RULES, Setting
from foldwise.inference.tested import NoInterval, Tested, score_of
from foldwise.metrics.metric import BuiltIn
from foldwise.notes import note

FEW_EVENTS = 15


def check_rule(name: str | None) -> None:
    """Refuse an unknown rule before any work is done."""
    if name not in (None, "auto"):
        rules.named(name)


def check_rule_applies(name: str | None, settings: Sequence[Setting]) -> None:
    """Refuse a named rule that suits none of the metrics."""
    if name not in (None, "auto"):
        objections = [rules.objection(name, each) for each in settings]
        if all(objections):
            raise FoldwiseError(
                f"There can be no interval, because {objections[0]}; use interval='auto'."
            )


def interval_of(
    tested: Tested, level: float, rule: str = "auto", target: str | None = None
) -> Interval | None:
    """Return the interval, or note why there is none."""
    metric = tested.metric
    try:
        if not np.isfinite(tested.score):
            raise NoInterval("it is undefined on these rows")
        name = _automatic(tested) if rule == "auto" else rules.named(rule)
        if objection := rules.objection(name, Setting.of(tested)):
            raise NoInterval(objection)
        values = np.array(RULES[name].bounds(tested, level))
        if np.isnan(values).any():
            raise NoInterval("these rows don't show how much it varies")
    except NoInterval as reason:
        note(f"{metric.name} has no interval, because {reason}.")
        return None
    _note_few_events(tested)
    if caution := RULES[name].caution:
        note(caution)
    ends = score_of(metric, values.clip(tested.scale.least, tested.worst_loss))
    if rule == "auto":
        ends = np.append(ends, tested.score)
    return Interval(float(ends.min()), float(ends.max()), level, name, target or _target(tested))


def _automatic(tested: Tested) -> str:
    if not isinstance(tested.metric, BuiltIn):
        raise NoInterval(
            "no rule is known to cover it; interval='jackknife' suits a metric that "
            "changes smoothly with the rows"
        )
    setting = Setting.of(tested)
    return next(name for name in RULES if not rules.objection(name, setting))


def _note_few_events(tested: Tested) -> None:
    if tested.metric.needs == "ranking":
        truth = tested.truth
        classes = truth.data.y[np.flatnonzero(np.bincount(tested.rows, truth.weights))]
        events = np.bincount(classes, minlength=truth.data.n_classes)[truth.positives]
        fewest = min(events[events > 0].min(), len(classes) - events.max())
        if fewest < FEW_EVENTS:
            note(
                f"The interval for {tested.metric.name} is rough, because a class has fewer "
                f"than {FEW_EVENTS} tested rows."
            )


def _target(tested: Tested) -> str:
    data, model = tested.truth.data, "this fitted model"
    if isinstance(tested, Evidence):
        trained = tested.scheme.split_sizes[0]
        least, most = trained.min(), trained.max()
        rows = f"{least:,} rows" if least == most else f"{least:,} to {most:,} rows"
        rows = f"all {data.n:,} rows" if tested.scheme.is_partition else rows
        model = f"the model fitted to {rows}"
    new = "data" if data.groups is None else "groups"
    return f"the {tested.metric.name} on new {new} of {model}"
