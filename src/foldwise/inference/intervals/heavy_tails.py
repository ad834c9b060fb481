"""Room for rare, large losses that a sample from a skewed target usually lacks.

A variance taken from the sample can't know of them, so intervals would flatter the model. The
constants were chosen on real populations, where the rule is measured; it has no proof.
"""

import numpy as np

from foldwise.common.notes import note
from foldwise.data import Predictions
from foldwise.inference.tested import Tested
from foldwise.metrics.arithmetic import effective_rows

# Mean squares over squared means, from which losses count as heavy. Normal errors give 3.
HEAVY_LOSSES, HEAVY_TARGET = 4.0, 5.25
WORTH_A_NOTE = 7.0
NO_BOUND = 100.0  # a multiple of the score


def upper_end(tested: Tested, high: float) -> float:
    """Raise the largest plausible value of a loss that has no limit. It may become infinite."""
    metric, value = tested.metric, float(tested.metric.value_of(tested.score))
    if not (metric.rule == "log-t" and np.isinf(tested.worst) and value > 0):
        return high
    of_losses, reach = _reach(tested)
    unseen = value * np.expm1(reach)
    # Unseen errors add to the target's variance too, where the value is a share of that.
    is_share = metric.slope(value) < 0
    raised = max(high, (high + unseen) / (1 + unseen) if is_share else value + unseen)
    # One sentence serves mse, rmse and r2 alike.
    what = "the squared error" if metric.power == 2 else metric.name
    instead = _surer(tested)
    if raised > NO_BOUND * value:
        note(
            f"These rows can't bound how large {what} may be, because one row or group "
            "decides it. Check the worst rows"
            + (f"; {instead} is easier to bound." if instead else ".")
        )
        return np.inf
    if of_losses > WORTH_A_NOTE and (raised > high or not is_share):
        note(
            f"A few large errors decide {what}, and rarer, larger ones may be missing from "
            "these rows. So its interval is rough, and may flatter; "
            + (f"{instead} is surer." if instead else "check the worst rows.")
        )
    return raised


def _surer(tested: Tested) -> str | None:
    """Name what has lighter tails. Not for counts, where mae favours a median that may be zero."""
    y = tested.truth.y
    if tested.metric.power is None or (0 <= y.min() <= 1 and not (y % 1).any()):
        return None
    return "a model of the target's logarithm" if tested.metric.power == 1 else "mae"


def _reach(tested: Tested) -> tuple[float, float]:
    """Return how heavy the losses are, and the logarithm of how far the truth may exceed them.

    That grows with the lighter of two tails, the model's losses' and the mean's, and fades with n.
    """
    truth, metric = tested.truth, tested.metric
    units = tested.rows if tested.groups is None or tested.times is not None else tested.groups
    masses = np.bincount(units, truth.weights) / truth.weights.sum()
    size = effective_rows(masses)

    def heaviness(losses: np.ndarray) -> float:
        totals = np.bincount(units, truth.weights * losses)
        return float(1 + size * np.sum((totals / totals.sum() - masses) ** 2))

    of_losses = heaviness(tested.row_losses)
    if (excess := of_losses / HEAVY_LOSSES) > 1:
        mean = np.broadcast_to(np.average(truth.y, 0, truth.weights), (1, *truth.y.shape))
        plain = metric.sums_and_losses(truth, Predictions({metric.needs: mean}))[1][0]
        excess = min(excess, heaviness(plain) / HEAVY_TARGET if plain.any() else 0)
    if not excess > 1:
        return of_losses, 0.0
    noise = 5 / np.sqrt(size)  # the usual reach, for losses that are just heavy
    return of_losses, noise + 1.5 * min(1, 4 * noise) * np.log(excess) ** 0.7
