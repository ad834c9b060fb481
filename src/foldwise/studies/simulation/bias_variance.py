"""Expected test error as variance, squared bias and noise."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Unpack

import numpy as np
import pandas as pd

from foldwise.calls.manual import RUNNING, with_keywords
from foldwise.calls.plan import Plan
from foldwise.common import notes
from foldwise.common.display import Summary, TextTable, column, settings
from foldwise.common.errors import FoldwiseError, check_count
from foldwise.common.result import Result
from foldwise.engine.execution.running import Execution
from foldwise.engine.run import replicate
from foldwise.metrics.arithmetic import ratio
from foldwise.simulate import World
from foldwise.studies.simulation.draws import TEST_ROWS, Simulation, SimulationKeywords, Trouble
from foldwise.tuning.curve import MOST_PRINTED
from foldwise.tuning.grid import Flexibility, best_of

# Repeats are summed in batches, so that memory doesn't grow with them; a jackknife over the
# batches gives the Monte Carlo errors.
BATCHES = 25
SETS_AT_ONCE, ROWS_AT_ONCE = 8, 4_000  # small training sets share one run of the engine
PARTS = ("bias2", "variance", "noise", "error")


@dataclass(frozen=True, eq=False, repr=False)
class BiasVariance(Result):
    """For each candidate in `params`, `error` = `bias2` + `variance` + `noise`.

    `bias2` is estimated without bias, so it can fall a little below zero. `standard_errors` has
    the Monte Carlo errors of all four, by name.
    """

    metric: str
    n: int
    repeats: int
    over: str  # the test points, in words
    params: list[dict[str, Any]]
    bias2: np.ndarray
    variance: np.ndarray
    noise: np.ndarray
    error: np.ndarray
    standard_errors: dict[str, np.ndarray]
    best_index: int
    best: dict[str, Any]
    simpler: dict[str, str | None]
    plan: Plan
    notes: tuple[str, ...]

    view = "bias_variance"

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each candidate."""
        return pd.DataFrame(self.params).assign(
            **{name: getattr(self, name) for name in PARTS},
            **{f"{name}_se": values for name, values in self.standard_errors.items()},
        )

    def summary(self) -> Summary:
        figures = [*(getattr(self, name) for name in PARTS), self.standard_errors["error"]]
        cells = [_cells(values, self.error[self.best_index]) for values in figures]
        count, best = len(self.params), self.best_index
        spaced = np.linspace(0, count - 1, MOST_PRINTED).round().astype(int).tolist()
        marks = {best: "best"} if count > 1 else {}
        rows = [
            [settings(self.params[i]), *(values[i] for values in cells), marks.get(i, "")]
            for i in sorted({*spaced, best})
        ]
        header = ["candidate", "squared bias", "variance", "noise", self.metric, "std. error", ""]
        return [
            f"Expected test {self.metric} {self.over}, from {self.repeats:,} training sets of "
            f"{self.n:,} rows",
            TextTable(header, rows),
            *([f"{count - len(rows):,} more candidates are not shown."] * (count > len(rows))),
        ]


