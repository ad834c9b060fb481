"""The rule that turns an audit's gains and losses into one word."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from foldwise.metrics import Metric
from foldwise.studies.audit.by_site import BySite, Mean

# A ranking or a label gains in step with the signal, and a squared or log loss with its square,
# so each limit below has a value for either kind.
SLIGHT = {True: 0.25, False: 0.1}  # of the way from the baseline to a perfect score
NEGLIGIBLE = {True: 0.1, False: 0.01}  # of that way, where a model is of no use
LEAST_KEPT = {True: 1 / 3, False: 1 / 9}  # of the within-site gain, to count as working elsewhere
MOST_KEPT = 0.75  # a model that may keep more than this is not said to fail
# Mistakes are rare events, whose count is noisy, so it may rise by twice the share that a loss may.
LEEWAY = {True: 2, False: 1}
DOUBLED = 2
ROUNDING = 1e-6  # of the baseline's error


class Contrasts(NamedTuple):
    """Paired, weighted means over sites, on a scale where higher is better.

    A model's error is the distance of its score from a perfect one.
    """

    within: Mean  # the gain over the baseline within sites
    elsewhere: Mean  # and at sites left out
    loss: Mean  # the score within sites less the score at sites left out
    log_ratio: Mean  # of the error at sites left out to that within sites
    plain_ratio: float  # the same with equal weights, and not its logarithm
    material: float  # the loss from which it matters
    material_ratio: float  # and the ratio that goes with it
    least_kept: float  # the gain elsewhere below which too little carries over
    slight: float  # the gain below which there is no signal to speak of
    rounding: float  # and below which the model is just the baseline
    n_sites: int

    @classmethod
    def of(
        cls,
        metric: Metric,
        model: Mapping[str, BySite],
        baseline: Mapping[str, BySite],
        perfect: BySite,
        weights: np.ndarray,
        share: float,
    ) -> "Contrasts":
        """A loss is material from `share` of the gain, or of the within-site error if less."""
        here, there = (model[name].merit(metric) for name in ("within_site", "leave_site_out"))
        floor, in_step = baseline["within_site"].merit(metric), metric.gains_in_step
        within, headroom = (here - floor).mean(weights), (perfect - floor).mean(weights).value
        rounding = ROUNDING * float(np.nan_to_num(headroom))
        noise = ROUNDING * rounding  # errors below this are equal
        errors = perfect - here, perfect - there
        small, large = (_error(each, weights, noise) for each in errors)
        log_ratio = (errors[1] * (1 / large) - errors[0] * (1 / small)).mean(weights)
        plain = [_error(each, weights > 0, noise) for each in errors]
        most = min(LEEWAY[in_step] * share, DOUBLED - 1) * small
        elsewhere = (there - baseline["leave_site_out"].merit(metric)).mean(weights)
        # Small sites may show little of the gain that a model from all the others has.
        material = float(np.fmin(share * max(within.value, elsewhere.value, 0), most))
        return cls(
            within,
            elsewhere,
            (here - there).mean(weights),
            log_ratio._replace(value=float(np.log(large / small))),
            plain[1] / plain[0],
            material,
            1 + material / small,
            LEAST_KEPT[in_step] * within.value,
            SLIGHT[in_step] * headroom,
            rounding,
            int(np.count_nonzero(weights)),
        )

    def beats_baseline(self, gain: Mean, level: float) -> bool:
        """Say whether one of the two gains is clear."""
        return gain.bounds(level)[0] > self.rounding

    def is_worse(self, level: float) -> bool:
        """Say whether the loss is clear, as a ratio too where there is one."""
        return self.loss.bounds(level)[0] > 0 and not self.log_ratio.bounds(level)[0] <= 0

    def at_most(self, level: float) -> tuple[float, float]:
        """Bound the loss and the ratio from above; only a loss is in question."""
        loss, ratio = (m.bounds(max(2 * level - 1, 0))[1] for m in (self.loss, self.log_ratio))
        return loss, float(np.exp(np.minimum(ratio, 700)))

    def rules_out_material(self, level: float) -> bool:
        """Say whether both bounds are short of what is material."""
        loss, ratio = self.at_most(level)
        return loss < self.material and not ratio >= self.material_ratio


def _error(errors: BySite, weights: np.ndarray, noise: float) -> float:
    """Average errors, for a ratio. NaN if the metric has no perfect score to measure from."""
    value = errors.mean(weights).value
    return max(value, noise) if value > -noise and max(value, noise) > 0 else np.nan


def verdict_of(found: Contrasts, level: float) -> str:
    """Apply the rule of docs/audit.md. What is NaN shows nothing, so it leaves the verdict open."""
    if found.n_sites < 2:  # the rest may be too little to train on, which would pass for a loss
        return "inconclusive"
    within, elsewhere = found.within, found.elsewhere
    works_within = found.beats_baseline(within, level)
    is_worse = found.is_worse(level) and found.loss.value >= found.material
    if found.beats_baseline(elsewhere, level):
        if is_worse:
            return "degrades" if elsewhere.value >= found.least_kept else "fails"
        is_close = found.rules_out_material(level) and not found.plain_ratio >= DOUBLED
        return "transfers" if is_close else "inconclusive"
    most = elsewhere.bounds(level)[1]
    if not works_within and max(within.bounds(level)[1], most) < found.slight:
        return "no_signal"
    is_lost = elsewhere.value < found.least_kept or most < MOST_KEPT * within.value
    return "fails" if most < 0 or (works_within and is_worse and is_lost) else "inconclusive"
