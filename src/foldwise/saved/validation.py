"""A saved model on new labelled rows, beside what cross-validation promised."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import (
    GammaRegressor,
    LinearRegression,
    LogisticRegression,
    PoissonRegressor,
)

from foldwise.common import notes
from foldwise.common.display import Summary, TextTable, number
from foldwise.common.errors import FoldwiseError, listing
from foldwise.families.linear.doubts import THOROUGH
from foldwise.inference.interval import span
from foldwise.metrics.calibration import slope
from foldwise.models.rates import PoissonRates
from foldwise.outcomes import data_of
from foldwise.saved import calibration
from foldwise.saved.errors import Errors
from foldwise.saved.model import HAS_RANGES, SavedModel
from foldwise.stages.kinds import Affine, Exp, LogOdds, Softmax, Stage
from foldwise.studies.assess.result import Assessment
from foldwise.studies.assess.study import assess
from foldwise.studies.assess.validate import validate
from foldwise.tables.problem.problem import with_exposure
from foldwise.tables.problem.schema import NewRows

_OF_ALL_CLASSES = ("log_loss", "brier", "error", "accuracy", "balanced_accuracy", "mcc")


@dataclass(frozen=True)
class Recalibration:
    """The new prediction, or log odds, is `intercept + slope ×` the old one."""

    intercept: float
    slope: float
    assessment: Assessment  # by cross-validation on the new rows
    is_log_linear: bool = False  # so the line is for the logarithm of the mean, or of the rate


@dataclass(frozen=True, eq=False, repr=False)
class Validation(Assessment):
    """An assessment on a test set. `promised` has each metric's cross-validated figures."""

    promised: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    recalibration: Recalibration | None = None

    def summary(self) -> Summary:
        header = ["metric", "new rows", "interval", "no predictors", "promised", "interval"]
        rows = [self._row(each) for each in self.each_metric()]
        parts: list[str | TextTable] = [
            f"Validated on {self.n:,} new rows",
            TextTable(header, rows),
        ]
        levels = {f"{each.interval.level * 100:g}%" for each in self.each_metric() if each.interval}
        parts += [
            f"The intervals on the new rows are at {level}. {self._verdict()}" for level in levels
        ]
        if (found := self.recalibration) is not None:
            after = found.assessment
            scale = "log odds" if self.event is not None else "prediction"
            scale = "logarithm of the mean or rate" if found.is_log_linear else scale
            parts.append(
                f"Recalibrated, the {scale} becomes {number(found.intercept, 4)} + "
                f"{number(found.slope, 4)} × the old one. By cross-validation on these rows, "
                f"{after.metric} is then {number(after.score, 4)}."
            )
        return parts

    def _row(self, result: Assessment) -> list[str]:
        promise = self.promised.get(result.metric, {})
        ends = _ends(promise)
        return [
            result.metric,
            number(result.score, 4),
            result.interval.span() if result.interval else "n/a",
            number(result.baseline, 4),
            "n/a" if promise.get("score") is None else number(promise["score"], 4),
            span(*ends) if ends else "n/a",
        ]

    def _verdict(self) -> str:
        """Say where the main metric lies beside its promise, and any other that lies apart."""
        places: dict[str, list[str]] = {}
        for each in self.each_metric():
            ends, interval = _ends(self.promised.get(each.metric, {})), each.interval
            if interval is None or not ends:
                continue
            if interval.low > ends[1] or interval.high < ends[0]:
                place = "lies wholly above" if interval.low > ends[1] else "lies wholly below"
            elif each.metric == self.metric:
                place = "overlaps"
            else:
                continue
            places.setdefault(place, []).append(each.metric)
        return " ".join(
            f"For {listing(names)}, it {place} the one that cross-validation promised."
            for place, names in places.items()
        )


def _ends(promise: Mapping[str, Any]) -> tuple[float, float] | None:
    """Read a promised interval, whose infinite ends JSON holds as null."""
    if not (interval := promise.get("interval")):
        return None
    low, high = interval["low"], interval["high"]
    return -np.inf if low is None else low, np.inf if high is None else high


