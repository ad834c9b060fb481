"""ROC, precision-recall, calibration and decision curves, from held-out predictions."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from foldwise.common.display import Summary, number
from foldwise.common.errors import FoldwiseError, check_share, unknown
from foldwise.common.result import Result
from foldwise.common.spelling import keyword
from foldwise.data import Data, Predictions
from foldwise.inference.operating_points import OperatingPoints
from foldwise.inference.reliability import Risks
from foldwise.metrics import BUILT_IN, Truth
from foldwise.metrics.confusion import npv, ppv, sensitivity, specificity
from foldwise.outcomes import Classes
from foldwise.studies.assess.result import Assessment
from foldwise.studies.thresholds.parts import (
    ByThreshold,
    CalibrationCurve,
    DecisionCurve,
    Part,
    PrecisionRecall,
    Roc,
)

FEW_EVENTS = 15
NOTABLE_AREA = 0.02
_About = tuple[Any, float, float | None]  # the fields that every part has


@dataclass(frozen=True, eq=False, repr=False)
class ClassifierCurves(Result):
    """The curves for the class `event`, or for the event by the `horizon`.

    Each part draws alone too, as in `curves.roc.plot()`. A part is None where the predictions
    can't support it, and a note says why.
    """

    event: Any
    n: int
    design: str
    prevalence: float
    horizon: float | None
    roc: Roc | None
    precision_recall: PrecisionRecall | None
    calibration: CalibrationCurve | None
    decision: DecisionCurve | None
    by_threshold: ByThreshold
    notes: tuple[str, ...]

    view = "thresholds.overview"

    def parts(self) -> list[Part]:
        """List the parts that there are."""
        every = (self.roc, self.precision_recall, self.calibration, self.decision)
        return [*(part for part in every if part is not None), self.by_threshold]

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each threshold."""
        return self.by_threshold.to_frame()

    def summary(self) -> Summary:
        worded = (self.roc, self.precision_recall, self.decision)
        sentences = " ".join(str(part.summary()[0]) for part in worded if part is not None)
        subject, share = self.by_threshold.subject, f"{number(100 * self.prevalence, 3)}%"
        what = f"{subject} ({share} of rows)"
        if self.horizon is not None:
            what = f"{subject} (a risk of {share}, allowing for censoring)"
        return [
            f"Predicting {what} by {self.design}, on {self.n:,} rows",
            *self.by_threshold.summary(),
            *([sentences] if sentences else []),
            *(self.calibration.summary()[:1] if self.calibration else []),
        ]


class _EventScores(NamedTuple):
    """Held-out predictions, for one class against the rest."""

    scores: np.ndarray
    is_event: np.ndarray
    weights: np.ndarray
    rows: np.ndarray
    units: np.ndarray
    splits: np.ndarray
    is_probability: bool

    def with_weight(self) -> "_EventScores":
        kept = self.weights > 0
        scores, is_event, weights, rows, units, splits = (each[kept] for each in self[:-1])
        return _EventScores(scores, is_event, weights, rows, units, splits, self.is_probability)


