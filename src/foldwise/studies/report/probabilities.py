"""A classifier's curves, coarse enough to show no single row."""

from dataclasses import replace

import numpy as np

from foldwise.common.errors import FoldwiseError
from foldwise.data import Outcome
from foldwise.studies.assess.result import Assessment
from foldwise.studies.report.headline import Headline
from foldwise.studies.report.privacy import FEWEST_NAMED, FEWEST_SUMMARISED, coarse_roc
from foldwise.studies.thresholds.study import ClassifierCurves, classifier_curves
from foldwise.tables.problem.status import Status
from foldwise.tables.problem.target import Target

MOST_CLASSES = 6
ROWS_FOR_FINE_STEPS = 2000


def curves_of(headline: Headline, target: Target) -> list[ClassifierCurves]:
    """Draw up the curves of a report's held-out predictions."""
    study = headline.study
    if isinstance(target, Status) and target.horizon is None:
        raise FoldwiseError("They are of the risk by a given time; for them, add --horizon.")
    return coarse_curves(headline.assessment, study.data.outcome, target, study.options.level)


def coarse_curves(
    assessment: Assessment, outcome: Outcome, target: Target, level: float
) -> list[ClassifierCurves]:
    """Draw up the curves for the event; without one, for the rarer of two classes or for each."""
    frame, classes = assessment.predictions, outcome.classes.tolist()
    assert frame is not None
    frame = frame[frame["weight"] > 0] if "weight" in frame else frame
    tested = frame.drop_duplicates("row")["y"]
    counts = tested.value_counts().reindex(classes, fill_value=0).to_numpy()
    wanted = np.sort(np.argsort(-counts, kind="stable")[:MOST_CLASSES]).tolist()
    if outcome.event is not None or len(classes) == 2:
        wanted = [int(counts.argmin()) if outcome.event is None else outcome.event]
    found = []
    for position in wanted:
        rarer = int(min(counts[position], len(tested) - counts[position]))
        if rarer >= FEWEST_NAMED and len(tested) >= 2 * FEWEST_SUMMARISED:
            cuts = _thresholds(len(tested), counts[position] / len(tested), outcome.threshold)
            event, name = classes[position], target.event_name(classes[position])
            curves = classifier_curves(
                assessment, event=event, thresholds=cuts, level=level, name=name
            )
            roc = curves.roc and coarse_roc(curves.roc, rarer)
            found.append(replace(curves, roc=roc, precision_recall=None))
    if not found:
        raise FoldwiseError("There are too few rows of each class to show without revealing them.")
    return found


def _thresholds(rows: int, share: float, chosen: float | None) -> list[float]:
    step = 1 if rows >= ROWS_FOR_FINE_STEPS else 5 if rows >= 200 else 10
    rare = [each for each in (0.002, 0.005, 0.01, 0.02, 0.05) if share < 10 * each <= share * 50]
    if rows >= ROWS_FOR_FINE_STEPS / 4 and share < 0.15:  # most of the rows lie down there
        rare += (np.arange(1, 200 * share) / 100).tolist()
    return [*rare, *(np.arange(step, 100, step) / 100), *([] if chosen is None else [chosen])]