class _Replay:
    """Stands for a saved model in `validate`, where X is its outputs, after any exposure."""

    def __init__(self, model: SavedModel) -> None:
        self.has_exposure = "exposure" in model.schema.descriptors
        self.predict = lambda X: model.decide(np.asarray(X)[:, -model.outcome.width :])
        self.classes_ = model.outcome.classes
        if model.has_probabilities:
            self.predict_proba = np.asarray
        if quantiles := model.about.get("quantiles"):  # where `pinball` looks for them
            self.estimator = DummyRegressor(strategy="quantile", quantile=quantiles)


class _ReplayOfRisks:
    """The same for the time to an event, where X also has the hazard scores."""

    def predict(self, outputs: pd.DataFrame) -> np.ndarray:
        return outputs["hazard score"].to_numpy()

    def predict_risk(self, outputs: pd.DataFrame, horizon: float) -> np.ndarray:
        return outputs[1].to_numpy()


def validation_of(
    model: SavedModel, rows: NewRows, metrics: Sequence[str], level: float, is_recalibrated: bool
) -> Validation:
    """Score the model, by default with the metrics that it was assessed with."""
    promises = [model.assessment, *model.assessment["others"].values()]
    promised = {
        each["metric"]: {name: each[name] for name in ("score", "interval")} for each in promises
    }
    usual = [*promised]
    if model.outcome.width > 2 and model.assessment["event"] != model.outcome.event_label:
        # Those were averaged over the classes, and are now of one class against the rest.
        promised = {name: each for name, each in promised.items() if name in _OF_ALL_CLASSES}
    has_risks = model.has_probabilities and model.outcome.event is not None
    usual = [*dict.fromkeys([*usual, *(calibration.OF_RISKS if has_risks else ())])]
    outputs = pd.DataFrame(model.outputs(rows), rows.frame.index)
    replay: Any = _Replay(model)
    if replay.has_exposure:
        outputs.insert(0, "exposure", rows.descriptors["exposure"])
    of_replay = {}
    if model.outcome.horizon is not None:
        replay, outputs["hazard score"] = _ReplayOfRisks(), model.hazard_scores(rows)
        of_replay = {"threshold": model.threshold}  # it has no labels of its own

    def scored(metric: Any, **keywords: Any) -> Assessment:
        keywords |= rows.keywords | of_replay
        return validate(replay, outputs, rows.y, metric=metric, level=level, **keywords)

    def of_classes() -> list[calibration.Measure]:
        classes = model.outcome.classes
        if not (has_risks or (model.has_probabilities and len(classes) == 2)):
            return []
        event = {} if has_risks else {"event": classes[1]}
        shown = {each.metric: each for each in found.each_metric()}
        return calibration.of_risks(lambda name: shown.get(name) or scored(name, **event))

    def of_numbers() -> list[calibration.Measure]:
        if model.about.get("quantiles"):  # it doesn't aim at the mean
            return []
        return calibration.of_numbers(outputs[0].to_numpy(), rows, level)

    found = scored(list(metrics or usual))
    measures = model.outcome.pick(
        "Validating", numbers=of_numbers, classes=of_classes, survival=of_classes
    )()
    may_advise = not is_recalibrated and model.outcome.width <= 2
    cautions = [*calibration.cautions(measures, may_advise), *found.notes]
    if rows.table.checksum in (model.about["table"], model.about.get("recalibrated_on")):
        cautions.insert(
            0, "This is the table that the model was fitted to, so these scores flatter."
        )
    if model.threshold != model.about["assessed_threshold"]:
        cautions.append("The promised scores of predicted labels are for another threshold.")
    return Validation(**{**vars(found), "notes": tuple(cautions)}, promised=promised)


