"""How close each design's estimate comes to the true error, and how well it chooses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Unpack

import numpy as np
import pandas as pd

from foldwise.calls.manual import RUNNING, with_keywords
from foldwise.calls.plan import Plan
from foldwise.calls.study import Study
from foldwise.common import notes
from foldwise.common.display import Summary, TextTable, column, number, settings
from foldwise.common.errors import FoldwiseError, check_count
from foldwise.common.result import Result
from foldwise.data import Data, Predictions
from foldwise.designs import Design, Folds, Holdout, LeaveOneOut, resolve_design
from foldwise.engine.execution.running import Execution
from foldwise.engine.run import replicate, run
from foldwise.engine.scores import Scores
from foldwise.metrics import Metric, Truth
from foldwise.simulate import World
from foldwise.studies.simulation.draws import TEST_ROWS, Simulation, SimulationKeywords, Trouble
from foldwise.tuning.grid import Flexibility, best_of


@dataclass(frozen=True, eq=False)
class DesignRecord:
    """How one design did over the repeats. Arrays have a value for each candidate."""

    mean: np.ndarray  # of the estimate
    bias: np.ndarray  # the mean of the estimate minus the true error
    variance: np.ndarray  # of the estimate
    rmse: np.ndarray  # the root mean square of the estimate minus the true error
    picked: np.ndarray  # the share of repeats in which the estimate was the best
    best_index: int  # where `mean` is best
    regret: float  # how much worse the picked candidate truly is than that repeat's best
    standard_errors: dict[str, Any]  # Monte Carlo errors of `mean`, `bias`, `variance`, `regret`


@dataclass(frozen=True, eq=False, repr=False)
class DesignComparison(Result):
    """The `designs`' estimates, set against the `true_error` of each candidate in `params`.

    The true error is that of the fit to all `n` rows on new ones, averaged over the repeats.
    """

    metric: str
    n: int
    repeats: int
    params: list[dict[str, Any]]
    true_error: np.ndarray
    standard_errors: np.ndarray  # the Monte Carlo errors of `true_error`
    designs: dict[Any, DesignRecord]
    best_index: int
    best: dict[str, Any]
    simpler: dict[str, str | None]
    plan: Plan
    notes: tuple[str, ...]

    view = "compare_designs"

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each design and candidate."""
        names = ("mean", "bias", "variance", "rmse", "picked", "regret")
        frames = [
            pd.DataFrame([{"design": design, **each} for each in self.params]).assign(
                true_error=self.true_error, **{name: getattr(record, name) for name in names}
            )
            for design, record in self.designs.items()
        ]
        return pd.concat(frames, ignore_index=True)

    def summary(self) -> Summary:
        best, records = self.best_index, list(self.designs.values())
        figures = {
            "estimate": [each.mean[best] for each in records],
            "bias": [each.bias[best] for each in records],
            "its std. error": [each.standard_errors["bias"][best] for each in records],
            "variance": [each.variance[best] for each in records],
            "typical miss": [each.rmse[best] for each in records],
        }
        truth = number(self.true_error[best], 4)
        words = f"The true {self.metric} is {truth}."
        if len(self.params) > 1:
            figures["regret"] = [each.regret for each in records]
            words = (
                f"The figures are for the best candidate, {settings(self.best)}, whose true "
                f"{self.metric} is {truth}. Regret is what a design's choice loses against the "
                "best choice for the same rows."
            )
        rows = zip(map(str, self.designs), *map(column, figures.values()), strict=True)
        return [
            f"Estimates of {self.metric}, over {self.repeats:,} data sets of {self.n:,} rows",
            TextTable(["design", *figures], list(rows)),
            words,
        ]


