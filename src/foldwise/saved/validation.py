"""A saved model on new labelled rows, beside what cross-validation promised."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from foldwise.common.display import Summary, TextTable, number
from foldwise.common.errors import FoldwiseError, listing
from foldwise.common.result import BY_ROW
from foldwise.inference.interval import Interval
from foldwise.saved import calibration
from foldwise.saved.calibration import Measure
from foldwise.saved.model import SavedModel
from foldwise.saved.replay import Replay
from foldwise.studies.assess.result import Assessment
from foldwise.studies.audit.records import Estimate
from foldwise.studies.thresholds.study import classifier_curves
from foldwise.tables.problem.schema import NewRows

_OF_ALL_CLASSES = ("log_loss", "brier", "error", "accuracy", "balanced_accuracy", "mcc")
_OF_RANKS = ("auc", "concordance", "average_precision")
# The metrics of predictions that come with no promise.
_USUAL = {
    "numbers": ("mse", "rmse", "mae", "r2"),
    "classes": ("log_loss", "auc", "brier"),
    "survival": ("brier", "auc", "concordance"),
}
_ONLY_RANKS = (
    "Points only rank the rows, so they have no calibration or decision curve; for those, give "
    "the risk that each total stands for."
)
_BACKWARDS = (
    "Higher predictions go with fewer events; if they are the chance of no event, such as of "
    "survival, give one minus that, or for points their negative."
)


@dataclass(frozen=True)
class Recalibration:
    """The new prediction, or log odds, is `intercept + slope ×` the old one."""

    intercept: float
    slope: float
    assessment: Assessment  # by cross-validation on the new rows
    is_log_linear: bool = False  # so the line is for the logarithm of the mean, or of the rate

    @property
    def line(self) -> str:
        """The change, as a sentence."""
        scale = "prediction" if self.assessment.metric == "mse" else "log odds"
        scale = "logarithm of the mean or rate" if self.is_log_linear else scale
        return (
            f"Recalibrated, the {scale} becomes {number(self.intercept, 4)} + "
            f"{number(self.slope, 4)} × the old one."
        )


@dataclass(frozen=True, eq=False, repr=False)
class Validation(Assessment):
    """An assessment on a test set. `promised` has each metric's cross-validated figures."""

    promised: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    recalibration: Recalibration | None = None
    calibration: str | None = None  # a sentence on how far an event's risks can be believed
    measures: Sequence[Measure] = field(default=(), metadata=BY_ROW)  # which the notes word
    warnings: Sequence[str] = field(default=(), metadata=BY_ROW)  # notes that void the scores

    def summary(self) -> Summary:
        header = ["metric", "new rows", "interval", "no predictors", "promised", "interval"]
        header = header if self.promised else header[:4]
        rows = [self._row(each)[: len(header)] for each in self.each_metric()]
        parts: list[str | TextTable] = [
            f"Validated on {self.n:,} new rows",
            TextTable(header, rows),
        ]
        levels = {f"{each.interval.level * 100:g}%" for each in self.each_metric() if each.interval}
        parts += [
            f"The intervals on the new rows are at {level}. {self._verdict()}" for level in levels
        ]
        parts += filter(None, [self.calibration])
        if (found := self.recalibration) is not None:
            after = found.assessment
            parts.append(
                f"{found.line} By cross-validation on these rows, {after.metric} is then "
                f"{number(after.score, 4)}."
            )
        return parts

    def _row(self, result: Assessment) -> list[str]:
        promise = self.promise(result.metric)
        return [
            result.metric,
            number(result.score, 4),
            result.interval.span() if result.interval else "n/a",
            number(0 if abs(result.baseline) < 1e-12 * abs(result.score) else result.baseline, 4),
            number(promise.score, 4),
            promise.interval.span() if promise.interval else "n/a",
        ]

    def promise(self, metric: str) -> Estimate:
        """Read what was promised. JSON holds an unknown score or an infinite end as null."""
        saved = self.promised.get(metric, {})
        score, interval = saved.get("score"), saved.get("interval")
        if interval:
            ends = {"low": -np.inf, "high": np.inf}
            interval = Interval(**interval | {k: v for k, v in ends.items() if interval[k] is None})
        return Estimate(np.nan if score is None else score, interval)

    def place(self, metric: str) -> str | None:
        """Say where a metric's interval lies beside the promised one, if there are both."""
        own, promised = self[metric].interval, self.promise(metric).interval
        if own is None or promised is None:
            return None
        if own.low > promised.high or own.high < promised.low:
            return "lies wholly above" if own.low > promised.high else "lies wholly below"
        return "overlaps"

    def _verdict(self) -> str:
        """Say where the main metric lies beside its promise, and any other that lies apart."""
        places: dict[str, list[str]] = {}
        for each in self.each_metric():
            place = self.place(each.metric)
            if place and (place != "overlaps" or each.metric == self.metric):
                places.setdefault(place, []).append(each.metric)
        return " ".join(
            f"For {listing(names)}, it {place} the one that cross-validation promised."
            for place, names in places.items()
        )


