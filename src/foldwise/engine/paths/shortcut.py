"""The base of every model family's path: equal to refitting, or it refits."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import ClassVar

import numpy as np
from scipy import sparse

from foldwise.common.notes import count_fits
from foldwise.common.threads import spread
from foldwise.data import Data, Predictions
from foldwise.engine.path import Fit, Path
from foldwise.engine.paths.convergence import confirmed
from foldwise.engine.paths.leading import Preprocessed
from foldwise.engine.paths.refit import Refit
from foldwise.engine.sample import Sample
from foldwise.engine.steps import Candidate, Step, grouped


def refitting(member: Candidate) -> Path:
    """Return the path that refits every step of one candidate."""
    return _refitting_all([member])[0]


def _refitting_all(members: Sequence[Candidate]) -> list[Path]:
    if len(members[0].steps) == 1:
        return [Refit(member) for member in members]
    return [
        Preprocessed(alike[0].steps[:1], _refitting_all([each.after(1) for each in alike]))
        for alike in grouped(members, lambda each: each.steps[0].identity())
    ]


class Shortcut(Path):
    """Shares work among candidates that differ only along `axes`, and among splits.

    A family states what it recognises in the class attributes, and implements `solve`.
    Whatever `solve` leaves out of its answer is refitted.
    """

    name: ClassVar[str]
    covers: ClassVar[str]  # the estimators, for the table of shortcuts
    method: ClassVar[str]  # one sentence on what is shared
    pattern: ClassVar[str]  # a regular expression over the steps' class names, joined by spaces
    axes: ClassVar[Collection[str]]
    # By class name. Any other parameter must be at its default, so a new one can't mislead.
    understood: ClassVar[Mapping[str, Collection[str]]]

    fit_parameters: ClassVar[Collection[str]] = ()  # those that it understands
    outcomes: ClassVar[Collection[str]] = ("numbers", "classes")  # the kinds that it serves
    batch, is_threaded, solves_left_out = 32, True, True

    def __init__(self, members: Sequence[Candidate]) -> None:
        self.members, self.steps = members, members[0].steps
        self.candidates = np.array([member.position for member in members])

    @classmethod
    def objection(cls, steps: Sequence[Step]) -> str | None:
        """Say why these settings must be refitted. Asked once for candidates that share work."""
        outside = [(steps[-1], name) for name, holds in cls.covered(steps).items() if not holds]
        outside += [(s, name) for s in steps for name in s.unusual(cls.understood[s.kind])]
        for step, name in outside:
            return f"{step.kind} has {name}={step.get(name)!r}, which its shortcut doesn't cover"
        return None

    @classmethod
    def covered(cls, steps: Sequence[Step]) -> dict[str, bool]:
        """Say of the model's parameters that are understood only in part whether they are here."""
        return {}

    @classmethod
    def takes(cls, steps: Sequence[Step]) -> bool:
        """Say whether one candidate's values along `axes` are valid and covered."""
        return True

    def obstacle(self, data: Data) -> str | None:
        """Say why these data must be refitted."""
        if not data.is_finite:
            return "X is not a numeric table without missing values"
        return "X is sparse" if sparse.issparse(data.matrix) else None

    def solve(self, train: Sample) -> Fit | None:
        """Fit the candidates whose answer is sure to equal refitting. May run on a thread."""
        raise NotImplementedError

    def solve_each(self, trains: Sequence[Sample]) -> Iterable[Fit | None]:
        """Solve for several samples of one round. Override it to share work among them."""
        return spread(self.solve, trains, len(trains) * self.prepare(trains[0]))

    def prepare(self, train: Sample) -> float:
        """Do the round's shared work on all cores, and estimate the operations of one `solve`."""
        return 0.0

    def solve_left_out(self, sample: Sample) -> Fit | None:
        """Return a fit of all the candidates that predicts each row as if it were left out."""
        return None

    def chains(self, data: Data) -> Sequence[Sequence[Candidate]]:
        """For an estimator that iterates: the candidates, in runs by the order of their penalty."""
        return ()

    def is_reached(self, whole: Fit | None, sample: Sample) -> bool:
        """Say whether the estimator reaches every optimum, given those on all rows."""
        (fit,) = confirmed(self.chains(sample.data), [whole], [sample], stands_for=len(sample))
        return fit is not None and len(fit.candidates) == len(self.candidates)

    def step_of(self, kind: str) -> Step | None:
        """Return the step of this class, if there is one."""
        return next((step for step in self.steps if step.kind == kind), None)

    def values_of(self, name: str, step: int = -1) -> np.ndarray:
        """Return a parameter's value for each candidate."""
        return np.array([member.steps[step].get(name) for member in self.members])

    def fit(self, train: Sample) -> Iterable[Fit]:
        return next(iter(self.fit_each([train])))

    def fit_each(self, trains: Sequence[Sample]) -> Iterable[Iterable[Fit]]:
        return map(self._completed, self._solved(trains), trains)

    def attempt_each(self, trains: Sequence[Sample]) -> Iterable[Iterable[Fit]]:
        return ([] if fit is None else [fit] for fit in self._solved(trains))

    def finish(self, train: Sample, left_out: Collection[int]) -> Iterator[Fit]:
        count_fits(refits=len(left_out))
        for path in _refitting_all([each for each in self.members if each.position in left_out]):
            yield from path.fit(train)

    def leave_one_out(self, sample: Sample) -> Sequence[Fit] | None:
        fit = None if self.obstacle(sample.data) else self.solve_left_out(sample)
        return None if fit is None else [fit]

    def _solved(self, trains: Sequence[Sample]) -> Iterable[Fit | None]:
        if self.obstacle(trains[0].data):
            return [None] * len(trains)
        fits, chains = self.solve_each(trains), self.chains(trains[0].data)
        return confirmed(chains, list(fits), trains) if chains else fits

    def solved_apart(self, trains: Sequence[Sample]) -> Sequence[Fit | None]:
        """Solve for samples whose predictors differ, with one set of trials for them all."""

        def alone(train: Sample) -> Fit | None:
            return None if self.obstacle(train.data) else next(iter(self.solve_each([train])))

        shape = trains[0].data.X.shape
        fits = spread(alone, trains, len(trains) * shape[0] * shape[1] * (shape[1] + 100))
        chains = max((self.chains(each.data) for each in trains), key=len)
        return confirmed(chains, fits, trains) if chains else fits

    def _completed(self, solved: Fit | None, train: Sample) -> Iterator[Fit]:
        if solved is not None:
            yield solved
        if left_out := self.missing_from([] if solved is None else [solved.candidates]):
            yield from self.finish(train, left_out)

    def shortcuts(self) -> list[str]:
        return [self.name]

    def reasons(self) -> list[str]:
        return [self.method]