def recalibrated(
    model: SavedModel, rows: NewRows, level: float
) -> tuple[SavedModel, Recalibration]:
    """Refit the intercept and slope to new rows. The order of the predictions stays."""
    X, y = model.outputs(rows), rows.y
    prepare = model.outcome.pick(
        "Recalibrating", numbers=_straight, classes=_on_log_odds, survival=_on_log_odds
    )
    kept, method, exposure = model.stages, {}, rows.descriptors.get("exposure")
    if is_log_linear := bool(kept) and isinstance(kept[-1], Exp):
        # On its own scale, so that predictions stay positive and in proportion to the exposure.
        prepare, kept = _on_logarithms, kept[:-1]
        X = with_exposure(
            np.log(X if exposure is None else X / exposure[:, None]), rows.descriptors
        )
        method["metric"] = model.assessment["metric"]
    known, seen = _as_seen(model, rows)
    X, line, before, behind = prepare(model, X, known, seen)
    with notes.collecting():  # the assessment below repeats any warning that matters
        line.fit(X, known, seen)
    found = line if exposure is None else line.rates_
    if not (steepness := float(np.ravel(found.coef_)[0])) > 0:
        raise FoldwiseError(
            "On these rows the predictions don't rise with the outcome, which recalibrating "
            "can't mend; fit a new model."
        )
    keeps_errors = model.outcome.pick("Recalibrating", **HAS_RANGES)
    after = assess(line, X, y, predictions=keeps_errors, level=level, **method, **rows.keywords)
    affine = Affine(np.array([[steepness]]), np.atleast_1d(found.intercept_))
    added = [*before, affine, *behind]
    shift = float(affine.offset[0]) * (-1 if model.outcome.event == 0 else 1)
    about = {**model.about, "recalibrated_on": rows.table.checksum}
    changed = replace(
        model,
        stages=[*kept, *added],
        about=about,
        assessment=after.to_dict(),
        errors=Errors.of(after) if keeps_errors else None,
    )
    return changed, Recalibration(shift, steepness, after, is_log_linear)


def _as_seen(model: SavedModel, rows: NewRows) -> tuple[np.ndarray, np.ndarray]:
    """Return the outcomes and their weights, which at a horizon allow for censoring."""
    assert rows.y is not None
    weights, horizon = rows.keywords.get("sample_weight"), model.outcome.horizon
    if horizon is None:
        return rows.y, np.ones(len(rows.y)) if weights is None else weights
    data = data_of([], rows.X, rows.y, horizon=horizon, sample_weight=weights).scored
    assert data.weights is not None
    return data.y, data.weights


# What the line is fitted to, its model, and the stages before and behind it.
_Line = tuple[np.ndarray, Any, list[Stage], list[Stage]]


def _straight(model: SavedModel, outputs: np.ndarray, y: np.ndarray, weights: np.ndarray) -> _Line:
    return outputs, LinearRegression(), [], []


def _on_logarithms(
    model: SavedModel, outputs: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> _Line:
    if y.min() < 0 or not weights @ y:
        raise FoldwiseError(
            "This model's predictions are positive, so it can't be recalibrated to outcomes that "
            "are negative or all zero; give other rows, or fit a new model."
        )
    if "exposure" in model.schema.descriptors:
        return outputs, PoissonRates(), [], [Exp()]
    is_gamma = model.assessment["metric"] == "gamma_deviance" and y.min() > 0
    line = (GammaRegressor if is_gamma else PoissonRegressor)(alpha=0, **THOROUGH)
    return outputs, line, [], [Exp()]


def _on_log_odds(
    model: SavedModel, outputs: np.ndarray, y: np.ndarray, weights: np.ndarray
) -> _Line:
    classes = model.outcome.classes
    if len(classes) > 2 or not model.has_probabilities:
        raise FoldwiseError(
            "Only numbers and the probabilities of two classes can be recalibrated."
        )
    X = LogOdds().apply(outputs)
    if np.isnan(slope(X[:, 0], y == classes[1], 1.0 * (weights > 0), np.zeros(len(y), int))):
        raise FoldwiseError(
            "The classes don't overlap in these rows, so no slope fits them; give more rows."
        )
    return X, LogisticRegression(C=np.inf, tol=1e-10, max_iter=1000), [LogOdds()], [Softmax()]