@with_keywords(RUNNING)
def bias_variance(
    estimator: Any,
    world: World,
    param_grid: Any = None,
    n: int = 100,
    repeats: int = 200,
    at: Any = None,
    *,
    test_rows: int = TEST_ROWS,
    simpler: Mapping[str, str] | None = None,
    **keywords: Unpack[SimulationKeywords],
) -> BiasVariance:
    """Fit each candidate to `repeats` training sets of `n` rows, and split its test error.

    The error is the mean squared error, or for classes the Brier score.

    Parameters
    ----------
    estimator : estimator
        Any scikit-learn compatible estimator or pipeline. It is never changed.
    world : World
        One of `fw.simulate`'s, whose truth is known.
    param_grid : dict or list of dicts
        What `GridSearchCV` takes.
    n, repeats : int, default=100, 200
        The rows in a data set, and the number of data sets.
    at : array, optional
        Points at which to take the error, in place of `test_rows` draws.
    test_rows : int, default=2000
        New draws of x, at which the true error is found.
    simpler : dict, optional
        `{"name": "low"}` or `"high"`: which end of an uncommon parameter is simpler.

    Returns
    -------
    BiasVariance
        The squared bias, the variance and the noise, by candidate.

    Examples
    --------
    >>> import foldwise as fw
    >>> bias_variance(fw.SmoothingSpline(), fw.simulate.smooth(), {"df": [2, 6, 30]}).best
    {'df': 6}
    """
    simulation = Simulation.of(estimator, world, param_grid, n, repeats, keywords)
    outcome = simulation.outcome
    if not any(outcome.may_give(model, outcome.expected) for model in simulation.models):
        raise FoldwiseError(
            "The Brier score needs probabilities, which this classifier doesn't give; "
            "wrap it in CalibratedClassifierCV."
        )
    check_count("test_rows", test_rows, 2)
    execution, grid = simulation.options.execution, simulation.grid
    flexibility = Flexibility.of(estimator, grid, simpler)
    X = world.points(test_rows, [execution.seed, 2])
    X = X if at is None else _points(at, X.shape[1])
    means, count = world.means(X), min(BATCHES, repeats)
    sizes = np.diff(np.arange(count + 1) * repeats // count)
    with notes.collecting() as log:
        simulation = simulation.planned()
        batches = replicate(_Batch(simulation, X, means, sizes), count, execution, "Simulating")
    trouble = Trouble.total([batch.trouble for batch in batches])
    simulation.check_survivors(trouble.errors)
    parts, errors = _estimates(batches, sizes, world.variances(means), are_drawn=at is None)
    for values in (parts, errors):
        values[:, list(trouble.errors)] = np.nan
    best = best_of(parts[-1])
    return BiasVariance(
        metric="brier" if world.noise is None else "mse",
        n=n,
        repeats=repeats,
        over=_in_words(X, are_drawn=at is None),
        params=grid,
        **dict(zip(PARTS, parts, strict=True)),
        standard_errors=dict(zip(PARTS, errors, strict=True)),
        best_index=best,
        best=grid[best],
        simpler=flexibility.simpler,
        plan=simulation.plan_of(repeats, [], trouble.fits),
        notes=notes.distinct([*simulation.failures(trouble), *log.notes]),
    )


def _cells(values: np.ndarray, error: float) -> list[str]:
    """Format parts of `error` to its own fifth digit, beyond which they are only chance."""
    if not 1e-4 <= error < 1e9 or np.nanmax(values, initial=0) >= 1e9:
        return column(values)
    decimals = max(0, 4 - int(np.floor(np.log10(error))))
    return ["n/a" if np.isnan(value) else f"{value:z.{decimals}f}" for value in values]


def _points(at: Any, columns: int) -> np.ndarray:
    try:
        X = np.array(at, dtype=np.float64)
    except (TypeError, ValueError):
        X = np.array(np.nan)
    X = X.reshape((-1, 1) if columns == 1 else (1, -1)) if X.ndim < 2 else X
    if X.shape[1:] != (columns,) or not X.size or not np.isfinite(X).all():
        raise FoldwiseError(
            f"at is not a point of this world; give {columns} finite number{'s' * (columns > 1)}, "
            "or rows of as many."
        )
    return X


def _in_words(X: np.ndarray, are_drawn: bool) -> str:
    if are_drawn:
        return f"over {len(X):,} draws of x"
    if len(X) > 1:
        return f"over {len(X):,} given points"
    return f"at x = {', '.join(f'{x:g}' for x in X[0])}" if X.size <= 3 else "at the given point"


class _Sums(NamedTuple):
    sums: np.ndarray  # (2, c, points): of the misses of the true mean, and of their squares
    trouble: Trouble


@dataclass(frozen=True, eq=False)
class _Batch:
    simulation: Simulation
    X: np.ndarray
    means: np.ndarray
    sizes: np.ndarray

    def __call__(self, number: int, execution: Execution) -> _Sums:
        simulation, troubles = self.simulation, []
        response = simulation.outcome.expected
        sums = np.zeros((2, len(simulation.grid), len(self.X)))
        rng, every = simulation.generator(execution), np.arange(len(simulation.grid))
        size, step = self.sizes[number], min(SETS_AT_ONCE, max(1, ROWS_AT_ONCE // simulation.n))
        for first in range(0, size, step):
            drawn = simulation.draw(rng, min(step, size - first))
            fits, trouble = simulation.predict(
                drawn, self.X, response, Execution(execution.seed_for(first))
            )
            for candidates, predicted in fits:
                values = np.atleast_3d(predicted[response])[..., -1]  # of two classes, the second
                misses = values - self.means
                # A slice adds in place, where an index would copy.
                where = slice(None) if np.array_equal(candidates, every) else candidates
                sums[0, where] += misses
                sums[1, where] += np.square(misses, out=misses)
            troubles.append(trouble)
        return _Sums(sums, Trouble.total(troubles))


def _estimates(
    batches: list[_Sums], sizes: np.ndarray, noise: np.ndarray, are_drawn: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Return the `PARTS` and their Monte Carlo errors, each (4, c)."""
    total, repeats = sum(batch.sums for batch in batches), sizes.sum()
    by_point = _decompose(total, repeats, noise)
    without = [
        _decompose(total - batch.sums, repeats - size, noise).mean(axis=2)
        for batch, size in zip(batches, sizes, strict=True)
    ]
    variances = np.var(without, axis=0) * (len(batches) - 1)
    variances[0] = np.maximum(variances[0], _variance_without_bias(batches, sizes))
    if are_drawn:
        variances += by_point.var(axis=2, ddof=1) / len(noise)
    return by_point.mean(axis=2), np.sqrt(variances)


def _variance_without_bias(batches: list[_Sums], sizes: np.ndarray) -> list[float]:
    """Return the variance that a squared bias has even at zero, which a jackknife can miss."""
    pairs, variances = np.triu_indices(len(sizes), 1), []
    for sums in map(np.array, zip(*(batch.sums[0] for batch in batches), strict=True)):
        deviations = (sums - np.outer(sizes / sizes.sum(), sums.sum(axis=0))) / sizes[
            :, None
        ] ** 0.5
        products = (deviations @ deviations.T)[pairs] / sums.shape[1]
        variances.append(2 * np.mean(products**2) / sizes.sum() ** 2)
    return variances


def _decompose(sums: Any, repeats: int, noise: np.ndarray) -> np.ndarray:
    """Return the `PARTS` at each point: (4, c, points)."""
    mean, square = sums / repeats
    variance = np.maximum(square - mean**2, 0) * ratio(repeats, repeats - 1)
    # The squared mean miss would overstate the squared bias by variance / repeats.
    return np.stack(np.broadcast_arrays(square - variance, variance, noise, square + noise))