class LeftOutFit(Fit):
    """Leave-one-out by a formula. Rows for which it gives NaN are really left out and fitted."""

    def __init__(
        self, path: Path, sample: Sample, formula: Callable[[Sample], Predictions]
    ) -> None:
        self.path, self.sample, self.formula = path, sample, formula
        self.candidates = path.candidates

    def predict(self, sample: Sample, wanted: Collection[str]) -> Predictions:
        predicted = self.formula(sample)
        if not predicted.keys() >= set(wanted):
            return Predictions.join([self._really(row, wanted) for row in sample.rows])
        values = next(each for each in predicted.values() if each.dtype.kind == "f")
        for index in np.flatnonzero(np.isnan(values.sum(axis=(0, *range(2, values.ndim))))):
            exact = self._really(sample.rows[index], list(predicted))
            predicted.overwrite(np.s_[:, index : index + 1], exact)
        return predicted

    def _really(self, row: int, wanted: Collection[str]) -> Predictions:
        blocks, test = self.sample.blocks, self.sample.select(np.array([row]))
        counts = np.ones(blocks.count, np.int8)
        counts[blocks.labels[row]] = 0
        fits = list(self.path.fit(Sample(blocks, counts, seed=self.sample.seed)))
        order = np.argsort(np.concatenate([fit.candidates for fit in fits]))
        return Predictions.join([fit.predict(test, wanted) for fit in fits], axis=0).of(order)
