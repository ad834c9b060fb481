"""Training and held-out score by flexibility."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Unpack

import numpy as np
import pandas as pd

from foldwise.calls.by_metric import ByMetric, joined
from foldwise.calls.failures import failure_notes
from foldwise.calls.manual import with_keywords
from foldwise.calls.options import Keywords, refuse_models, seed_of
from foldwise.calls.plan import Plan
from foldwise.calls.study import Grid, Study, by_each_score
from foldwise.common.display import Summary, TextTable, column, number, settings, short_name
from foldwise.common.notes import distinct
from foldwise.engine.path import Path
from foldwise.engine.scores import Scores
from foldwise.engine.tally import ALL_ROWS
from foldwise.metrics import Metric
from foldwise.tuning.grid import Flexibility, best_of, expand, magnitudes

MOST_PRINTED = 40


@dataclass(frozen=True, eq=False, repr=False)
class Curve(ByMetric):
    """Scores for each candidate in `params`.

    `best` has the best held-out score, and `one_se` is the simplest within one standard error
    of it. The best score flatters, since it was chosen; assess a `Tuned` for an honest one.
    """

    metric: str
    n: int
    design: str
    params: list[dict[str, Any]]
    scores: np.ndarray
    train_scores: np.ndarray | None
    standard_errors: np.ndarray
    fold_scores: np.ndarray | None
    best_index: int
    one_se_index: int | None
    best: dict[str, Any]
    one_se: dict[str, Any] | None
    simpler: dict[str, str | None]  # for each varying parameter: "low", "high", or not known
    plan: Plan
    notes: tuple[str, ...]
    extras: dict[str, np.ndarray] = field(default_factory=dict)  # of the fits to all rows, by name
    dropped: np.ndarray | None = None  # after how many splits a race dropped each; 0 if it didn't
    others: Mapping[str, "Curve"] = field(default_factory=dict)

    view = "curve"

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each candidate."""
        frame = pd.DataFrame(self.params)
        if self.train_scores is not None:
            frame["train_score"] = self.train_scores
        frame["score"], frame["standard_error"] = self.scores, self.standard_errors
        for name, values in {
            **{k: v.scores for k, v in self.others.items()},
            **self.extras,
        }.items():
            frame[name] = values
        if self.dropped is not None:
            frame["dropped"] = self.dropped
        positions = np.arange(len(frame))
        frame["best"], frame["one_se"] = (
            positions == self.best_index,
            positions == self.one_se_index,
        )
        return frame

    def summary(self) -> Summary:
        names = list(self.simpler) or list(self.params[0])
        figures = {
            "training": self.train_scores,
            "held out": self.scores,
            "std. error": self.standard_errors,
            **{name: other.scores for name, other in self.others.items()},
            **self.extras,
        }
        cells = {name: column(values) for name, values in figures.items() if values is not None}
        rows = []
        for index in self._printed():
            chosen = {"best": self.best_index, "simplest within one SE": self.one_se_index}
            marks = [mark for mark, position in chosen.items() if position == index]
            if self.dropped is not None and (after := int(self.dropped[index])):
                marks = [f"dropped after {after} split{'s' * (after > 1)}"]
            rows.append(
                [number(self.params[index].get(name, ""), 4) for name in names]
                + [values[index] for values in cells.values()]
                + [", ".join(marks)]
            )
        left_out = len(self.params) - len(rows)
        choices = f"Best: {settings(self.best)}."
        if self.one_se is not None:
            choices += f" Simplest within one standard error: {settings(self.one_se)}."
        if self.dropped is not None:
            count = np.count_nonzero(self.dropped)
            choices += f" Racing dropped {count:,} candidate{'s' * int(count > 1)}."
        return [
            f"{self.metric} by {self.design}, on {self.n:,} rows",
            TextTable([*(short_name(name, names) for name in names), *cells, ""], rows),
            choices + (f" {left_out:,} more candidates are not shown." if left_out else ""),
        ]

    def _printed(self) -> list[int]:
        spaced = np.linspace(0, len(self.params) - 1, MOST_PRINTED).round().astype(int).tolist()
        if self.dropped is not None:
            lasted = np.where(self.dropped, self.dropped, np.inf)
            spaced = np.argsort(-lasted, kind="stable")[:MOST_PRINTED].tolist()
        return sorted({*spaced, self.best_index, self.one_se_index or 0})


