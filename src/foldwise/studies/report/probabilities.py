"""A classifier's curves, coarse enough to show no single row."""

from dataclasses import replace

import numpy as np

from foldwise.common.errors import FoldwiseError
from foldwise.studies.report.headline import Headline
from foldwise.studies.report.privacy import FEWEST_NAMED, FEWEST_SUMMARISED, coarse_roc
from foldwise.studies.thresholds.study import ClassifierCurves, classifier_curves

MOST_CLASSES = 6
ROWS_FOR_FINE_STEPS = 2000


def curves_of(headline: Headline) -> list[ClassifierCurves]:
    """Draw up the curves for the event; without one, for the rarer of two classes or for each."""
    data, (rows, _, truth, _) = headline.study.data.scored, headline.scores.held_out
    if data.followup is not None and headline.assessment.horizon is None:
        raise FoldwiseError("They are of the risk by a given time; for them, add --horizon.")
    tested = np.unique(rows[truth.weights > 0])
    counts = np.bincount(data.y[tested], minlength=data.n_classes)
    wanted = np.sort(np.argsort(-counts, kind="stable")[:MOST_CLASSES]).tolist()
    if data.outcome.event is not None or data.n_classes == 2:
        wanted = [int(counts.argmin()) if data.outcome.event is None else data.outcome.event]
    found = []
    for position in wanted:
        rarer = int(min(counts[position], len(tested) - counts[position]))
        if rarer >= FEWEST_NAMED and len(tested) >= 2 * FEWEST_SUMMARISED:
            curves = classifier_curves(
                headline.assessment,
                event=data.outcome.classes.tolist()[position],
                thresholds=_thresholds(
                    len(tested), counts[position] / len(tested), data.outcome.threshold
                ),
                level=headline.study.options.level,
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