@with_keywords(f"metric {RUNNING}")
def compare_designs(
    estimator: Any,
    world: World,
    param_grid: Any = None,
    designs: Mapping[Any, Any] | None = None,
    n: int = 100,
    repeats: int = 200,
    *,
    metric: Any = None,
    test_rows: int = TEST_ROWS,
    simpler: Mapping[str, str] | None = None,
    **keywords: Unpack[SimulationKeywords],
) -> DesignComparison:
    """Cross-validate on `repeats` data sets of `n` rows by each design, and compare with the truth.

    Parameters
    ----------
    estimator : estimator
        Any scikit-learn compatible estimator or pipeline. It is never changed.
    world : World
        One of `fw.simulate`'s, whose truth is known.
    param_grid : dict or list of dicts
        What `GridSearchCV` takes.
    designs : dict, optional
        Values of `cv` by name. By default a validation set, 5 and 10 folds, and leave-one-out.
    n, repeats : int, default=100, 200
        The rows in a data set, and the number of data sets.
    test_rows : int, default=2000
        New draws of x, at which the true error is found.
    simpler : dict, optional
        `{"name": "low"}` or `"high"`: which end of an uncommon parameter is simpler.

    Returns
    -------
    DesignComparison
        Each design's error as an estimate, and how well it chooses.

    Examples
    --------
    >>> import foldwise as fw
    >>> found = compare_designs(fw.SmoothingSpline(12), fw.simulate.wiggly(), repeats=50)
    >>> bool(found.designs["validation set"].bias > found.designs["10-fold"].bias)
    True
    """
    simulation = Simulation.of(estimator, world, param_grid, n, repeats, keywords)
    check_count("test_rows", test_rows, 2)
    execution, grid = simulation.options.execution, simulation.grid
    flexibility = Flexibility.of(estimator, grid, simpler)
    with notes.collecting() as log:
        simulation = simulation.planned(metric, scored=True)
        decides, pilot = simulation.metric, simulation.draw(simulation.generator(execution))
        assert decides is not None
        named = _resolved(designs, pilot, decides)
        repeat = _Repeat(simulation, decides, list(named.values()), test_rows)
        rounds = [each for study in repeat.studies(pilot, 0) for each in study.scheme.rounds]
        draws = replicate(repeat, repeats, execution, "Simulating")
    truths, luck = (np.array([getattr(d, name) for d in draws]) for name in ("truth", "luck"))
    estimates = np.stack([draw.estimates for draw in draws], axis=1)
    trouble = Trouble.total([draw.trouble for draw in draws])
    for scores in (truths, *estimates):
        if np.isnan(scores).any(axis=0).all():
            simulation.check_survivors(trouble.errors)
    best = best_of(decides.badness(truths.mean(axis=0)))
    return DesignComparison(
        metric=decides.name,
        n=n,
        repeats=repeats,
        params=grid,
        true_error=truths.mean(axis=0),
        standard_errors=_standard_error(truths),
        designs={
            name: _record(each, truths, luck, decides)
            for name, each in zip(named, estimates, strict=True)
        },
        best_index=best,
        best=grid[best],
        simpler=flexibility.simpler,
        plan=simulation.plan_of(repeats, rounds, trouble.fits),
        notes=notes.distinct([*simulation.failures(trouble), *log.notes]),
    )


def _resolved(designs: Any, data: Data, metric: Metric) -> dict[Any, Design]:
    if designs is None:
        folds = {f"{k}-fold": Folds(k) for k in (5, 10) if k < data.n}
        one_out = {} if metric.compares_rows else {"leave-one-out": LeaveOneOut()}
        return {"validation set": Holdout(), **folds, **one_out}
    if not (isinstance(designs, Mapping) and designs):
        raise FoldwiseError(
            "designs must map names to values of cv, as in {'5-fold': 5, 'leave-one-out': 'loo'}."
        )
    # A generator of splits would be used up by the first data set.
    listed = {k: list(cv) if hasattr(cv, "__next__") else cv for k, cv in designs.items()}
    return {name: resolve_design(cv, data) for name, cv in listed.items()}


class _Draw(NamedTuple):
    truth: np.ndarray  # (c,)
    estimates: np.ndarray  # (designs, c)
    luck: float
    trouble: Trouble


