"""How far each row, or each group of rows, pulls a built-in metric. Variances come from this."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from foldwise.metrics import MeanLoss, Metric, Predictions, Truth, calibration
from foldwise.metrics.confusion import Cells, FromTable, f1
from foldwise.metrics.losses import ShareExplained
from foldwise.metrics.metric import ratio
from foldwise.metrics.ranking import WithinSplitPairs

Term = tuple[float, np.ndarray, np.ndarray]  # a value, and each prediction's pull and share


@dataclass(frozen=True, eq=False)
class Influence:
    """A metric as the average of k terms, such as one for each class, over u units.

    For a mean loss the term is that mean, and for R² it is 1 - R².
    """

    values: np.ndarray  # (k,)
    pulls: np.ndarray  # (k, u): the term's derivative by the logarithm of the unit's weight
    shares: np.ndarray  # (k, u): the part of the term's denominator that the unit accounts for
    weights: np.ndarray  # (u,)

    @property
    def value(self) -> float:
        """The average of the terms."""
        return float(self.values.mean())

    @property
    def count(self) -> int:
        """The number of units."""
        return int(self.pulls.shape[1])

    @property
    def sizes(self) -> np.ndarray:
        """For each term, how many equal units would be as informative (Kish's size)."""
        return ratio(self.shares.sum(axis=1) ** 2, (self.shares**2).sum(axis=1))

    @property
    def deviations(self) -> np.ndarray:
        """Terms whose squares add up to the variance; NaN if one unit holds a whole term."""
        return (self.pulls / np.sqrt(self._rest)).mean(axis=0)

    @property
    def without_each(self) -> np.ndarray:
        """The value with each unit left out; exact for the metrics that are ratios of sums."""
        return self.value - (self.pulls / self._rest).mean(axis=0)

    @property
    def _rest(self) -> np.ndarray:
        return np.where(self.shares < 1 - 1e-9, 1 - self.shares, np.nan)


def influence_of(
    metric: Metric, truth: Truth, predicted: Predictions, splits: np.ndarray, units: np.ndarray
) -> Influence:
    """Measure one model's predictions. `units` numbers their rows or groups from zero."""
    terms: Iterable[Term]
    if isinstance(metric, MeanLoss):
        terms = [_loss(metric, truth, predicted)]
    elif isinstance(metric, FromTable):
        terms = _tables(metric, truth, predicted.point[0])
    elif isinstance(metric, calibration.Calibration):
        terms = [_calibration(metric, truth, predicted, splits)]
    else:
        sides = ((predicted.of_class(k)[0], truth.y == k, truth.weights) for k in truth.positives)
        if isinstance(metric, WithinSplitPairs):
            terms = (_auc(*side, splits, units) for side in sides)
        else:
            terms = (_average_precision(*side) for side in sides)
    summed = [
        (value, np.bincount(units, pulls), np.bincount(units, shares))
        for value, pulls, shares in terms
        if not np.isnan(value)
    ]
    values, pulls, shares = map(np.array, zip(*summed, strict=True))
    weights = np.bincount(units, truth.weights)
    counted = weights > 0
    return Influence(values, pulls[:, counted], shares[:, counted], weights[counted])


def _ratio_of_sums(top: np.ndarray, bottom: np.ndarray) -> Term:
    total = bottom.sum()
    value = float(ratio(top.sum(), total))
    return value, ratio(top - value * bottom, total), ratio(bottom, total)


def _loss(metric: MeanLoss, truth: Truth, predicted: Predictions) -> Term:
    weights = bottom = truth.weights
    if isinstance(metric, ShareExplained):
        bottom = weights * (truth.y - np.average(truth.y, weights=weights)) ** 2
    return _ratio_of_sums(weights * metric.function(truth, predicted)[0], bottom)


def _tables(metric: FromTable, truth: Truth, labels: np.ndarray) -> Iterable[Term]:
    right = metric.function(Cells(*np.eye(4)))  # by cell: 1, 0, or NaN where it doesn't count
    counted = 1.0 * ~np.isnan(right)
    counted[0] *= 2 if metric.function is f1 else 1
    positives = metric.positives(truth)
    for positive in positives:
        cells = 2 * (truth.y != positive) + (labels != positive)
        bottom = truth.weights * counted[cells]
        if not bottom.any() and len(positives) > 1:
            bottom = truth.weights * (cells == 1)  # a class that is never predicted scores zero
        yield _ratio_of_sums(bottom * (right == 1)[cells], bottom)


def _auc(
    scores: np.ndarray,
    is_event: np.ndarray,
    weights: np.ndarray,
    splits: np.ndarray,
    units: np.ndarray,
) -> Term:
    ranks = np.unique_inverse(scores)[1]
    right, pairs = _pairs_of_each(ranks, is_event, weights, splits)
    total = pairs.sum() / 2
    value = float(np.clip(ratio(right.sum() / 2, total), 0, 1))
    is_mixed = np.bincount(units, is_event) * np.bincount(units, ~is_event) > 0
    if is_mixed.any():  # a pair inside one unit leaves with it once, not twice
        cells = np.unique_inverse(splits * len(is_mixed) + units)[1]
        own_right, own_pairs = _pairs_of_each(ranks, is_event, weights, cells)
        right, pairs = right - own_right / 2, pairs - own_pairs / 2
    return value, ratio(right - value * pairs, total), ratio(pairs, total)


def _pairs_of_each(
    ranks: np.ndarray, is_event: np.ndarray, weights: np.ndarray, cells: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Weigh each row's rightly ranked pairs within its cell, and all its pairs there."""
    ties = np.unique_inverse(cells * len(ranks) + ranks)[1]

    def below_and_all(side: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        of_tie, of_cell = np.bincount(ties, side), np.bincount(cells, side)
        earlier = np.cumsum(of_cell) - of_cell
        return (np.cumsum(of_tie) - of_tie / 2)[ties] - earlier[cells], of_cell[cells]

    events_below, events = below_and_all(weights * is_event)
    others_below, others = below_and_all(weights * ~is_event)
    right = np.where(is_event, others_below, events - events_below)
    return weights * right, weights * np.where(is_event, others, events)


def _average_precision(scores: np.ndarray, is_event: np.ndarray, weights: np.ndarray) -> Term:
    ranks = np.unique_inverse(-scores)[1]
    events = np.bincount(ranks, weights * is_event)
    flagged = np.cumsum(np.bincount(ranks, weights))
    precision = np.nan_to_num(ratio(np.cumsum(events), flagged))
    value, pulls, shares = _ratio_of_sums(weights * is_event * precision[ranks], weights * is_event)
    # A row also counts in the precision at every event that ranks no higher.
    reach = np.nan_to_num(ratio(events, flagged * events.sum()))
    raised, diluted = (np.cumsum(each[::-1])[::-1][ranks] for each in (reach, reach * precision))
    return value, pulls + weights * (is_event * raised - diluted), shares


def _calibration(
    metric: calibration.Calibration, truth: Truth, predicted: Predictions, splits: np.ndarray
) -> Term:
    event, weights = truth.positives[0], truth.weights
    x, y = calibration.logits_of(predicted.of_class(event)[0]), truth.y == event
    value = metric.function(x, y, weights, splits)
    if metric.function is calibration.intercept:
        fitted, direction = expit(x + value), np.ones(len(x))
    else:
        fitted = _fitted_by_split(value * x, y, weights, splits)
        spread = weights * fitted * (1 - fitted)
        centres = ratio(np.bincount(splits, spread * x), np.bincount(splits, spread))
        direction = x - np.nan_to_num(centres)[splits]
    information = weights * fitted * (1 - fitted) * direction**2
    total = information.sum()
    return value, ratio(weights * (y - fitted) * direction, total), ratio(information, total)


def _fitted_by_split(
    offsets: np.ndarray, y: np.ndarray, weights: np.ndarray, splits: np.ndarray
) -> np.ndarray:
    """Return the probabilities from the intercepts that match each split's events."""

    def mean(values: np.ndarray) -> np.ndarray:
        return np.nan_to_num(ratio(np.bincount(splits, weights * values), mass))

    mass = np.bincount(splits, weights)
    rates = mean(y)
    shifts = logit(rates) - mean(offsets)  # infinite for a split of one class, which fits exactly
    for _ in range(calibration.MOST_STEPS):
        fitted = expit(offsets + shifts[splits])
        steps = np.nan_to_num(ratio(rates - mean(fitted), mean(fitted * (1 - fitted))))
        if np.abs(steps).max() < 1e-9:
            break
        shifts += np.arcsinh(steps)  # Newton's steps, damped where they are long
    return fitted
