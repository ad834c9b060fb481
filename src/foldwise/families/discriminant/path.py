"""What linear and quadratic discriminant analysis share: class moments, priors and verdicts."""

from collections.abc import Callable, Collection, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from foldwise.common.errors import is_number
from foldwise.data import Predictions
from foldwise.engine.path import Fit
from foldwise.engine.paths.fallback import Fallback
from foldwise.engine.paths.shortcut import LeftOutFit, Shortcut
from foldwise.engine.sample import Blocks, Sample, tile_rows
from foldwise.engine.steps import Step
from foldwise.engine.summaries import summary
from foldwise.families.discriminant.gaussians import Shrinkage
from foldwise.families.least_squares.problem import FURTHEST_MEAN
from foldwise.families.linear.scaling import Coordinates, squares, variances
from foldwise.linalg.leader import leader
from foldwise.linalg.moments import Marginals, Moments, Summary

CLOSE_CALL = 1e-8  # between log posteriors, which rounding may put in either order
MOST_CELLS = 2**25  # numbers in the moments of every class in every block

Scorer = Callable[[np.ndarray], np.ndarray]  # rows (m, p) to log posteriors (classes, c, m)


class ClassMoments(NamedTuple):
    """The classes that a training set has, in the units of X."""

    train: Sample
    codes: np.ndarray  # (k,)
    parts: list[Summary]  # each class's moments of [X, y]
    counts: np.ndarray  # (k,)
    means: np.ndarray  # (k, p)
    frame: Coordinates  # the scaler's
    total: Marginals

    def scatter(self, index: int) -> np.ndarray:
        """Return one class's centred cross-products, after the scaler."""
        return self.parts[index].spread[:-1, :-1] / np.outer(self.frame.scale, self.frame.scale)


