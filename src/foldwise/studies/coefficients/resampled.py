"""Bootstrap intervals (BCa), from refitting to resampled rows or groups."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtri, stdtrit

from foldwise.calls.failures import explained
from foldwise.calls.options import Options
from foldwise.common.errors import FoldwiseError
from foldwise.common.limits import MOST_REPEATS, check_limit
from foldwise.common.notes import note
from foldwise.data import Data
from foldwise.designs import Round
from foldwise.designs.bootstrap import Bootstrap
from foldwise.designs.design import units_of
from foldwise.engine.execution.running import Execution
from foldwise.engine.path import Path
from foldwise.engine.planner import Outer, plan
from foldwise.engine.run import replicate, run
from foldwise.inference.coefficients.bca import bca_bounds
from foldwise.studies.coefficients.log_linear import log_linear_fit
from foldwise.studies.coefficients.probing import Probe
from foldwise.studies.coefficients.result import Bounded
from foldwise.studies.coefficients.terms import Terms

DRAWS_AT_ONCE = 32
JACKKNIFE_PARTS = 200  # the acceleration is a skewness over √n, which this many parts pin down
FEW = {"rows": 30, "groups": 10}


def resampled(terms: Terms, draws: int, options: Options) -> Bounded:
    """Bound the coefficients of any linear fit. Selection and tuning are redone in each draw."""
    check_limit(draws, MOST_REPEATS, "draws", "use fewer")
    data, level, units = terms.data, options.level, units_of(terms.data)
    kind, count = "rows" if data.groups is None else "groups", int(units.max()) + 1
    if not data.outcome.may_give(terms.model, terms.link.response):
        raise FoldwiseError("This classifier gives no log odds; use LogisticRegression.")
    if terms.link.event is not None and terms.departure() is None:
        terms.likelihood()  # refuses separated classes
    if terms.link.power is not None and terms.departure() is None:
        log_linear_fit(terms)  # refuses terms that set zeros apart
    paths = plan(terms.rest, [{}], data, Outer(None, None, options.shortcuts))
    fitter = _Fitter(paths, data, Probe.of(terms), draws)
    estimates = fitter.on_all_rows(replace(options.execution, progress=False))
    batches = replicate(fitter.on_draws, -(-draws // DRAWS_AT_ONCE), options.execution, "batches")
    drawn, without_each = np.vstack(batches), fitter.without_each(options.execution)
    quantile = ndtri((1 + level) / 2)
    if data.groups is not None:  # they are often few, and the bootstrap takes its spread as known
        quantile = stdtrit(count - 1, (1 + level) / 2) * np.sqrt(count / (count - 1))
    by_term = zip(estimates, drawn.T, without_each.T, strict=True)
    low, high = np.transpose([bca_bounds(*each, quantile) for each in by_term])
    _note_doubts(terms, drawn, f"{count} {kind}" if count < FEW[kind] else None)
    target = "true coefficient"
    if terms.departure():
        target = "value that this way of fitting aims at, which need not be the true coefficient"
    return Bounded(
        estimates,
        low,
        high,
        f"Over repeated samples, about {level * 100:g}% of such bootstrap intervals (BCa, "
        f"{draws:,} resamples of the {kind}) hold the {target}, if the {kind} are independent.",
    )


@dataclass(frozen=True, eq=False)
class _Fitter:
    paths: Sequence[Path]
    data: Data
    probe: Probe
    draws: int

    def on_all_rows(self, execution: Execution) -> np.ndarray:
        nothing = Round(np.zeros(self.data.n, np.uint8), 1, [])
        observed = run(self.paths, self.data, [nothing], self.probe, execution, all_rows=True)
        if observed.errors:
            raise explained(observed.errors[0], self.data)
        for sentence in observed.notes:
            note(sentence)
        return observed.entries[0].value

    def on_draws(self, batch: int, execution: Execution) -> np.ndarray:
        design = Bootstrap(min(DRAWS_AT_ONCE, self.draws - batch * DRAWS_AT_ONCE))
        return self._on(design.apply(self.data, execution.seed).rounds[0], execution)

    def without_each(self, execution: Execution) -> np.ndarray:
        units = units_of(self.data)
        order = np.random.default_rng(execution.seed).permutation(int(units.max()) + 1)
        parts = Round.partition((order % JACKKNIFE_PARTS)[units])
        # Listed, since a closed form for leave-one-out would give predictions, not fits.
        return self._on(replace(parts, splits=list(parts.splits)), execution)

    def _on(self, splits: Round, execution: Execution) -> np.ndarray:
        found = np.full((len(splits.splits), 1 + len(self.probe.origin)), np.nan)
        observed = run(self.paths, self.data, [splits], self.probe, execution)
        for split, _, value in observed.entries:
            found[split] = value
        for sentence in observed.notes:
            note(sentence)
        return found


def _note_doubts(terms: Terms, drawn: np.ndarray, few: str | None) -> None:
    if few:
        note(f"With only {few}, bootstrap intervals tend to be too narrow.")
    if (missing := np.isnan(drawn).mean(axis=0).max()) > 0.001:
        note(
            f"Up to {missing:.1%} of the resamples gave no value for a coefficient, because the "
            "fit failed or the term didn't vary; its interval rests on the rest."
        )
    if terms.departure() and (drawn[:, 1:] == 0).any():
        note(
            "A term that a resample drops counts as zero there. Near zero, such intervals show how "
            "stable the fit is, but are not tests of the term."
        )
