"""Fits a model that stops early, with a validation set from behind the steps that lead to it."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from foldwise.common.notes import note
from foldwise.data import take_rows
from foldwise.data.checks import checked_predictors
from foldwise.engine.family import family_of, kind_of, load
from foldwise.engine.sample import Sample
from foldwise.engine.steps import Step, is_sampler, takes_any_keyword
from foldwise.engine.validation import can_stratify, cut, has_related_rows

ANY_NUMBER = sys.maxsize  # of rows, which a sampler may yet make


class Rounds(NamedTuple):
    """A fit's `detail`: the rounds of boosting that early stopping kept."""

    kept: int


class Rows(NamedTuple):
    """Some rows as a model's `fit` takes them."""

    X: Any
    y: np.ndarray
    keywords: Mapping[str, Any]  # its fit parameters, weights included


class Stopping:
    """How one library's `model` stops early. A `Family` names the subclass."""

    given_as: ClassVar[Sequence[str]] = ()  # the fit parameters that can hold a validation set
    cuts_its_own = False  # at random, where it is given none

    def __init__(self, model: Any) -> None:
        self.model = model

    def share(self, keywords: Mapping[str, Any], rows: int) -> float | None:
        """Return the share of so many rows that it wants to validate on, if it wants any."""
        raise NotImplementedError

    def fit(self, train: Rows, validation: Rows) -> None:
        """Fit the model, handing over the validation rows with their weights and offsets."""
        raise NotImplementedError

    def rounds(self) -> int | None:
        """Count the rounds that the fitted model kept, if it was watched for when to stop."""
        raise NotImplementedError


class _Link(NamedTuple):
    """One of the estimators that rows pass through, of which the model is the last."""

    prefix: str  # of its fit parameters
    part: Any

    @property
    def resamples(self) -> bool:
        return is_sampler(self.part)

    @property
    def transforms_target(self) -> bool:
        return kind_of(type(self.part)) == "TransformedTargetRegressor"

    def learn(self, X: Any, y: np.ndarray, sample: Sample) -> tuple[Any, np.ndarray]:
        """Fit the part where it stands, and return the rows that the next one is fitted to."""
        part = self.part
        if self.transforms_target:
            from sklearn.dummy import DummyRegressor

            regressor = part.regressor
            part.set_params(regressor=DummyRegressor()).fit(X, y)
            part.regressor = part.regressor_ = regressor
            return self.apply(X, y)
        keywords = sample.data.params_for(sample.rows, self.prefix)
        if self.resamples:
            return part.fit_resample(X, y, **keywords)
        if hasattr(part, "fit_transform"):
            return part.fit_transform(X, y, **keywords), y
        return part.fit(X, y, **keywords).transform(X), y

    def apply(self, X: Any, y: np.ndarray) -> tuple[Any, np.ndarray]:
        """Pass other rows through the fitted part."""
        if self.transforms_target:
            return X, np.reshape(self.part.transformer_.transform(y.reshape(len(y), -1)), y.shape)
        return X if self.resamples else self.part.transform(X), y


def _links(model: Any, prefix: str) -> list[_Link]:
    link = _Link(prefix, model)
    if link.transforms_target and model.regressor is not None:
        return [link, *_links(getattr(model, "regressor_", model.regressor), prefix)]
    # A subclass with a `fit` of its own may do anything there.
    if isinstance(model, Pipeline) and model.fit.__module__.startswith(("sklearn.", "imblearn.")):
        steps = [(name, step) for name, step in model.steps if hasattr(step, "fit")]
        return [each for name, step in steps for each in _links(step, f"{prefix}{name}__")]
    return [link]


def _stopping_of(links: Sequence[_Link]) -> Stopping | None:
    model: Any = links[-1].part if links else None
    named = family_of(model.__class__).stopping
    return load(named)(model) if named else None


def may_stop_early(step: Step) -> bool:
    """Say whether a model that has no fit parameters wants a validation set, given enough rows."""
    stopping = _stopping_of([_Link("", step.build(None))]) if step.family.stopping else None
    return stopping is not None and stopping.share({}, ANY_NUMBER) is not None


def rounds_of(model: Any) -> Rounds | None:
    """Say how many rounds a fitted model or pipeline kept, if it stops early."""
    stopping = _stopping_of(_links(model, ""))
    kept = stopping.rounds() if stopping else None
    return None if kept is None else Rounds(int(kept))


def fit_with_validation(model: Any, prefix: str, train: Sample) -> bool:
    """Fit a model that needs a validation set cut for it. Say False of any other, and leave it.

    Leading steps learn from all of `train`, as they do when candidates share them. From the first
    sampler on they learn without the validation rows, so that none is made up or has a copy made.
    """
    links = _links(model, prefix)
    stopping = _stopping_of(links)
    if stopping is None or not _lacks_validation(stopping, links, prefix, train):
        return False
    *leading, last = links
    first = next((i for i, link in enumerate(leading) if link.resamples), len(leading))
    X, y = _learn(leading[:first], train.X(), train.target, train)
    keywords, later = _keywords(last, train), leading[first:]
    share = stopping.share(keywords, 1 if later else len(y))
    if share is None:  # it depends on how many rows the samplers make
        resampled = _learn(later, X, y, train)
        if (share := stopping.share(keywords, len(resampled[1]))) is None:
            last.part.fit(*resampled, **keywords)
            return True
    X, (kept, held) = checked_predictors(X), cut(train, share)
    fitting, validating = train.select(train.rows[kept]), train.select(train.rows[held])
    fitted, validation = (
        _learn(later, take_rows(X, kept), y[kept], fitting),
        (take_rows(X, held), y[held]),
    )
    for link in later:
        validation = link.apply(*validation)
    stopping.fit(
        Rows(*fitted, _keywords(last, fitting)), Rows(*validation, _keywords(last, validating))
    )
    return True


def _lacks_validation(
    stopping: Stopping, links: Sequence[_Link], prefix: str, train: Sample
) -> bool:
    model, keywords = stopping.model, _keywords(links[-1], train)
    resamples = any(link.resamples for link in links)
    if any(keywords.get(name) is not None for name in stopping.given_as):
        return False
    if (share := stopping.share(keywords, ANY_NUMBER if resamples else len(train))) is None:
        return False
    prefixes = tuple(link.prefix for link in links)
    if any(name.startswith(prefix) and not name.startswith(prefixes) for name in train.data.params):
        return False  # only the pipeline itself can route them
    is_random_enough = not (resamples or has_related_rows(train))
    if any(has_fit_parameter(model, k) or takes_any_keyword(model.fit) for k in stopping.given_as):
        return not (stopping.cuts_its_own and is_random_enough and can_stratify(train, share))
    if not is_random_enough:
        note(
            f"{type(model).__name__} picks its own rows for early stopping, blind to groups, times "
            "and copies, so it may stop too late. HistGradientBoosting can be given the right ones."
        )
    return False


def _learn(links: Sequence[_Link], X: Any, y: np.ndarray, sample: Sample) -> tuple[Any, np.ndarray]:
    for link in links:
        X, y = link.learn(X, y, sample)
    return X, y


def _keywords(last: _Link, sample: Sample) -> dict[str, Any]:
    weights = {} if sample.data.fit_weights is None else {"sample_weight": sample.fit_weights}
    return sample.data.params_for(sample.rows, last.prefix) | weights
