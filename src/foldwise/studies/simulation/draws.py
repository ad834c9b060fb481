"""What studies of a known world share: one plan, many draws, and predictions for fresh rows."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, TypedDict

import numpy as np

from foldwise.calls.failures import failure_notes
from foldwise.calls.options import Options
from foldwise.calls.plan import Plan
from foldwise.calls.study import checked_models, data_for
from foldwise.common.errors import FoldwiseError, check_count, unknown
from foldwise.common.limits import MOST_REPEATS, check_limit
from foldwise.common.notes import first_sentence, note
from foldwise.data import Data, Outcome, Predictions
from foldwise.designs import Design, Round, Scheme, Split
from foldwise.engine.execution.running import Execution
from foldwise.engine.path import Fit, Path
from foldwise.engine.planner import Outer, plan
from foldwise.engine.predicting import not_a_number, predict
from foldwise.engine.run import run
from foldwise.engine.sample import Blocks, Sample
from foldwise.engine.tally import Observations
from foldwise.metrics import Metric, resolve_metrics
from foldwise.metrics.scorers import require_predictions
from foldwise.simulate import World
from foldwise.tuning.grid import expand

TEST_ROWS = 2_000


class SimulationKeywords(TypedDict, total=False):
    """The studies' shared keywords that apply where the rows are drawn."""

    random_state: Any
    n_jobs: int | None
    shortcuts: bool
    progress: bool | str
    checkpoint: Any


class Trouble(NamedTuple):
    """What went wrong in some draws."""

    errors: dict[int, BaseException]  # the first, by candidate
    fits: Counter[str]

    @classmethod
    def total(cls, parts: Sequence["Trouble"]) -> "Trouble":
        """Add up, keeping each candidate's first error."""
        errors = {k: error for part in reversed(parts) for k, error in part.errors.items()}
        return cls(errors, sum((part.fits for part in parts), Counter()))


@dataclass(frozen=True, eq=False)
class Simulation:
    """Candidates, planned once, and the world that gives them training sets of `n` rows."""

    estimator: Any
    grid: list[dict[str, Any]]
    world: World
    n: int
    models: Sequence[Any]
    outcome: Outcome
    options: Options
    metric: Metric | None = None
    paths: Sequence[Path] = ()

    @classmethod
    def of(
        cls,
        estimator: Any,
        world: World,
        param_grid: Any,
        n: int,
        repeats: int,
        keywords: Mapping[str, Any],
    ) -> "Simulation":
        """Check a user's call. A classifier or a regressor may estimate a class's probability."""
        if not isinstance(world, World):
            raise FoldwiseError(
                f"The world is a {type(world).__name__}; give a fw.simulate.World, "
                "such as fw.simulate.smooth()."
            )
        for name in keywords.keys() - SimulationKeywords.__annotations__.keys():
            raise unknown("keyword", name, SimulationKeywords.__annotations__)
        check_count("n", n, 2)
        check_count("repeats", repeats, 2)
        check_limit(repeats, MOST_REPEATS, "repeats", "use fewer")
        grid = [{}] if param_grid is None else expand(param_grid)
        models = checked_models(estimator, grid)
        outcome = data_for(models, [[0], [1]], [0, 1], {}).outcome
        if world.noise is not None:
            remedy = "use a regressor, or a world with noise=None such as fw.simulate.two_classes()"
            outcome.require("This world, whose y is a number,", "numbers", remedy=remedy)
        return cls(estimator, grid, world, n, models, outcome, Options.of(keywords))

    def planned(self, metric: Any = None, scored: bool = False) -> "Simulation":
        """Plan the fitting. If it is `scored` by `metric`, tuning inside it inherits that."""
        data = self.draw(self.generator(self.options.execution))
        decides = None
        if scored:
            decides, *others = resolve_metrics(metric, data, self.models)
            if others:
                raise FoldwiseError("metric is a list; a simulation takes one metric at a time.")
            decides.require_direction()
            require_predictions([decides], "a simulation scores predictions")
        outer = Outer(None, decides, self.options.shortcuts)
        return replace(self, metric=decides, paths=plan(self.estimator, self.grid, data, outer))

    @staticmethod
    def generator(execution: Execution) -> np.random.Generator:
        """Return a source of rows that is independent of the splits made from the same seed."""
        return np.random.default_rng([execution.seed, 1])

    def draw(self, rng: np.random.Generator, sets: int = 1) -> Data:
        """Draw training sets, one below the other."""
        X, y = zip(*(self.world.draw(self.n, rng) for _ in range(sets)), strict=True)
        return self.data(np.concatenate(X), np.concatenate(y))

    def data(self, X: Any, y: np.ndarray) -> Data:
        """Hold rows of the world. Unlike a user's, they may happen to lack a class."""
        return Data(
            X, y.astype(self.outcome.pick("A simulation", numbers=float, classes=int)), self.outcome
        )

    def predict(
        self, drawn: Data, X: np.ndarray, response: str, execution: Execution
    ) -> tuple[list[tuple[np.ndarray, Predictions]], Trouble]:
        """Fit to each training set, and return each fit's sound candidates and predictions at X.

        The sets are the blocks of one round, so that they share what the splits of a round can.
        """
        sets, fresh = drawn.n // self.n, Blocks(self.data(X, np.zeros(len(X)))).everything()
        observed = run(
            self.paths, drawn, [self._each_of(sets)], _Predicting(fresh, response), execution
        )
        found = []
        for _, candidates, predicted in observed.entries:
            if (broken := predicted.undefined).any():
                for position in candidates[broken].tolist():
                    observed.errors.setdefault(position, not_a_number())
                candidates, predicted = candidates[~broken], predicted.of(~broken)
            if len(candidates):
                found.append((candidates, predicted))
        return found, self.trouble(observed, observed.errors)

    def trouble(self, observed: Observations[Any], errors: dict[int, BaseException]) -> Trouble:
        """Pass on a run's notes, and stop if it left no candidate."""
        for sentence in observed.notes:
            note(sentence)
        self.check_survivors(errors)
        return Trouble(errors, observed.fits)

    def check_survivors(self, errors: Mapping[int, BaseException]) -> None:
        """Raise the first error if every candidate has one."""
        if len(errors) < len(self.grid):
            return
        if isinstance(errors[0], FoldwiseError) or not isinstance(errors[0], ValueError):
            raise errors[0]
        raise FoldwiseError(
            f"The model can't be fitted to a draw of {self.n:,} rows "
            f"({first_sentence(errors[0])}); raise n, or change the model."
        ) from errors[0]

    def failures(self, trouble: Trouble) -> list[str]:
        """Word the candidates' failures."""
        return failure_notes(trouble.errors, self.grid)

    def plan_of(self, repeats: int, rounds: Sequence[Round], fits: Counter[str]) -> Plan:
        """Describe the work of `repeats` draws, each fitted whole and on the splits of `rounds`."""
        return Plan.of(
            self.paths, Scheme(Design(), [self._each_of(1), *rounds] * repeats), False, fits
        )

    def _each_of(self, sets: int) -> Round:
        blocks = np.eye(sets, dtype=np.int8)
        labels = np.arange(sets, dtype=np.uint8).repeat(self.n)
        return Round(labels, sets, [Split(block, block) for block in blocks])


class _Predicting(NamedTuple):
    """The tally that predicts for other rows than the study's own."""

    fresh: Sample
    response: str

    def observe(self, fit: Fit, split: int, train: Sample, test: Sample) -> Predictions:
        return predict(fit, self.fresh, [self.response])