@with_keywords(but="interval level predictions")
def curve(
    estimator: Any,
    X: Any,
    y: Any,
    param_grid: Any,
    *,
    simpler: Mapping[str, str] | None = None,
    n_iter: int | None = None,
    **keywords: Unpack[Keywords],
) -> Curve:
    """Cross-validate every candidate of `param_grid`, which is what `GridSearchCV` takes.

    The best score flatters, since it was chosen. Assess a `Tuned` for an honest one.

    Parameters
    ----------
    estimator : estimator
        Any scikit-learn compatible estimator or pipeline. It is never changed.
    X : array, sparse matrix or data frame
        The predictors. Rows are matched with `y` by position.
    y : array
        Numbers or classes, or a column for each of several targets.
    param_grid : dict or list of dicts
        What `GridSearchCV` takes.
    simpler : dict, optional
        `{"name": "low"}` or `"high"`: which end of an uncommon parameter is simpler.
    n_iter : int, optional
        Draws that many candidates from lists or distributions.

    Returns
    -------
    Curve
        `scores` and `train_scores` by candidate, the `best`, and the simplest near it, `one_se`.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> X, y = load_diabetes(return_X_y=True)
    >>> curve(Ridge(), X, y, {"alpha": [0.001, 0.1, 10]}, cv="loo").one_se
    {'alpha': 0.1}
    """
    refuse_models(keywords)
    keywords["random_state"] = seed = seed_of(keywords.get("random_state", 0))
    grid = expand(param_grid, n_iter, seed)

    def scored(given: Mapping[str, Any]) -> Curve:
        study = Study.of(estimator, X, y, given, grid)
        for metric in study.metrics:
            metric.require_direction()
        paths, flexibility = study.paths(grid), Flexibility.of(estimator, grid, simpler)
        scores = study.score(paths, study.scoring(), all_rows=study.options.train)
        return curve_of(study, grid, flexibility, paths, scores)

    return by_each_score(scored, keywords)


def curve_of(
    study: Study,
    grid: list[dict[str, Any]],
    flexibility: Flexibility,
    paths: Sequence[Path],
    scores: Scores,
) -> Curve:
    """Read the scores of a list of settings."""
    has_all_rows = scores.training(study.metrics[0]) is not None
    plan = Plan.of(paths, study.scheme, has_all_rows, scores.observed.fits)
    notes = distinct([*study.notes, *failure_notes(scores.errors, grid), *scores.observed.notes])

    def for_metric(metric: Metric) -> Curve:
        pooled, errors = scores.pooled(metric), scores.standard_errors(metric)
        badness = metric.badness(pooled)
        decides = metric is study.metrics[0]
        best = best_of(badness) if decides or not np.isnan(badness).all() else 0
        one_se = None if np.isnan(badness[best]) else flexibility.one_se(badness, errors)
        return Curve(
            metric=metric.name,
            n=study.data.n,
            design=study.scheme.description,
            params=grid,
            scores=pooled,
            train_scores=scores.training(metric),
            standard_errors=errors,
            fold_scores=scores.by_split(metric),
            best_index=best,
            one_se_index=one_se,
            best=grid[best],
            one_se=None if one_se is None else grid[one_se],
            simpler=flexibility.simpler,
            plan=plan,
            notes=(
                *notes,
                *(_shape_notes(grid, list(flexibility.simpler), pooled, best) if decides else ()),
            ),
            extras=_extras(scores),
            dropped=scores.dropped if scores.dropped.any() else None,
        )

    return joined([for_metric(metric) for metric in study.metrics])


def _extras(scores: Scores) -> dict[str, np.ndarray]:
    """Gather what the fits to all rows report as `{name: a value for each of their candidates}`."""
    extras: dict[str, np.ndarray] = {}
    for split, candidates, value in scores.observed.entries:
        if split == ALL_ROWS and isinstance(value.detail, dict):
            for name, values in value.detail.items():
                extras.setdefault(name, np.full(scores.count, np.nan))[candidates] = values
    return extras


def _shape_notes(grid: Grid, names: Sequence[str], scores: np.ndarray, best: int) -> list[str]:
    scored = scores[~np.isnan(scores)]
    if len(scored) > 1 and np.ptp(scored) <= 1e-10 * np.abs(scored).max():
        return ["All candidates tie, so this grid makes no difference; try a much wider one."]
    notes = []
    for name in names:
        alike = [setting for setting in grid if name in setting]
        values, chosen = magnitudes(alike, name), magnitudes([grid[best]], name)
        if values is None or chosen is None or len(set(values.tolist())) < 3:
            continue
        if chosen[0] in (values.min(), values.max()) and 0 < abs(chosen[0]) < np.inf:
            side = "smaller" if chosen[0] == values.min() else "larger"
            notes.append(
                f"The best {short_name(name, names)}, {number(grid[best][name], 4)}, is at the "
                f"edge of the grid; if {side} values are possible, try them."
            )
    return notes