def classifier_curves(
    assessment: Assessment,
    *,
    event: Any = None,
    thresholds: Any = None,
    level: float = 0.95,
    name: str | None = None,
) -> ClassifierCurves:
    """Show what a classifier's held-out predictions are worth, at every threshold.

    Parameters
    ----------
    assessment : Assessment
        Of a classifier, or of a time to an event at a horizon, from `assess` or `validate`.
    event : label, optional
        By default the assessment's. With several classes it is set against the rest.
    thresholds : list, optional
        Probabilities at which to tabulate the decisions.
    level : float, default=0.95
        That of the calibration curve's band and intervals.
    name : str, optional
        What titles call the event, such as "relapse within 5 years".

    Returns
    -------
    ClassifierCurves
        The ROC, precision-recall, calibration and decision curves.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.naive_bayes import GaussianNB
    >>> from foldwise import assess
    >>> result = assess(GaussianNB(), *load_breast_cancer(return_X_y=True))
    >>> round(classifier_curves(result).roc.auc, 2)
    0.99
    """
    check_share("level", level)
    frame, horizon = _predictions_of(assessment), assessment.horizon
    if horizon is not None and event not in (None, assessment.event):
        raise FoldwiseError("y says which status is the event; pass event to fw.survival.")
    event, counted = _tested(frame, assessment.event if event is None else event, horizon)
    tested = counted.with_weight()
    points = OperatingPoints(tested.scores, tested.is_event, tested.weights)
    prevalence = float(np.average(tested.is_event, weights=tested.weights))
    about, notes = (event, prevalence, horizon), list[str]()
    cuts = _thresholds(thresholds, tested, prevalence)
    cells, total = points.at(cuts), tested.weights.sum()
    calibration = decision = benefit = None
    if tested.is_probability:
        calibration = _calibration(counted, frame, about, level)
        odds = cuts / (1 - cuts)
        benefit = (cells.hit - odds * cells.false_alarm) / total
        decision = DecisionCurve(*about, cuts, benefit, prevalence - odds * (1 - prevalence))
    else:
        remedy = "CalibratedClassifierCV" if horizon is None else "a model such as fw.Cox"
        notes.append(
            "The model gives decision values, not probabilities, so it has no calibration or "
            f"decision curve; {remedy} would give them."
        )
    roc, precision_recall = _ranking_parts(tested, points, about, notes)
    rarer = min(len(np.unique(tested.rows[side])) for side in (tested.is_event, ~tested.is_event))
    if rarer < FEW_EVENTS:
        notes.append(f"Only {rarer} tested rows are on the rarer side, so these curves are rough.")
    rates = sensitivity(cells), specificity(cells), ppv(cells), npv(cells)
    flagged = (cells.hit + cells.false_alarm) / total
    curves = ClassifierCurves(
        event=event,
        n=assessment.n,
        design=assessment.design,
        prevalence=prevalence,
        horizon=horizon,
        roc=roc,
        precision_recall=precision_recall,
        calibration=calibration,
        decision=decision,
        by_threshold=ByThreshold(*about, cuts, *rates, flagged, benefit, tested.is_probability),
        notes=tuple(notes),
    )
    parts = {key: each for key, each in vars(curves).items() if isinstance(each, Part)}
    named: dict[str, Any] = {key: replace(each, name=name) for key, each in parts.items()}
    return replace(curves, **named)


def _calibration(
    counted: _EventScores, frame: pd.DataFrame, about: _About, level: float
) -> CalibrationCurve:
    risks, (_, prevalence, horizon) = Risks(*counted[:5]), about
    predicted, observed, low, high, rows = map(np.array, zip(*risks.bands(level), strict=True))
    smooth, ici = risks.smooth(level)
    # A censored row has a risk like any other, though its outcome has no weight.
    own = counted.weights if horizon is None else frame.get("sample_weight")
    expected = float(np.average(counted.scores, weights=own))
    return CalibrationCurve(
        *about,
        predicted,
        observed,
        low,
        high,
        rows,
        level,
        smooth,
        risks.spread(),
        risks.worst_miss(level),
        ici,
        prevalence / expected if expected else np.nan,
    )


def _predictions_of(assessment: Any) -> pd.DataFrame:
    if not isinstance(assessment, Assessment):
        raise FoldwiseError(
            f"A {type(assessment).__name__} is not an assessment; "
            "give the result of fw.assess or fw.validate."
        )
    if assessment.predictions is None:
        raise FoldwiseError("The assessment kept no predictions; assess with predictions=True.")
    if "y" not in assessment.predictions:
        raise FoldwiseError("The curves are for one column of classes; assess that label alone.")
    if "followup" in assessment.predictions and assessment.horizon is None:
        raise FoldwiseError(
            "The curves are for the event by a given time; assess again with "
            f"{keyword('horizon')}, in the unit of the follow-up."
        )
    return assessment.predictions


