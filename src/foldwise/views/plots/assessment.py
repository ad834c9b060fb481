"""The held-out score with its interval, beside the folds, the training score and the baseline."""

import numpy as np
from matplotlib.axes import Axes

from foldwise.studies.assess.result import MOST_TARGETS, Assessment
from foldwise.views.plots import style
from foldwise.views.plots.interval import draw_span
from foldwise.views.plots.style import plain


def SIZE(assessment: Assessment) -> tuple[float, float]:
    """Make room for a row for each target."""
    targets = 0 if assessment.by_target is None else min(len(assessment.by_target), MOST_TARGETS)
    return 7.2, 3.3 + 0.25 * targets


def draw(assessment: Assessment, ax: Axes) -> None:
    """Draw one row for each figure."""
    interval, folds = assessment.interval, assessment.fold_scores
    tested = "Out of bag" if assessment.bootstrap else "Held out"
    names = [f"{tested}, with\n{interval.title}" if interval else tested]
    spans = [(interval.low, interval.high, 0)] if interval else []
    ax.plot(assessment.score, 0, "o", color=style.BLUE, markersize=9)
    if (
        folds is not None
        and len(folds) > 1
        and (assessment.bootstrap or len(folds) != assessment.n)
    ):
        jitter = np.random.default_rng(0).uniform(-0.15, 0.15, len(folds))
        ax.plot(
            folds,
            len(names) + jitter,
            ".",
            color=style.BLUE,
            alpha=0.55 if len(folds) < 50 else 0.2,
            markersize=8,
        )
        names.append("Each draw" if assessment.bootstrap else "Each split")
    others = [
        ("Training rows", assessment.train_score, "s"),
        ("No predictors", assessment.baseline, "D"),
    ]
    if (tuning := assessment.tuning) is not None and not np.isnan(tuning.score):
        others.insert(0, ("Chosen on the curve", tuning.score, "v"))
    if (estimates := assessment.bootstrap) is not None:
        others[:0] = [
            (".632+", estimates.point_632_plus, "^"),
            ("Optimism-corrected", estimates.optimism_corrected, "P"),
        ]
    for name, value, marker in others:
        if value is not None and np.isfinite(value):
            ax.plot(value, len(names), marker, color=style.GREY, markersize=7)
            names.append(name)
    if assessment.by_target is not None:
        for name, score, low, high, _ in assessment.by_target.head(MOST_TARGETS).itertuples():
            spans.append((low, high, len(names)))
            ax.plot(score, len(names), "o", color=style.BLUE, markersize=5)
            names.append(plain(str(name), 30))
        ax.axhline(
            len(names) - min(len(assessment.by_target), MOST_TARGETS) - 0.5,
            color=style.GREY,
            linewidth=0.5,
        )
    for low, high, row in sorted(spans, key=lambda each: np.isinf(each[1] - each[0])):
        size = 1 if row else 2
        draw_span(ax, low, high, row, color=style.BLUE, linewidth=size, markersize=5 * size)
    ax.set_yticks(range(len(names)), names)
    ax.set_ylim(len(names) - 0.5, -0.5)
    is_timeless = assessment.horizon is None or assessment.metric == "concordance"
    by = "" if is_timeless else f", for the event by time {assessment.horizon:g}"
    ax.set_xlabel(plain(assessment.metric + by))
    ax.set_title(plain(f"{assessment.metric} by {assessment.design}, {assessment.n:,} rows", 65))
    ax.grid(axis="x")
