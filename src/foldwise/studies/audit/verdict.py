"""The rule that turns an audit's gains and losses into one word."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from foldwise.metrics import Metric
from foldwise.studies.audit.by_site import BySite, Mean

# A ranking or a label gains in step with the signal, and a squared or log loss with its square,
# so each limit below has a value for either kind.
SLIGHT = {True: 0.25, False: 0.1}  # of the way from the baseline to a perfect score
LEAST_KEPT = {True: 1 / 3, False: 1 / 9}  # of the within-site gain, to count as working elsewhere
MOST_KEPT = 0.75  # a model that may keep more than this is not said to fail
ROUNDING = 1e-6


class Contrasts(NamedTuple):
    """Paired means over sites, on a scale where higher is better."""

    within: Mean  # the gain over the baseline within sites
    elsewhere: Mean  # and at sites left out
    loss: Mean  # the score within sites less the score at sites left out
    excess: Mean  # that loss less the material loss
    material: float  # the loss from which it matters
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
        counted: np.ndarray,
        share: float,
    ) -> "Contrasts":
        """Contrast the `counted` sites. A loss is material from `share` of the within-site gain."""
        here, there = (model[name].merit(metric) for name in ("within_site", "leave_site_out"))
        floor = baseline["within_site"].merit(metric)
        gain, loss = here - floor, here - there
        within = gain.mean(counted)
        margin = gain * (share if within.value > 0 else 0)
        headroom = (perfect.merit(metric) - floor).mean(counted).value
        return cls(
            within,
            (there - baseline["leave_site_out"].merit(metric)).mean(counted),
            loss.mean(counted),
            (loss - margin).mean(counted),
            margin.mean(counted).value,
            LEAST_KEPT[metric.gains_in_step] * within.value,
            SLIGHT[metric.gains_in_step] * headroom,
            ROUNDING * float(np.nan_to_num(headroom)),
            int(counted.sum()),
        )


def verdict_of(contrasts: Contrasts, level: float) -> str:
    """Apply the rule of docs/audit.md. What is NaN shows nothing, so it leaves the verdict open."""
    within, elsewhere, loss, excess, _, least_kept, slight, rounding, n_sites = contrasts
    if n_sites < 2:  # the rest may be too little to train on, which would pass for a loss
        return "inconclusive"
    works_within = within.bounds(level)[0] > rounding
    works_elsewhere = elsewhere.bounds(level)[0] > rounding
    if works_within and loss.bounds(level)[0] > 0 and excess.value >= 0:
        if works_elsewhere and elsewhere.value >= least_kept:
            return "degrades"
        is_lost = elsewhere.value < least_kept or (
            elsewhere.bounds(level)[1] < MOST_KEPT * within.value
        )
        return "fails" if is_lost else "inconclusive"
    if works_elsewhere:
        # Only a loss is in question, so the bound is one-sided.
        return "transfers" if excess.bounds(max(2 * level - 1, 0))[1] < 0 else "inconclusive"
    if not works_within and max(within.bounds(level)[1], elsewhere.bounds(level)[1]) < slight:
        return "no_signal"
    return "inconclusive"
