"""The small records that an audit is made of. A figure that can't be estimated is NaN."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from foldwise.common.display import figure
from foldwise.inference.interval import Interval, span


class Record:
    """Reads as an object, and by key as in `to_dict()`."""

    def __getitem__(self, name: str) -> Any:
        if name not in [each.name for each in fields(self)]:  # type: ignore[arg-type]
            raise KeyError(name)
        return getattr(self, name)


@dataclass(frozen=True)
class Estimate(Record):
    """A figure and its interval."""

    score: float
    interval: Interval | None

    def words(self) -> str:
        """Give both, to the decimals that the interval's width warrants."""
        if self.interval is None:
            return figure(self.score)
        low, high = self.interval.low, self.interval.high
        scale = high - low if math.isfinite(high - low) else self.score
        if low * high > 0:  # an end that rounds to zero would seem to allow it
            scale = min(scale, 10 * max(min(abs(low), abs(high)), abs(self.score) / 100))
        return f"{figure(self.score, scale, 2)} ({span(low, high, lambda v: figure(v, scale, 2))})"


@dataclass(frozen=True)
class Scenario(Estimate):
    """A mean over sites, beside that of a model without predictors trained on the same rows."""

    baseline: float


@dataclass(frozen=True)
class Gap(Record):
    """How much better one scenario scores than another, in the metric's units."""

    difference: float
    interval: Interval | None

    def words(self) -> str:
        """Give the difference and its interval."""
        return Estimate(self.difference, self.interval).words()


@dataclass(frozen=True)
class Gain(Gap):
    """How much better the model's `score` is than the `baseline`'s, in the verdict's means."""

    score: float
    baseline: float


@dataclass(frozen=True)
class ErrorRatio(Estimate):
    """The error at a site left out over that within sites. Error is distance from perfect."""

    at_most: float  # a bound from one side
    material: float  # the ratio from which it matters

    def times(self) -> str:
        """Word it as a multiple, with its interval."""
        if self.interval is None:
            return f"{figure(self.score)} times"
        ends = figure(self.interval.low), figure(self.interval.high)
        return f"{figure(self.score)} times ({ends[0]} to {ends[1]})"


@dataclass(frozen=True)
class PooledMean(Estimate):
    """A random-effects mean over the sites left out."""

    spread: tuple[float, float]  # from one `tau` below it to one above
    tau: float  # the standard deviation of the sites' true values, on the `scale`
    i2: float  # the share of the differences between sites that is beyond chance
    scale: str  # logit, log or plain
    n_sites: int


@dataclass(frozen=True)
class Effect(Record):
    """One site's figure on the scale of a random-effects mean, and its share in that mean."""

    value: float
    standard_error: float
    weight: float


@dataclass(frozen=True)
class Control(Scenario):
    """Trained on as many rows as one site has, drawn from all sites.

    `less_data` is its loss against `pooled`, and `elsewhere` the further loss of `site_to_site`.
    """

    less_data: Gap
    elsewhere: Gap


@dataclass(frozen=True)
class Bands(Record):
    """A calibration curve: the mean prediction and mean outcome in bands of the prediction."""

    predicted: tuple[float, ...]
    observed: tuple[float, ...]


@dataclass(frozen=True)
class Site(Record):
    """One site, predicted by the model trained on all the others."""

    site: Any
    n: int
    units: int  # groups, or else rows
    events: int | None
    score: float
    interval: Interval | None
    baseline: float  # predicting the other sites' mean or class shares
    own_mean: float  # predicting this site's own, which a model from elsewhere can't know
    within_site: float
    gain: Gap  # over the baseline
    useless: str | None  # "discrimination" or "gain", if that is clearly negligible here
    discrimination: Estimate  # AUC, or for numbers the correlation with the prediction
    calibration_intercept: Estimate
    calibration_slope: Estimate
    observed_expected: Estimate
    calibration_curve: Bands
    averaged: bool  # whether it counts in the scenarios' means
    weight: float  # its share in the verdict's means
    effects: Mapping[str, Effect]  # by the random-effects means that it is in
    remark: str | None  # why something is missing