def _tested(frame: pd.DataFrame, event: Any, horizon: float | None) -> tuple[Any, _EventScores]:
    """Return the event as the target spells it, and its scores."""
    kinds = {name.partition("_")[0] for name in frame} & {"probability", "decision"}
    if not kinds:
        raise FoldwiseError(
            "The assessment has no class probabilities or decision values; "
            "assess a classifier that has predict_proba, or use metric='auc'."
        )
    weights = frame["weight"].to_numpy(float) if "weight" in frame else np.ones(len(frame))
    classes, kind = np.unique(frame["y"][weights > 0]).tolist(), kinds.pop()
    if horizon is None:  # or else the censored rows stay, to be counted
        frame, weights = frame[weights > 0], weights[weights > 0]
    elif len(classes) < 2:
        raise FoldwiseError(
            f"The tested rows that are known at time {horizon:g} all have the same outcome; "
            "test more rows, or choose another horizon."
        )
    if event is None:
        raise FoldwiseError(
            "The curves depend on which class counts as positive; "
            f"name it, as in {keyword('event', classes[-1])}."
        )
    if event not in classes:
        raise unknown("tested class", event, classes)
    if len(classes) < 2:
        raise FoldwiseError(f"Every tested row is {event!r}; test rows of both kinds.")
    event, rows = classes[classes.index(event)], frame["row"].to_numpy()
    return event, _EventScores(
        scores=frame[f"{kind}_{event}"].to_numpy(float),
        is_event=(frame["y"] == event).to_numpy(bool),
        weights=weights,
        rows=rows,
        units=pd.factorize(frame["group"])[0] if "group" in frame else rows,
        splits=frame["split"].to_numpy(),
        is_probability=kind == "probability",
    )


def _thresholds(given: Any, tested: _EventScores, prevalence: float) -> np.ndarray:
    if given is not None:
        try:
            cuts = np.unique(np.asarray(given, float))
        except (TypeError, ValueError):
            cuts = np.zeros(0)
        if not (len(cuts) and np.isfinite(cuts).all()):
            raise FoldwiseError(f"thresholds is {given!r}; give numbers, such as [0.1, 0.5].")
        for cut in cuts.tolist() if tested.is_probability else ():
            check_share("A threshold", cut)
        return cuts
    if not tested.is_probability:
        ends = np.quantile(tested.scores, [0.005, 0.995])
        return np.unique([float(f"{cut:.3g}") for cut in np.linspace(ends[0], ends[1], 99)])
    fine = np.arange(1, 10) / 1000
    return np.r_[
        fine if prevalence < 0.05 else [],
        np.arange(1, 100) / 100,
        1 - fine[::-1] if prevalence > 0.95 else [],
    ]


def _ranking_parts(
    tested: _EventScores,
    points: OperatingPoints,
    about: _About,
    notes: list[str],
) -> tuple[Roc | None, PrecisionRecall | None]:
    y = tested.is_event.astype(int)
    truth = Truth(y, tested.weights, Data(None, y, Classes(np.arange(2), event=1)))
    scores = np.column_stack([-tested.scores, tested.scores])[None]

    def score(metric: str, splits: np.ndarray) -> float:
        predicted = Predictions({BUILT_IN[metric].needs: scores})
        return float(BUILT_IN[metric].pooled(truth, predicted, splits)[0])

    with_events, with_others = tested.splits[tested.is_event], tested.splits[~tested.is_event]
    if not np.isin(with_events, with_others).any():
        notes.append(
            "No split tests both an event and a non-event, and ranking rows across splits "
            "misleads, so there is no ROC or precision-recall curve; "
            f"use k-fold, such as {keyword('cv', 10)}."
        )
        return None, None
    auc, drawn = score("auc", tested.splits), score("auc", np.zeros_like(y))
    if abs(auc - drawn) > NOTABLE_AREA:
        notes.append(
            f"The ROC curve pools the splits, whose models differ, so its area is {drawn:.3f}; "
            f"the AUC of {auc:.3f} compares rows within a split."
        )
    average = score("average_precision", tested.splits)
    return Roc(*about, *points.roc(), auc), PrecisionRecall(
        *about, *points.precision_recall(), average
    )
