"""The interval rules by name, and where each applies."""

from collections.abc import Callable
from typing import Any, NamedTuple

from foldwise.common.errors import unknown
from foldwise.data import Data
from foldwise.designs import Scheme
from foldwise.inference.intervals import (
    bates,
    delong,
    delta,
    fold_t,
    group_jackknife,
    jackknife,
    leave_one_out,
    log_t,
    nadeau_bengio,
    time_blocks,
    wilson,
)
from foldwise.inference.intervals.evidence import Evidence
from foldwise.inference.tested import Bounds, Tested
from foldwise.metrics import Metric


class Setting(NamedTuple):
    """What is known before any fitting, and decides whether a rule applies."""

    metric: Metric
    data: Data
    is_timed: bool
    scheme: Scheme | None  # None for a test set

    @classmethod
    def of(cls, tested: Tested) -> "Setting":
        """Describe predictions that are already made."""
        scheme = tested.scheme if isinstance(tested, Evidence) else None
        return cls(tested.metric, tested.data, tested.times is not None, scheme)


class Need(NamedTuple):
    """A condition for a rule, with the words that follow "needs"."""

    words: str
    is_met: Callable[[Setting], bool]


class Rule(NamedTuple):
    """`bounds(tested, level)` gives the ends as values; `caution` becomes a note."""

    bounds: Callable[[Any, float], Bounds]
    needs: tuple[Need, ...]
    caution: str | None = None
    allows_for_tails: bool = True  # the textbook's rules are left as they are published


def _has_fold_scores(setting: Setting) -> bool:
    metric, scheme = setting.metric, setting.scheme
    if scheme is None or scheme.n_splits < 2:
        return False
    return metric.is_linear or not scheme.leaves_one_out


BUILT_IN = Need("a built-in metric", lambda s: s.metric.rule is not None)
LOSS = Need("a mean of losses other than 0 and 1", lambda s: s.metric.rule == "log-t")
SHARE = Need("a metric of labels", lambda s: s.metric.rule == "wilson")
AUC = Need("the metric auc", lambda s: s.metric.rule == "delong")
GROUPS = Need("groups", lambda s: s.data.groups is not None)
TIME = Need("time, or a rolling design", lambda s: s.is_timed)
NO_TIME = Need("rows that are not ordered in time", lambda s: not s.is_timed)
NO_GROUPS = Need("rows that are not in groups", lambda s: s.data.groups is None)
K_FOLD = Need("k-fold or leave-one-out", lambda s: s.scheme is not None and s.scheme.is_partition)
REGRESSION = Need("a regression", lambda s: s.metric.power is not None)
MEAN_LOSS = Need("a mean of losses", lambda s: s.metric.averages_losses)
FOLD_SCORES = Need("a score on each of several splits", _has_fold_scores)

# The automatic choice is the first that applies, apart from the rules for many columns.
RULES = {
    "time-blocks": Rule(time_blocks.bounds, (TIME, BUILT_IN)),
    "group-jackknife": Rule(group_jackknife.bounds, (GROUPS, NO_TIME, BUILT_IN)),
    "log-t": Rule(log_t.bounds, (LOSS, NO_TIME, NO_GROUPS)),
    "wilson": Rule(wilson.bounds, (SHARE, NO_TIME, NO_GROUPS)),
    "delong": Rule(delong.bounds, (AUC, NO_TIME, NO_GROUPS)),
    "delta": Rule(delta.bounds, (BUILT_IN, NO_TIME, NO_GROUPS)),
    "leave-one-out": Rule(leave_one_out.bounds, (LOSS, REGRESSION, K_FOLD, NO_GROUPS)),
    "bates": Rule(bates.bounds, (MEAN_LOSS, K_FOLD, NO_GROUPS), allows_for_tails=False),
    "jackknife": Rule(jackknife.bounds, (), allows_for_tails=False),
    "nadeau-bengio": Rule(nadeau_bengio.bounds, (FOLD_SCORES,), allows_for_tails=False),
    "fold-t": Rule(
        fold_t.bounds,
        (FOLD_SCORES,),
        "The fold-t interval treats the splits as independent, so it is often too narrow.",
        allows_for_tails=False,
    ),
}
_OTHER_NAMES = {"bates-hastie-tibshirani": "bates", "nested": "bates", "loo": "leave-one-out"}


def named(name: Any) -> str:
    """Return a rule's own spelling of its name."""
    spelling = str(name).casefold().replace("_", "-").replace(" ", "-")
    spelling = _OTHER_NAMES.get(spelling, spelling)
    if spelling not in RULES:
        raise unknown("interval rule", name, ["auto", *RULES])
    return spelling


def objection(name: Any, setting: Setting) -> str | None:
    """Say why a rule doesn't apply, in words that follow "because"."""
    name = named(name)
    unmet = (need.words for need in RULES[name].needs if not need.is_met(setting))
    return next((f"the {name} rule needs {words}" for words in unmet), None)
