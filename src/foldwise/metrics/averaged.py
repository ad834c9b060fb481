"""Each row's influence on scikit-learn's averages over classes, which bounds their scorers."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import permutations
from typing import Any

import numpy as np

from foldwise.metrics.arithmetic import ratio
from foldwise.metrics.confusion import parts_of_ratio
from foldwise.metrics.held_out import HeldOut
from foldwise.metrics.influence import Term, ratio_of_sums
from foldwise.metrics.metric import Share
from foldwise.metrics.ranking import auc_term, average_precision_term, caution_for


@dataclass(frozen=True)
class Averaged(Share):
    """It gives only terms. The scores stay the scorer's own."""

    average: str = "macro"  # or "micro", "weighted" or "samples"
    positive: int | None = None  # the one class that counts, if only one does
    # Stands in for `columns` where the outcome has labels, not classes.
    columns_of: Callable[[HeldOut, str], tuple[np.ndarray, np.ndarray]] | None = None

    def columns(self, held_out: HeldOut) -> tuple[np.ndarray, np.ndarray]:
        """Return, by row and class, whether it was observed and what was predicted: (m, k)."""
        if self.columns_of:
            return self.columns_of(held_out, self.needs)
        (y, weights, data, _), guesses = held_out.truth, held_out.predictions[self.needs][0]
        classes = np.arange(data.n_classes)
        observed = y[:, None] == classes
        guesses = guesses[:, None] == classes if guesses.ndim == 1 else guesses
        occurs = weights @ (observed | guesses if guesses.dtype == bool else observed) > 0
        kept = occurs if self.positive is None else [self.positive]
        return observed[:, kept], guesses[:, kept]

    def term(self, *rows: np.ndarray) -> Term:
        """Give one class's term, from its events, guesses, weights, splits and units."""
        raise NotImplementedError

    def terms(self, held_out: HeldOut, units: np.ndarray) -> Iterable[Term]:
        (observed, guesses), weights = self.columns(held_out), held_out.truth.weights
        rest = weights, held_out.splits, units
        if self.average == "micro":
            cells = (each.repeat(observed.shape[1]) for each in rest)
            value, *by_cell = self.term(observed.ravel(), guesses.ravel(), *cells)
            gradients, shares = (each.reshape(observed.shape).sum(axis=1) for each in by_cell)
            return [(value, gradients, shares)]
        terms = [self.term(*each, *rest) for each in zip(observed.T, guesses.T, strict=True)]
        return [_weighted(terms, observed.T * weights)] if self.average == "weighted" else terms


def _weighted(terms: list[Term], supports: np.ndarray) -> Term:
    """Average terms by the totals of `supports` (k, m), which the rows move too."""
    values, gradients, shares = map(np.array, zip(*terms, strict=True))
    kept = ~np.isnan(values)
    values, supports = values[kept], ratio(supports[kept], supports[kept].sum())
    parts = supports.sum(axis=1)
    value = float(parts @ values) if kept.any() else np.nan
    return value, parts @ gradients[kept] + (values - value) @ supports, parts @ shares[kept]


@dataclass(frozen=True)
class AveragedTable(Averaged):
    """Of `function(cells)`."""

    undefined: float = 0.0  # what a class scores when there is nothing to divide by

    rule = "wilson"

    def term(self, *rows: np.ndarray) -> Term:
        is_event, said, weights, *_ = rows
        top, bottom = parts_of_ratio(self.function, is_event, said)
        if weights @ bottom:
            return ratio_of_sums(weights * top, weights * bottom)
        seen = weights * (is_event | said)
        seen = seen if seen.any() else weights
        return self.undefined, np.zeros(len(weights)), ratio(seen, seen.sum())

    def terms(self, held_out: HeldOut, units: np.ndarray) -> Iterable[Term]:
        if self.average != "samples":
            return super().terms(held_out, units)
        top, bottom = (
            e.sum(axis=1) for e in parts_of_ratio(self.function, *self.columns(held_out))
        )
        values = np.where(bottom > 0, ratio(top, bottom), self.undefined)
        weights = held_out.truth.weights * ~np.isnan(values)
        return [ratio_of_sums(weights * np.nan_to_num(values), weights)]


class _AveragedRanking(Averaged):
    rule = "delta"

    def caution(self, held_out: HeldOut) -> str | None:
        distinct = np.unique(held_out.rows, return_index=True)[1]
        observed = self.columns(held_out)[0][distinct[held_out.truth.weights[distinct] > 0]]
        return caution_for(observed.sum(axis=0), len(observed))


class AveragedPrecision(_AveragedRanking):
    """Of average precision."""

    def term(self, *rows: np.ndarray) -> Term:
        is_event, scores, weights, *_ = rows
        return average_precision_term(scores, is_event, weights)


class AveragedAuc(_AveragedRanking):
    """Of each class's AUC against the rest."""

    counts_pairs = True

    def term(self, *rows: np.ndarray) -> Term:
        is_event, scores, *rest = rows
        return auc_term(scores, is_event, *rest)


class PairwiseAuc(AveragedAuc):
    """Of each class's AUC against each other class, after Hand and Till."""

    def terms(self, held_out: HeldOut, units: np.ndarray) -> Iterable[Term]:
        observed, scores = self.columns(held_out)
        terms: list[Term] = []
        supports: list[Any] = []
        for a, b in permutations(range(observed.shape[1]), 2):
            weights = held_out.truth.weights * (observed[:, a] | observed[:, b])
            terms.append(self.term(observed[:, a], scores[:, a], weights, held_out.splits, units))
            supports.append(weights)
        return [_weighted(terms, np.array(supports))] if self.average == "weighted" else terms