class Discriminant(Shortcut):
    """A family supplies scorers for one training set and for leaving out a row of one class."""

    method = (
        "The moments of each class in each fold are computed once and merged, one factorisation "
        "serves every amount of shrinkage, and leave-one-out has a closed form."
    )
    solvers: tuple[str, ...]

    @classmethod
    def covered(cls, steps: Sequence[Step]) -> dict[str, bool]:
        solver, tol = steps[-1].get("solver"), steps[-1].get("tol")
        return {"solver": solver in cls.solvers, "tol": is_number(tol) and 0 <= tol < 0.1}

    @classmethod
    def takes(cls, steps: Sequence[Step]) -> bool:
        shrinkage = steps[-1].get("shrinkage")
        return shrinkage is None or (steps[-1].get("solver") != "svd" and is_fraction(shrinkage))

    def setting(self, name: str) -> Any:
        """Return a parameter that the candidates have in common."""
        return self.steps[-1].get(name)

    def shrinkage(self) -> Shrinkage:
        """Say how each candidate shrinks a covariance."""
        share = np.array([member.steps[-1].get("shrinkage") or 0.0 for member in self.members])
        return Shrinkage(1.0 - share, np.zeros(len(share)), share)

    def scorer(self, classes: ClassMoments) -> tuple[Scorer, np.ndarray] | None:
        """Return a scorer for the candidates that are sure to equal refitting, and their mask."""
        raise NotImplementedError

    def left_out_scorers(self, classes: ClassMoments) -> list[Scorer] | None:
        """Return for each class a scorer of its own rows, NaN where one must really be left out."""
        raise NotImplementedError

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """Turn log posteriors (classes, c, m) into probabilities."""
        shares = np.exp(scores - scores.max(axis=0))
        return shares / shares.sum(axis=0)

    def needs_moments(self, train: Sample) -> bool:
        """Say whether the classes' cross-products are needed, or only their variances."""
        return True

    def priors(self, counts: np.ndarray) -> np.ndarray:
        """Return the classes' prior probabilities."""
        given = self.setting("priors")
        return counts / counts.sum() if given is None else np.asarray(given, np.float64)

    def classes_of(self, train: Sample) -> ClassMoments | None:
        """Summarise each class, unless the estimator would fail or be ruled by its rounding."""
        kind = Moments if self.needs_moments(train) else Marginals
        samples = _by_class(train)
        codes = np.flatnonzero([len(each) for each in samples])
        if not (1 < len(codes) < len(train) and _are_priors(self.setting("priors"), len(codes))):
            return None
        parts: list[Summary] = [summary(samples[code], kind, False) for code in codes]
        total = Marginals.total([Marginals(each.mass, each.mean, squares(each)) for each in parts])
        if not np.isfinite(total.spread).all():
            return None
        within = sum(squares(each)[:-1] for each in parts) / total.mass
        far = (total.mean[:-1] ** 2 + variances(total) > FURTHEST_MEAN**2 * within) & ~_is_idle(
            total
        )
        if far.any():
            return None
        frame = Coordinates.of(train, total, self.step_of("StandardScaler"), intercept=False)
        counts = np.array([each.mass for each in parts])
        means = np.array([each.mean[:-1] for each in parts])
        return ClassMoments(train, codes, parts, counts, means, frame, total)

    def prepare(self, train: Sample) -> float:
        columns = train.data.matrix.shape[1]
        if columns < 48:
            return 0.0
        self.classes_of(train)
        return 10 * columns**2 * min(columns, len(train))

    def solve(self, train: Sample) -> Fit | None:
        classes = self.classes_of(train)
        found = None if classes is None else self.scorer(classes)
        return None if classes is None or found is None else _DiscriminantFit(self, classes, *found)

    def solve_left_out(self, sample: Sample) -> Fit | None:
        scaler = self.step_of("StandardScaler")
        if scaler is not None and scaler.get("with_std") and not self.shrinkage().is_none:
            return None  # what the covariance shrinks towards moves with the row left out
        classes = self.classes_of(sample)
        scorers = None if classes is None else self.left_out_scorers(classes)
        if classes is None or scorers is None:
            return None
        count, size = len(classes.codes), len(self.candidates)
        width = classes.means.shape[1] * max(count, size)

        def formula(tile: Sample) -> Predictions:
            rows, y, scores = tile.dense(), tile.y, np.empty((count, size, len(tile)))
            for code, scorer in zip(classes.codes, scorers, strict=True):
                own = np.flatnonzero(y == code)
                for piece in np.array_split(own, 1 + len(own) * width // tile_rows(1)):
                    scores[:, :, piece] = scorer(rows[piece])
            predicted, is_close = self.verdicts(scores, classes, ["probability"])
            predicted["probability"][is_close] = np.nan
            return predicted

        return LeftOutFit(self, sample, formula)

    def verdicts(
        self, scores: np.ndarray, classes: ClassMoments, wanted: Collection[str]
    ) -> tuple[Predictions, np.ndarray]:
        """Return the predictions, and (c, m) whether each is too close to call."""
        winner, lead = leader(scores)
        predicted, n_classes = (
            Predictions(label=classes.codes[winner]),
            classes.train.data.n_classes,
        )
        if "probability" in wanted:
            probability = np.zeros((n_classes, *winner.shape))
            probability[classes.codes] = self.probabilities(scores)
            predicted["probability"] = np.moveaxis(probability, 0, 2)
        if "decision" in wanted:
            predicted["decision"] = np.zeros((*winner.shape, n_classes))
            if n_classes > 2:  # each solver adds a term of its own to a row's scores
                return predicted, np.ones(winner.shape, bool)
            predicted["decision"] += (scores[1] - scores[0])[..., None] * [-1, 1]
        return predicted, ~(lead > CLOSE_CALL)


class _DiscriminantFit(Fit):
    def __init__(
        self, path: Discriminant, classes: ClassMoments, scorer: Scorer, kept: np.ndarray
    ) -> None:
        self.path, self.classes, self.scorer = path, classes._replace(parts=[]), scorer
        self.members = list(compress(path.members, kept))
        self.candidates, self.fallback = path.candidates[kept], Fallback(classes.train)

    def predict(self, sample: Sample, wanted: Collection[str]) -> Predictions:
        predicted, is_close = self.path.verdicts(self.scorer(sample.dense()), self.classes, wanted)
        for index in np.flatnonzero(is_close.any(axis=1)).tolist():
            exact = self.fallback.predict(self.members[index], sample, wanted)
            predicted.overwrite([index], exact)
        return predicted


def is_fraction(value: Any) -> bool:
    """Say whether `value` is a number from 0 to 1."""
    return is_number(value) and 0 <= value <= 1


def _is_idle(total: Marginals) -> np.ndarray:
    """Find the columns that hold one whole number, whose mean the estimator gets exactly."""
    return (variances(total) == 0) & (total.mean[:-1] % 1 == 0) & (np.abs(total.mean[:-1]) < 1e6)


def _are_priors(given: Any, count: int) -> bool:
    if given is None:
        return True
    priors = np.asarray(given)
    is_numeric = priors.shape == (count,) and priors.dtype.kind == "f"
    return bool(is_numeric and priors.min() > 0 and abs(priors.sum() - 1) < 1e-12)


def _by_class(train: Sample) -> list[Sample]:
    """Return each class's part of a sample, over blocks of its own so that moments are shared."""
    blocks, data = train.blocks, train.data
    cells = data.n_classes * min(blocks.count, 256) * data.matrix.shape[1] ** 2
    if train.counts is None or blocks.count == 1 or cells > MOST_CELLS:
        y = train.y
        return [train.select(train.rows[y == code]) for code in range(data.n_classes)]

    def split() -> list[Blocks]:
        each = (np.flatnonzero(data.y == code) for code in range(data.n_classes))
        return [
            Blocks(data.take(rows, data.matrix[rows]), blocks.labels[rows], blocks.count)
            for rows in each
        ]

    return [Sample(each, train.counts) for each in blocks.shared(_by_class, split)]
