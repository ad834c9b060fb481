"""The nested cross-validation of Bates, Hastie and Tibshirani (2024), on the log scale.

Inside each training set, cross-validation predicts the error on the fold that was held out.
How far those predictions miss gives the error of cross-validation itself.
"""

import numpy as np
from scipy.special import ndtri

from foldwise.designs import Scheme
from foldwise.designs.fold_pairs import FoldPairs
from foldwise.inference.intervals import log_t, wilson
from foldwise.inference.intervals.evidence import MANY_COLUMNS, Evidence
from foldwise.inference.tested import Bounds, NoInterval, Tested
from foldwise.metrics.arithmetic import ratio
from foldwise.metrics.scale import LOGIT

FOLDS, REPEATS = 10, 10  # 550 fits
CELLS_FOR_ALL_REPEATS = 20_000  # a larger table gets fewer repeats
FEWEST_FOLDS = 5  # and in the end one repeat of these: 15 fits


def bounds(evidence: Evidence, level: float) -> Bounds:
    """Bound the mean loss of the fit to all rows."""
    n = evidence.data.n
    if n < 6:
        raise NoInterval("nested cross-validation needs at least six rows")
    columns = model.columns if (model := evidence.linear_model()) else 1
    repeats = min(REPEATS * CELLS_FOR_ALL_REPEATS // (n * columns), REPEATS)
    design = FoldPairs(min(FOLDS if repeats else FEWEST_FOLDS, n // 2), max(repeats, 1))
    inner, outer, error = estimates(*evidence.under(design))
    scale, k = evidence.scale, design.k
    usual = (wilson if scale is LOGIT else log_t).bounds(evidence, level)
    if not (scale.holds(np.array([inner, outer])) and error > 0):
        return usual
    # Inner fits lack two folds and outer fits one, so extend that step to all rows.
    bias = (1 + (k - 2) / k) * (scale.forward(inner) - scale.forward(outer))
    centre = scale.back(scale.forward(inner) - bias)
    low, high = scale.around(centre, ndtri((1 + level) / 2) * error * scale.slope(centre))
    if repeats < REPEATS or columns > MANY_COLUMNS * n:  # alone, it is too erratic there
        return min(low, usual[0]), max(high, usual[1])
    return low, high


def estimates(scheme: Scheme, tested: Tested) -> tuple[float, float, float]:
    """Return the mean inner loss, the mean outer loss, and the standard error."""
    design = scheme.design
    assert isinstance(design, FoldPairs)
    k, n, weights = design.k, tested.data.n, tested.truth.weights
    losses = tested.row_losses
    repeats, positions = np.divmod(tested.held_out.splits, len(design.left_out))
    own = np.array([each.labels for each in scheme.rounds])[repeats, tested.rows]
    outer_fold = repeats * k + design.left_out.sum(axis=1)[positions] - own
    is_outer = positions < k

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(outer_fold, values, design.repeats * k)

    of_inner, of_outer = weights * ~is_outer, weights * is_outer
    inner, outer = (ratio(total(w * losses), total(w)) for w in (of_inner, of_outer))
    counts = total(of_outer > 0)
    squares = total((of_outer * (losses - np.nan_to_num(outer)[outer_fold])) ** 2)
    noise = ratio(squares * counts, total(of_outer) ** 2 * (counts - 1))
    squared_error = (k - 1) / k * np.nanmean((inner - outer) ** 2 - noise)

    inner_mean, outer_mean = (float(np.average(losses, weights=w)) for w in (of_inner, of_outer))
    terms = (weights / weights.mean() * (losses - inner_mean))[~is_outer]
    naive = terms.var(ddof=1) / n
    error = np.sqrt(min(np.fmax(squared_error, naive), k * naive))
    return inner_mean, outer_mean, float(error)
