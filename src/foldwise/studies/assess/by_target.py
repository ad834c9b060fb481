"""Each target's own score and interval, where there are several."""

from dataclasses import replace

import numpy as np
import pandas as pd

from foldwise.calls.options import Options
from foldwise.designs import Design, Scheme
from foldwise.engine.scores import Scores
from foldwise.inference.intervals.bootstrap_estimates import point_632
from foldwise.inference.intervals.choose import interval_of
from foldwise.inference.intervals.evidence import Evidence
from foldwise.inference.intervals.inflation import inflation_of
from foldwise.inference.tested import Tested
from foldwise.metrics import Metric
from foldwise.outcomes.several.metric import OverTargets, target_of


def by_target(
    metric: Metric, scores: Scores, baseline: Scores, tested: Tested | None, options: Options
) -> pd.DataFrame | None:
    """Return a row for each target. `tested` is what the mean's interval came from, if any."""
    if not isinstance(metric, OverTargets):
        return None
    apart = replace(metric, is_averaged=False)
    score, plain = (each.pooled(apart)[0] for each in (scores, baseline))
    ends = np.full((metric.count, 2), np.nan)
    trained = scores.train_value(apart) if isinstance(tested, Evidence) else np.array(np.nan)
    trained = np.broadcast_to(trained, metric.count)
    for target in np.flatnonzero(np.isfinite(score)).tolist() if tested else ():
        assert tested is not None and options.interval is not None
        alone = _alone(tested, metric, target, trained)
        if isinstance(alone, Evidence) and alone.moved_to is not None:
            apparent = scores.training(apart)
            assert apparent is not None
            alone = replace(alone, moved_to=point_632(apparent[0, target], score[target]))
        if interval := interval_of(alone, options.level, options.interval):
            ends[target] = interval.low, interval.high
    columns = {"score": score, "low": ends[:, 0], "high": ends[:, 1], "baseline": plain}
    return pd.DataFrame(columns, pd.Index(scores.data.outcome.target_names, name="target"))


def _alone(tested: Tested, metric: OverTargets, target: int, trained: np.ndarray) -> Tested:
    """Return what a study of that one target would have found."""
    alone = replace(tested, metric=metric.inner, held_out=target_of(tested.held_out, target))
    if not isinstance(alone, Evidence):
        return alone
    whole = alone.under

    def under(design: Design) -> tuple[Scheme, Tested]:
        scheme, further = whole(design)
        return scheme, _alone(further, metric, target, trained)

    sums = metric.by_target(alone.sums)[:, target]
    alone = replace(alone, sums=sums, train_value=float(trained[target]), under=under)
    return replace(alone, inflation=inflation_of(alone))