def validation_of(
    model: SavedModel,
    rows: NewRows,
    metrics: Sequence[str],
    level: float,
    is_recalibrated: bool,
) -> Validation:
    """Score the model, by default with the metrics that it was assessed with."""
    promises = [model.assessment, *model.assessment["others"].values()] if model.assessment else []
    promised = {
        each["metric"]: {name: each[name] for name in ("score", "interval")} for each in promises
    }
    usual = [*promised] or [*model.outcome.pick("Validating", **_USUAL)]
    usual = calibration.computable(usual, model.outcome, rows.y)
    if model.outcome.width > 2 and model.assessment["event"] != model.outcome.event_label:
        # Those were averaged over the classes, and are now of one class against the rest.
        promised = {name: each for name, each in promised.items() if name in _OF_ALL_CLASSES}
    has_risks = model.has_probabilities and model.outcome.event is not None
    usual += ["ici", *calibration.OF_RISKS] if has_risks else []
    replay = Replay(model, rows, level)
    if replay.gives_points:
        usual = [name for name in usual if name in _OF_RANKS]
        if refused := [name for name in metrics if name not in _OF_RANKS]:
            raise FoldwiseError(f"Points have no {listing(refused)}; use a metric such as auc.")

    def of_classes() -> list[Measure]:
        classes = model.outcome.classes
        if not (has_risks or (model.has_probabilities and len(classes) == 2)):
            return []
        event = {} if has_risks else {"event": classes[1]}
        shown = {each.metric: each for each in found.each_metric()}
        return calibration.of_risks(lambda name: shown.get(name) or replay.scored(name, **event))

    def of_numbers() -> list[Measure]:
        if model.about.get("quantiles"):  # it doesn't aim at the mean
            return []
        return calibration.of_numbers(replay.outputs[0].to_numpy(), rows, level)

    found = replay.scored([*dict.fromkeys(metrics or usual)])
    measures = model.outcome.pick(
        "Validating", numbers=of_numbers, classes=of_classes, survival=of_classes
    )()
    may_advise = not is_recalibrated and model.outcome.width <= 2
    cautions = [*calibration.cautions(measures, may_advise), *found.notes]
    cautions += [_ONLY_RANKS] if replay.gives_points else []
    warnings = []
    ranked = [each.interval for each in found.each_metric() if each.metric == "auc"]
    if not promised and any(each and each.high < 0.5 for each in ranked):
        warnings.append(_BACKWARDS)
    if rows.table.checksum in (model.about.get("table"), model.about.get("recalibrated_on")):
        warnings.append("This is the table that the model was fitted to, so these scores flatter.")
    if promised and model.threshold != model.about["assessed_threshold"]:
        cautions.append("The promised scores of predicted labels are for another threshold.")
    verdict = None
    if has_risks:
        with suppress(FoldwiseError):  # the rows are all of one class, as the notes say
            curve = classifier_curves(found, level=level).calibration
            verdict = curve.verdict if curve else None
    return Validation(
        **{**vars(found), "notes": (*warnings, *cautions)},
        promised=promised,
        calibration=verdict,
        measures=measures,
        warnings=warnings,
    )
