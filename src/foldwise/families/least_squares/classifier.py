"""`RidgeClassifier`, which is ridge regression on a target of 1 or -1 for each class."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np
from sklearn.utils.class_weight import compute_class_weight

from foldwise.data import Data, Predictions
from foldwise.engine.path import Fit
from foldwise.engine.paths.fallback import Fallback
from foldwise.engine.paths.shortcut import LeftOutFit, Shortcut
from foldwise.engine.sample import Blocks, Sample
from foldwise.engine.steps import Candidate, Step
from foldwise.families.least_squares.path import SMALL, LeastSquares, as_ridge
from foldwise.families.least_squares.several import SeveralTargets
from foldwise.outcomes.numbers import Numbers
from foldwise.outcomes.several.outcome import Several

TIE = 1e-8  # between decision values that are this near, the estimator's own rounding decides
FITS_A_DECOMPOSITION = 8  # of a square table, in time


class SignedTargets(Shortcut):
    name = "least squares"
    covers = "`RidgeClassifier`, alone or behind `StandardScaler`"
    method = (
        "Each class is a target of 1 or -1, so it shares the least-squares shortcut, and rows "
        "with a tie between classes go to the estimator itself."
    )
    pattern = "(StandardScaler )?RidgeClassifier"
    axes = ("alpha",)
    understood = {  # noqa: RUF012
        **LeastSquares.understood,
        "RidgeClassifier": (*LeastSquares.understood["Ridge"], "class_weight"),
    }
    outcomes = ("classes",)

    def __init__(self, members: Sequence[Candidate]) -> None:
        super().__init__(members)
        ridges = [as_ridge(member) for member in members]
        self.of_two, self.of_more = LeastSquares(ridges), SeveralTargets(ridges)
        self.class_weight = self.steps[-1].get("class_weight")

    @classmethod
    def objection(cls, steps: Sequence[Step]) -> str | None:
        return LeastSquares.solver_objection(steps[-1]) or super().objection(steps)

    @classmethod
    def takes(cls, steps: Sequence[Step]) -> bool:
        return LeastSquares.takes(steps)

    def obstacle(self, data: Data) -> str | None:
        try:
            is_valid = self.class_weight is None or bool(self._given_weights(data).min() >= 0)
        except (TypeError, ValueError):
            is_valid = False
        return super().obstacle(data) if is_valid else "class_weight doesn't fit the classes"

    def _given_weights(self, data: Data) -> np.ndarray:
        classes = data.outcome.classes
        return compute_class_weight(self.class_weight, classes=classes, y=classes)

    def _regression(self, data: Data) -> LeastSquares:
        return self.of_two if data.n_classes == 2 else self.of_more

    def _signed(self, blocks: Blocks, counts: np.ndarray) -> Blocks:
        """Return the rows as a regression sees them, if it is fitted to `counts` of each class."""
        data, weights = blocks.data, blocks.data.fit_weights
        if self.class_weight is not None:
            is_balanced = self.class_weight == "balanced"
            by_class = counts.mean() / counts if is_balanced else self._given_weights(data)
            weights = by_class[data.y] * (1.0 if weights is None else weights)
        signs, outcome = 2.0 * data.outcome.statistics(data.y) - 1, Numbers()
        if data.n_classes == 2:
            data = Data(data.matrix, signs[:, 1], outcome, weights)
        else:
            data = Data(data.matrix, signs, Several(outcome, range(data.n_classes)), weights)
        return Blocks(data, blocks.labels, blocks.count)

    def solve_each(self, trains: Sequence[Sample]) -> Iterable[Fit | None]:
        blocks, data = trains[0].blocks, trains[0].data
        rows, regression = len(trains[0]), self._regression(data)
        size = min(rows, data.matrix.shape[1])
        is_quicker = len(self.members) * rows < FITS_A_DECOMPOSITION * size
        if is_quicker and size >= SMALL and regression is self.of_more:
            return [None] * len(trains)
        counts = {train: np.bincount(train.y, minlength=data.n_classes) for train in trains}
        whole = [train for train in trains if counts[train].all()]
        solved: Iterable[Fit | None] = []
        if self.class_weight == "balanced":  # each training set has weights of its own
            alone = ((train.with_X(data.matrix[train.rows]), counts[train]) for train in whole)
            solved = [regression.solve(t.over(self._signed(t.blocks, n))) for t, n in alone]
        elif whole:
            signed = blocks.shared(
                (SignedTargets, id(self.class_weight)),
                lambda: self._signed(blocks, counts[whole[0]]),
            )
            solved = regression.solve_each([train.over(signed) for train in whole])
        fits = {t: _SignedFit(self, fit, t) for t, fit in zip(whole, solved, strict=True) if fit}
        return [fits.get(train) for train in trains]

    def solve_left_out(self, sample: Sample) -> Fit | None:
        data, blocks = sample.data, sample.blocks
        counts = np.bincount(sample.y, minlength=data.n_classes)
        if not counts.all():
            return None
        # Balanced weights depend on the class of the row that is left out.
        kinds = data.y if self.class_weight == "balanced" else np.zeros_like(data.y)
        views = [
            self._signed(blocks, np.maximum(counts - (np.arange(len(counts)) == kind), 1))
            for kind in range(kinds.max() + 1)
        ]
        fits = [self._regression(data).solve_left_out(sample.over(view)) for view in views]
        formulas = [fit.formula for fit in fits if isinstance(fit, LeftOutFit)]
        if len(formulas) < len(views):
            return None

        def formula(tile: Sample) -> Predictions:
            values = np.empty((len(self.members), len(tile), *views[0].data.y.shape[1:]))
            for kind in np.unique(kinds[tile.rows]):
                own = kinds[tile.rows] == kind
                values[:, own] = formulas[kind](Sample(views[kind], rows=tile.rows[own]))["value"]
            predicted, is_tied = _decided(values)
            predicted["decision"][:, is_tied.any(axis=0) | (counts[tile.y] == 1)] = np.nan
            return predicted

        return _SignedLeftOut(self, sample, formula)


def _decided(values: np.ndarray) -> tuple[Predictions, np.ndarray]:
    """Turn fitted values into responses, and say where two classes tie: (c, m)."""
    if values.ndim == 2:
        decision, label = np.stack([-values, values], axis=-1), (values > 0).astype(np.intp)
        return Predictions(label=label, decision=decision), np.abs(values) < TIE
    label = values.argmax(axis=-1)
    is_near = values > np.take_along_axis(values, label[..., None], -1) - TIE
    return Predictions(label=label, decision=values), np.count_nonzero(is_near, axis=-1) > 1


class _SignedFit(Fit):
    def __init__(self, path: SignedTargets, regression: Fit, train: Sample) -> None:
        self.candidates, self.regression = regression.candidates, regression
        self.members, self.fallback = path.members, Fallback(train)

    def predict(self, sample: Sample, wanted: Collection[str]) -> Predictions:
        predicted, is_tied = _decided(self.regression.predict(sample, ["value"])["value"])
        for index in np.flatnonzero(is_tied.any(axis=1)):
            member = next(m for m in self.members if m.position == self.candidates[index])
            exact = self.fallback.predict(member, sample, list(predicted))
            predicted.overwrite(np.s_[index : index + 1], exact)
        return predicted


class _SignedLeftOut(LeftOutFit):
    def predict(self, sample: Sample, wanted: Collection[str]) -> Predictions:
        return super().predict(sample, ())  # a refit has no other responses either
