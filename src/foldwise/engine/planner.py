"""Looks at an estimator and picks the paths that share the most work."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from math import comb
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils import get_tags

from foldwise.common.errors import FoldwiseError, is_count, is_number, listing
from foldwise.common.limits import MOST_EXPANDED, check_limit
from foldwise.data import Data
from foldwise.data.dataset import is_per_row
from foldwise.designs import Design, Scheme
from foldwise.engine.family import load, own_quantile, parts_of
from foldwise.engine.path import Path
from foldwise.engine.paths.as_scored import AsScored, for_planning
from foldwise.engine.paths.encoded import Encoded, is_usual_encoding
from foldwise.engine.paths.leading import Expanded, Pairwise, Preprocessed
from foldwise.engine.paths.offsets import is_offset
from foldwise.engine.paths.ranked import Ranked, ranked_alike
from foldwise.engine.paths.refit import Refit
from foldwise.engine.paths.shortcut import Shortcut
from foldwise.engine.paths.stopping import may_stop_early
from foldwise.engine.paths.target import TransformedTarget
from foldwise.engine.paths.whole import Whole
from foldwise.engine.steps import (
    Candidate,
    Step,
    candidates_of,
    grouped,
    is_sampler,
    key_of,
    opened,
    takes_weights,
)
from foldwise.metrics import Metric


class Outer(NamedTuple):
    """What a study tells a model that cross-validates inside it."""

    design: Design | None
    metric: Metric | None
    shortcuts: bool
    sees_data: bool = True  # False behind leading steps, whose output isn't known in advance
    is_whole: bool = False  # the study wants fitted estimators, and not only their predictions
    scheme: Scheme | None = None  # its splits, if their folds may serve for tuning too


class SelfPlanning:
    """An estimator that runs splits of its own, and so supplies its own path."""

    estimator: Any  # what it cross-validates
    horizon: float | None

    def models(self) -> list[Any]:
        """List the models that it may choose, as `models_of` does."""
        raise NotImplementedError

    def as_path(self, position: int, prefix: str, data: Data, outer: Outer) -> Path:
        """Return the path that fits this estimator as the candidate at `position`."""
        raise NotImplementedError


def models_of(estimator: Any, grid: Sequence[Mapping[str, Any]] = ({},)) -> list[Any]:
    """List the last steps of a grid's candidates, but only those that differ in more than numbers.

    These, and not the template, say what can be predicted.
    """
    telling = (
        {k: v for k, v in setting.items() if not (isinstance(v, float) or is_number(v))}
        for setting in grid
    )
    distinct = {tuple((k, key_of(v)) for k, v in each.items()): each for each in telling}
    models = _last_steps(estimator, list(distinct.values()))
    # A number may set a quantile, which says what is predicted too.
    has_quantile = any(own_quantile(part) is not None for part in parts_of(models))
    return _last_steps(estimator, grid) if has_quantile and any(grid) else models


def _last_steps(estimator: Any, grid: Sequence[Mapping[str, Any]]) -> list[Any]:
    models: list[Any] = []
    for _, steps in candidates_of(estimator, grid):
        model = (
            None
            if not steps
            else steps[-1].build(None)
            if steps[-1].changes
            else steps[-1].estimator
        )
        models += model.models() if isinstance(model, SelfPlanning) else [model]
    return models


def plan(
    estimator: Any,
    grid: Sequence[Mapping[str, Any]],
    data: Data,
    outer: Outer,
    only: Collection[int] | None = None,
) -> list[Path]:
    """Return paths that between them fit every setting of `grid`, or `only` some positions."""
    candidates = [c for c in candidates_of(estimator, grid) if only is None or c.position in only]
    shares = outer.shortcuts and not outer.is_whole
    paths: list[Path] = []
    for alike in grouped(candidates, _estimators):
        model = alike[0].steps[-1].estimator
        is_reduced = data.outcome.fits_scored(model) and not isinstance(model, SelfPlanning)
        if is_reduced and not takes_weights(model):
            raise FoldwiseError(
                f"{type(model).__name__} takes no sample_weight, which it needs to allow for "
                "censoring; use another model."
            )
        planner = _Planner(for_planning(data) if is_reduced else data, outer)
        _check_fittable(alike[0].steps, planner.data)
        is_pairwise = _is_pairwise(alike[0].steps[0])
        if is_pairwise and outer.sees_data and data.X.shape != (data.n, data.n):
            raise FoldwiseError(
                f"X has shape {data.X.shape}, but a precomputed kernel or distance is square; "
                "give a column for each row."
            )
        if shares and not data.params and not is_pairwise:
            alike = [_opened(each) for each in alike]
        for group in grouped(alike, _estimators) if shares else [[each] for each in alike]:
            found = planner.paths(group, outer.sees_data and not is_pairwise)
            if outer.is_whole:
                found = [Whole([Step("", estimator, grid[group[0].position])], found)]
            found = [Pairwise([], [path]) for path in found] if is_pairwise else found
            paths += [AsScored([], [path]) for path in found] if is_reduced else found
    return paths


def _estimators(candidate: Candidate) -> tuple[int, ...]:
    return tuple(id(step.estimator) for step in candidate.steps)


def _opened(candidate: Candidate) -> Candidate:
    """Open a wrapper, unless its model splits the rows and so must get them as they were."""
    inner = opened(candidate)
    if any(is_sampler(step.estimator) for step in inner.steps) and may_stop_early(inner.steps[-1]):
        return candidate
    return candidate if isinstance(inner.steps[-1].estimator, SelfPlanning) else inner


@dataclass
class _Planner:
    data: Data
    outer: Outer

    def paths(self, group: list[Candidate], sees_data: bool, why: str | None = None) -> list[Path]:
        """Plan for candidates with the same steps. `sees_data`: their input is X itself."""
        family = self._family(group[0].steps)
        if family is None:
            return self._without_family(group, sees_data, why)
        paths: list[Path] = []
        for alike in grouped(
            group, lambda each: tuple(s.identity(family.axes) for s in each.steps)
        ):
            members = [each for each in alike if family.takes(each.steps)]
            objection = self._objection(family, alike[0].steps)
            if members and objection is None:
                path = family(members)
                objection = path.obstacle(self.data) if sees_data else None
                if objection is None:
                    paths.append(path)
                    taken = set(path.candidates.tolist())
                    alike = [each for each in alike if each.position not in taken]
            if alike:
                objection = (
                    objection or f"a value of {listing(family.axes)} is outside its shortcut"
                )
                paths += self._without_family(alike, sees_data, objection)
        return paths

    def _family(self, steps: Sequence[Step]) -> type[Shortcut] | None:
        kinds = " ".join(step.kind for step in steps)
        if not self.outer.shortcuts or self.outer.is_whole:
            return None
        known = map(load, steps[-1].family.shortcuts)
        served = (each for each in known if self.data.outcome.kind in each.outcomes)
        return next((each for each in served if re.fullmatch(each.pattern, kinds)), None)

    def _objection(self, family: type[Shortcut], steps: Sequence[Step]) -> str | None:
        understood = {steps[-1].prefix + name for name in family.fit_parameters}
        others = self.data.params.keys() - understood
        if any(name.startswith(step.prefix) for name in others for step in steps):
            return "fit parameters are understood only by the estimator itself"
        return family.objection(steps)

    def _without_family(
        self, group: list[Candidate], sees_data: bool, why: str | None
    ) -> list[Path]:
        steps = group[0].steps
        if len(steps) == 1:
            return [self._model(each, sees_data, why) for each in group]
        paths: list[Path] = []
        for alike in grouped(group, lambda each: ranked_alike(each.steps[0])):
            first = alike[0].steps[0]
            by_size = grouped(alike, lambda each: each.steps[0].identity())
            if len(by_size) > 1:
                rests = [self.paths([c.after(1) for c in each], False, why) for each in by_size]
                paths.append(Ranked([each[0].steps[0] for each in by_size], rests))
                continue
            keeps_X = first.kind == "TransformedTargetRegressor"
            rest = self.paths([each.after(1) for each in alike], sees_data and keeps_X, why)
            if keeps_X:
                paths += [TransformedTarget(first, path) for path in rest]
                continue
            if first.kind == "PolynomialFeatures":
                if sees_data:
                    _check_expansion(first, self.data)
                paths += [Expanded(first, path) for path in rest if isinstance(path, Shortcut)]
                rest = [path for path in rest if not isinstance(path, Shortcut)]
            if sees_data and (encoded := self._encoded(first, rest)):
                paths.append(encoded)
            elif len(rest) == 1 and type(rest[0]) is Preprocessed:
                paths.append(Preprocessed([first, *rest[0].steps], rest[0].rest))
            elif rest:
                paths.append(Preprocessed([first], rest))
        return paths

    def _encoded(self, first: Step, rest: Sequence[Path]) -> Path | None:
        """Plan a linear model behind the usual encoding, whose last digits make no odds to it."""
        if len(rest) > 1 or self.data.params or not (rest and isinstance(rest[0], Shortcut)):
            return None
        family = rest[0].steps[-1].family
        is_linear = family.uses_every_column or family.is_least_squares or family.takes_terms
        return Encoded(first, rest[0]) if is_linear and is_usual_encoding(first) else None

    def _model(self, candidate: Candidate, sees_data: bool, why: str | None) -> Path:
        (step,) = candidate.steps
        if isinstance(step.estimator, SelfPlanning):
            scheme = self.outer.scheme if sees_data else None
            outer = self.outer._replace(sees_data=sees_data, scheme=scheme)
            return step.build(None).as_path(candidate.position, step.prefix, self.data, outer)
        if not self.outer.shortcuts:
            why = "shortcuts are turned off"
        elif self.outer.is_whole:
            why = "the fitted estimators are wanted"
        why = why or f"{type(step.estimator).__name__} has no shortcut"
        return Refit(candidate, f"Refitted on every split, because {why}.")


def _is_pairwise(first: Step) -> bool:
    return (
        hasattr(first.estimator, "__sklearn_tags__")
        and get_tags(first.estimator).input_tags.pairwise
    )


def _check_expansion(step: Step, data: Data) -> None:
    degree = step.get("degree")
    if isinstance(data.matrix, np.ndarray) and is_count(degree, 1):
        p = data.matrix.shape[1]
        powers = range(1, min(degree, p) + 1)
        columns = (
            sum(comb(p, k) for k in powers) if step.get("interaction_only") else comb(p + degree, p)
        )
        what = f"cells ({columns:,} columns) of polynomial features"
        check_limit(data.n * columns, MOST_EXPANDED, what, "lower the degree or use fewer columns")


def _check_fittable(steps: Sequence[Step], data: Data) -> None:
    for name in data.params:
        if not any(name.startswith(step.prefix) for step in steps):
            raise FoldwiseError(
                f"The fit parameter {name!r} names no step of the pipeline; "
                f"write it as {steps[-1].prefix + name.rpartition('__')[2]!r}."
            )
    model = steps[-1].estimator
    resamples = any(hasattr(part, "fit_resample") for _, part in getattr(model, "steps", ()))
    of_rows = [name for name, value in data.params.items() if is_per_row(value, data.n)]
    if resamples and (data.fit_weights is not None or any(map(is_offset, of_rows))):
        raise FoldwiseError(
            "A sampler changes the rows, so weights or offsets can't follow them to the fit; "
            "pass weight_fit=False to weight only the score, or use class_weight and no sampler."
        )
    if data.fit_weights is not None and f"{steps[-1].prefix}sample_weight" in data.params:
        raise FoldwiseError(
            "params has weights for the fit too; drop them, or pass weight_fit=False."
        )
    if data.fit_weights is not None and not takes_weights(model):
        raise FoldwiseError(
            f"{type(model).__name__} takes no sample_weight; "
            "pass weight_fit=False to weight only the score."
        )