@dataclass(frozen=True, eq=False)
class _Repeat:
    simulation: Simulation
    metric: Metric
    designs: Sequence[Design]
    test_rows: int

    def __call__(self, number: int, execution: Execution) -> _Draw:
        simulation = self.simulation
        rng = simulation.generator(execution)
        data = simulation.draw(rng)
        X = simulation.world.points(self.test_rows, rng)
        fresh = self._two_outcomes(X, rng)
        truth, trouble = self._true_error(data, X, fresh, execution)
        estimates, troubles = [], [trouble]
        for study in self.studies(data, execution.seed):
            scoring, scheme = study.scoring(), study.scheme
            observed = run(simulation.paths, data, scheme.rounds, scoring, execution)
            scores = Scores(observed, scoring, data, scheme, len(truth))
            observed.notes += study.notes
            troubles.append(simulation.trouble(observed, scores.errors))
            estimates.append(scores.pooled(self.metric))
        return _Draw(
            truth, np.array(estimates), self._luck(data, X, fresh), Trouble.total(troubles)
        )

    def studies(self, data: Data, seed: int) -> list[Study]:
        """Split one data set by each design."""
        options = replace(self.simulation.options, metric=self.metric, random_state=seed)
        return [
            Study.on(self.simulation.estimator, data, replace(options, cv=design), [self.metric])
            for design in self.designs
        ]

    def _true_error(
        self, train: Data, X: np.ndarray, fresh: Truth, execution: Execution
    ) -> tuple[np.ndarray, Trouble]:
        fits, trouble = self.simulation.predict(train, X, self.metric.needs, execution)
        scores = np.full(len(self.simulation.grid), np.nan)
        for candidates, predicted in fits:
            scores[candidates] = self._score(fresh, predicted)
        return scores, trouble

    def _luck(self, drawn: Data, X: np.ndarray, fresh: Truth) -> float:
        """Return how much higher the truth itself scores on the drawn rows than on fresh ones.

        For a mean of losses this averages zero, and it is most of an estimate's chance error. So
        taking it off leaves the estimate's mean as it is, and much better known.
        """
        if not self.metric.is_linear:
            return 0.0
        scores = []
        for truth, rows in ((Truth.of(drawn, slice(None)), drawn.X), (fresh, X)):
            means = self.simulation.world.means(rows)[None]
            # For classes, the world gives the mean of the last of the two statistics.
            ideal = drawn.outcome.from_means(
                np.stack([1 - means, means], 2)[..., -drawn.outcome.width :]
            )
            scores.append(self._score(truth, ideal)[0])
        return scores[0] - scores[1]

    def _score(self, truth: Truth, predicted: Predictions) -> np.ndarray:
        """Score predictions at points that each have the same number of outcomes."""
        points = np.arange(len(truth.y)) * predicted.shape[1] // len(truth.y)
        return self.metric.pooled(truth, predicted.take(points), np.zeros_like(points))

    def _two_outcomes(self, X: np.ndarray, rng: np.random.Generator) -> Truth:
        """Give each point two values of y, chosen so that the test rows' own noise averages out.

        Classes are weighted by their probabilities. Numbers lie either side of the mean, with
        exactly the world's variance, which makes the mean squared error exact at these points.
        """
        simulation, world, m = self.simulation, self.simulation.world, len(X)
        means = world.means(X)[:, None]
        if world.noise is not None:
            errors = rng.standard_normal((m, 1))
            errors *= world.noise / np.sqrt(np.mean(errors**2))
            return Truth.of(simulation.data(None, (means + errors * [-1, 1]).ravel()), slice(None))
        data = simulation.data(None, np.tile([0, 1], m))
        data = replace(data, weights=np.hstack([1 - means, means]).ravel())
        try:
            self.metric.on(data)
        except FoldwiseError:  # the user's metric takes no weights
            data = simulation.data(None, (rng.random((m, 2)) < means).ravel())
        return Truth.of(data, slice(None))


def _record(
    estimates: np.ndarray, truths: np.ndarray, luck: np.ndarray, metric: Metric
) -> DesignRecord:
    """Sum up one design's estimates (repeats, c). It can't pick what can't be fitted."""
    repeats, misses, badness = len(truths), estimates - truths, metric.badness(truths)
    picks = [best_of(row) for row in np.where(np.isnan(truths), np.nan, metric.badness(estimates))]
    regrets = badness[np.arange(repeats), picks] - np.nanmin(badness, axis=1)
    steady = estimates - luck[:, None]
    mean = steady.mean(axis=0)
    squares = (estimates - estimates.mean(axis=0)) ** 2 * repeats / (repeats - 1)
    terms = {"mean": steady, "bias": steady - truths, "variance": squares, "regret": regrets}
    return DesignRecord(
        mean=mean,
        bias=mean - truths.mean(axis=0),
        variance=squares.mean(axis=0),
        rmse=np.sqrt(np.mean(misses**2, axis=0)),
        picked=np.bincount(picks, minlength=truths.shape[1]) / repeats,
        best_index=best_of(metric.badness(mean)),
        regret=float(regrets.mean()),
        standard_errors={name: _standard_error(values) for name, values in terms.items()},
    )


def _standard_error(values: np.ndarray) -> Any:
    return values.std(axis=0, ddof=1) / np.sqrt(len(values))
