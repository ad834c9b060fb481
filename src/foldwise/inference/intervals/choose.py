"""Picks the interval rule that suits a score, and applies it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from foldwise.common.errors import FoldwiseError
from foldwise.common.notes import note
from foldwise.common.spelling import either
from foldwise.designs import Bootstrap
from foldwise.inference.interval import Interval
from foldwise.inference.intervals import heavy_tails, leave_one_out, rules
from foldwise.inference.intervals.evidence import MANY_COLUMNS, MOST_INFLATION, Evidence
from foldwise.inference.intervals.rules import RULES, Setting
from foldwise.inference.tested import NoInterval, Tested

FOR_MANY_COLUMNS = ("leave-one-out", "bates")
WIDE_INFLATION = 3.0  # what the usual formula gives for a training loss of zero, before its cap
VERY_WIDE = 2  # columns for each row, from which a missing fold changes little again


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
        if cause := metric.why_unbounded(tested.held_out):
            raise NoInterval(cause)
        name = _automatic(tested) if rule == "auto" else rules.named(rule)
        if objection := rules.objection(name, Setting.of(tested)):
            raise NoInterval(objection)
        if name == "log-t" and _can_interpolate_classes(tested):
            tested = replace(tested, inflation=WIDE_INFLATION)
        name, values = _applied(name, tested, level, fall_back=rule == "auto")
        if np.isnan(values).any():
            raise NoInterval("these rows don't show how much it varies")
    except NoInterval as reason:
        note(f"{metric.name} has no interval, because {reason}.")
        return None
    if cause := metric.caution(tested.held_out):
        note(f"The interval for {metric.name} is rough, because {cause}.")
    if caution := RULES[name].caution:
        note(caution)
    ends = metric.score_of(values.clip(tested.scale.least, tested.worst))
    if rule == "auto":
        if name in FOR_MANY_COLUMNS and not ends.min() <= tested.score <= ends.max():
            note(
                "With so many columns, the folds' models differ much from the fit to all rows. "
                "The interval allows for that, and the score doesn't."
            )
        ends = np.append(ends, tested.score)
    return Interval(float(ends.min()), float(ends.max()), level, name, target or _target(tested))


def _automatic(tested: Tested) -> str:
    if tested.metric.rule is None:
        raise NoInterval(
            "no rule is known to cover it"
            + either(
                "; interval='jackknife' suits a metric that changes smoothly with the rows", ""
            )
        )
    setting = Setting.of(tested)
    name = next(name for name in RULES if not rules.objection(name, setting))
    if name == "log-t" and isinstance(tested, Evidence) and not tested.is_tuned:
        return _for_many_columns(tested) or name
    return name


def _for_many_columns(evidence: Evidence) -> str | None:
    rule, n = evidence.metric.rule_for_many_columns, evidence.fitted_rows
    if rule is None or not evidence.scheme.is_partition:
        return None
    model = evidence.linear_model()
    if model is None or model.columns <= MANY_COLUMNS * n:
        return None
    if rule == "bates":
        return rule if model.columns < n else None
    return rule if model.columns < VERY_WIDE * n and leave_one_out.applies(evidence) else None


def _can_interpolate_classes(tested: Tested) -> bool:
    """Say whether this is the log loss of an overfitted linear model with a column for each row."""
    if not (isinstance(tested, Evidence) and tested.metric.rule_for_many_columns == "bates"):
        return False
    if tested.is_tuned or tested.inflation != MOST_INFLATION:
        return False
    model = tested.linear_model()
    return model is not None and model.columns >= tested.fitted_rows


def _applied(name: str, tested: Tested, level: float, fall_back: bool) -> tuple[str, np.ndarray]:
    try:
        values = np.array(RULES[name].bounds(tested, level))
    except NoInterval as reason:
        if not (fall_back and name in FOR_MANY_COLUMNS):
            raise
        note(f"The interval for {tested.metric.name} may be too narrow, because {reason}.")
        return _applied("log-t", tested, level, False)
    if RULES[name].allows_for_tails and not np.isnan(values).any():
        values[1] = heavy_tails.upper_end(tested, values[1])
    if isinstance(tested, Evidence) and tested.moved_to is not None:
        scale, metric = tested.scale, tested.metric
        old, new = centres = metric.value_of(np.array([tested.score, tested.moved_to]))
        moved = np.array([new])
        if scale.holds(np.append(values[np.isfinite(values)], centres)):
            moved = scale.back(scale.forward(values) + scale.forward(new) - scale.forward(old))
        values = np.append(values, moved)
    return name, values


def _target(tested: Tested) -> str:
    data, model = tested.data, "this fitted model"
    if isinstance(tested, Evidence):
        trained = tested.scheme.split_sizes[0]
        least, most = trained.min(), trained.max()
        rows = f"{least:,} rows" if least == most else f"{least:,} to {most:,} rows"
        if tested.scheme.is_partition or tested.moved_to is not None:
            rows = f"all {data.n:,} rows"
        elif isinstance(tested.scheme.design, Bootstrap):
            rows = "a bootstrap draw"
        model = f"the model fitted to {rows}"
    new = "data" if data.groups is None else "groups"
    return f"the {tested.metric.name} on new {new} of {model}"
