"""Random-effects means of the figures at the sites left out."""

from typing import NamedTuple

import numpy as np

from foldwise.inference.interval import Interval
from foldwise.inference.random_effects import random_effects
from foldwise.metrics import Metric
from foldwise.metrics.scale import LOG, LOGIT
from foldwise.studies.audit.by_site import BySite
from foldwise.studies.audit.records import Effect, PooledMean

HALF_A_COUNT = 0.5  # stands in for none, whose logarithm is infinite


class Pooling(NamedTuple):
    """One figure's mean, and what each site that is in it brought."""

    mean: PooledMean
    effects: dict[int, Effect]


def pooling_of(metric: Metric, figures: BySite, level: float | None) -> Pooling | None:
    """Pool on the metric's scale. None without two sites that have a standard error."""
    scale, sites = metric.scale, figures.sites
    used = sites.trainable[figures.is_defined[sites.trainable]]
    values, errors = metric.value_of(figures.scores[used]), figures.errors[used]
    with np.errstate(all="ignore"):
        errors = errors * scale.slope(values) / np.abs(metric.slope(values))
        if scale is LOGIT:
            least = HALF_A_COUNT / sites.sizes[used]
            is_extreme = np.minimum(values, 1 - values) < 1e-12
            values = np.where(is_extreme, np.clip(values, least, 1 - least), values)
            # A few events can agree by chance, and their site would then outweigh the rest.
            errors = np.maximum(errors, 2 / np.sqrt(sites.information(metric)[used]))
            errors[is_extreme] = HALF_A_COUNT**-0.5
        values = scale.forward(values)
    kept = np.isfinite(values) & np.isfinite(errors) & (errors > 0)
    if kept.sum() < 2:
        return None
    used, values, errors = used[kept], values[kept], errors[kept]
    found = random_effects(values, errors)

    def around(reach: float) -> tuple[float, float]:
        low, high = sorted(metric.score_of(scale.back(found.mean + np.array([-reach, reach]))))
        return float(low), float(high)

    target = f"the mean {metric.name} over all sites like these {len(used)}"
    mean = PooledMean(
        score=around(0)[0],
        interval=None
        if level is None
        else Interval(*around(found.reach(level)), level, "random-effects", target),
        spread=around(found.tau),
        tau=found.tau,
        i2=found.i2,
        scale={LOGIT: "logit", LOG: "log"}.get(scale, "plain"),
        n_sites=len(used),
    )
    effects = map(Effect, values.tolist(), errors.tolist(), found.weights.tolist())
    return Pooling(mean, dict(zip(used.tolist(), effects, strict=True)))
