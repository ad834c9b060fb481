"""Nearest neighbours: one search serves every k, and where it can, every split."""

from collections.abc import Collection, Iterable, Sequence
from itertools import compress

import numpy as np

from foldwise.common.errors import is_count, is_number
from foldwise.common.notes import count_fits
from foldwise.data import Data, Predictions
from foldwise.engine.path import Fit
from foldwise.engine.paths.fallback import Fallback
from foldwise.engine.paths.refit import EstimatorFit
from foldwise.engine.paths.shortcut import LeftOutFit, Shortcut, refitting
from foldwise.engine.sample import Blocks, Sample
from foldwise.engine.steps import Candidate, Step
from foldwise.families.linear.scaling import EPSILON, SCALER_PARAMETERS, variances
from foldwise.families.neighbours.nearest import rounding, squared_norms
from foldwise.families.neighbours.search import (
    MOST_SHARED,
    SPARE,
    Nearest,
    SharedSearch,
    Space,
    over_pieces,
)
from foldwise.families.neighbours.vote import vote

POWERS = {"euclidean": 2, "l2": 2, "manhattan": 1, "cityblock": 1, "l1": 1, "chebyshev": np.inf}
SINGLE_EPSILON = float(np.finfo(np.float32).eps)
WIDEST_TREE = 15  # the columns beyond which algorithm="auto" compares all pairs
LARGEST = 1e15  # and its reciprocal: the sizes of value whose powers are safely numbers
_PARAMETERS = ("n_neighbors", "weights", "algorithm", "leaf_size", "p", "metric", "n_jobs")


class NearestNeighbours(Shortcut):
    name = "neighbours"
    covers = (
        "`KNeighborsRegressor` and `KNeighborsClassifier` with a Minkowski distance, alone or "
        "behind `StandardScaler`, or with the cosine and equal weights, over `n_neighbors`"
    )
    method = (
        "One search serves every number of neighbours and every fold, and rows with a tie at "
        "the last neighbour go to the estimator itself."
    )
    pattern = "(StandardScaler )?KNeighbors(Regressor|Classifier)"
    axes = ("n_neighbors",)
    understood = {  # noqa: RUF012
        "StandardScaler": SCALER_PARAMETERS,
        "KNeighborsRegressor": _PARAMETERS,
        "KNeighborsClassifier": _PARAMETERS,
    }

    def __init__(self, members: Sequence[Candidate]) -> None:
        super().__init__(members)
        model = self.steps[-1]
        self.sizes, self.scaler = self.values_of("n_neighbors"), self.step_of("StandardScaler")
        self.by_angle = model.get("metric") == "cosine"
        self.power = 2 if self.by_angle else POWERS.get(model.get("metric"), model.get("p"))
        self.by_distance = model.get("weights") == "distance"
        self.count = int(self.sizes.max()) + SPARE

    @classmethod
    def covered(cls, steps: Sequence[Step]) -> dict[str, bool]:
        model = steps[-1]
        power = model.get("p")
        is_plain = len(steps) == 1 and model.is_default("weights") and model.is_default("algorithm")
        return {
            "weights": model.get("weights") in ("uniform", "distance"),
            "metric": model.get("metric") in ("minkowski", *POWERS, *["cosine"] * is_plain),
            "algorithm": model.get("algorithm") in ("auto", "brute", "kd_tree", "ball_tree"),
            "p": is_number(power) and (1 <= power <= 8 or power == np.inf),
            "leaf_size": is_count(model.get("leaf_size"), 1),
        }

    @classmethod
    def takes(cls, steps: Sequence[Step]) -> bool:
        return is_count(steps[-1].get("n_neighbors"), 1)

    def obstacle(self, data: Data) -> str | None:
        is_single = self.by_angle and getattr(data.matrix, "dtype", None) == np.float32
        return "float32 rounds cosines too coarsely" if is_single else super().obstacle(data)

    def placed(self, sample: Sample) -> Sample:
        """Return the rows where Minkowski's distance ranks them: for cosines, on a sphere."""

        def on_sphere() -> Blocks:
            X = sample.blocks.everything().dense()
            lengths = np.linalg.norm(X, axis=1, keepdims=True)
            return sample.blocks.with_X(X / np.where(lengths > 1 / LARGEST, lengths, np.nan))

        return sample.over(sample.blocks.shared("sphere", on_sphere)) if self.by_angle else sample

    def compares_all(self, n: int, columns: int) -> np.ndarray:
        """Say for each candidate whether the estimator would search `n` rows without a tree."""
        algorithm = self.steps[-1].get("algorithm")
        unsuited = (self.sizes >= n // 2) | (columns > WIDEST_TREE) | self.by_angle
        return unsuited if algorithm == "auto" else np.full(len(self.sizes), algorithm == "brute")

    def _within(self, n: int) -> "NearestNeighbours | None":
        """Keep the candidates that `n` rows are enough for. The others fail when refitted."""
        if self.sizes.max() <= n:
            return self
        members = list(compress(self.members, self.sizes <= n))
        return type(self)(members) if members else None

    def _space(self, train: Sample) -> Space | None:
        if not (train := self.placed(train)).data.is_finite:
            return None  # a row of zeros has no direction
        space = Space(train, self.scaler, self.power)
        extent = np.sqrt(variances(space.marginals).max()) / space.frame.scale.max()
        is_ordinary = extent > 1 / LARGEST and np.abs(space.marginals.mean[:-1]).max() < LARGEST
        return space if is_ordinary and variances(space.marginals).max() < LARGEST**2 else None

    def _shared(self, blocks: Blocks) -> SharedSearch | None:
        """Return the round's search, long enough to do without any one block."""

        def search() -> SharedSearch | None:
            space, n = self._space(blocks.everything()), blocks.data.n
            if space is None:
                return None
            length = SharedSearch.length(self.count, n, n - blocks.sizes.max(), space.rescales)
            return SharedSearch(space, length) if n * length <= MOST_SHARED else None

        return blocks.shared((SharedSearch, tuple(self.candidates)), search)

    def solve_each(self, trains: Sequence[Sample]) -> Iterable[Fit | None]:
        blocks, n = trains[0].blocks, trains[0].data.n
        served = [_lacks_one_block(train) for train in trains]
        # Alone, these splits would compare this many pairs; with many blocks, others will follow.
        pairs = sum(len(each) * (n - len(each) or n) for each in compress(trains, served))
        pays = pairs > 0.6 * n * n or (pairs > 0 and blocks.count >= self.batch)
        if self.scaler is not None and self.scaler.get("with_std"):
            pays &= n > 10 * blocks.data.matrix.shape[1]  # or each split's scales reorder too much
        shared = self._shared(blocks) if pays and blocks.sizes.max() < 0.4 * n else None
        return map(self.solve, trains, [shared if each else None for each in served])

    def solve(self, train: Sample, shared: SharedSearch | None = None) -> Fit | None:
        path, space = self._within(len(train)), self._space(train)
        return None if path is None or space is None else NeighboursFit(path, train, space, shared)

    def leave_one_out(self, sample: Sample) -> Sequence[Fit] | None:
        path = self._within(len(sample) - 1)
        if path is self:
            return super().leave_one_out(sample)
        fits = [] if path is None else path.leave_one_out(sample)
        if fits is None:
            return None
        large = list(compress(self.members, self.sizes >= len(sample)))
        count_fits(refits=len(large))
        one_less = sample.select(sample.rows[1:])
        return [*fits, *(fit for member in large for fit in refitting(member).fit(one_less))]

    def solve_left_out(self, sample: Sample) -> Fit | None:
        n, columns = sample.data.matrix.shape
        space, shared = self._space(sample), self._shared(sample.blocks)
        if space is None or shared is None:
            return None
        compares_all = bool(self.compares_all(n - 1, columns).any())

        def formula(tile: Sample) -> Predictions:
            tile = self.placed(tile)
            scale, is_sound = space.left_out_scale(tile)
            found = shared.among(space, tile, self.count, scale)
            slack = _rounding(space, tile, found, compares_all, scale)
            predicted, doubtful = vote(found, slack, tile.data, self.sizes, self.by_distance)
            undone = doubtful.any(axis=0) | ~is_sound
            if self.by_distance:
                undone |= _spoils_weights(slack, found, tile)
            predicted["value" if "value" in predicted else "probability"][:, undone] = np.nan
            return predicted

        def in_pieces(rows: Sample) -> Predictions:
            return Predictions.join(over_pieces(formula, rows, self.count))

        fit = LeftOutFit(self, sample, in_pieces)
        fit.tiled = not compares_all
        return fit


class NeighboursFit(Fit):
    """Every k of a path, on one training set."""

    def __init__(
        self, path: NearestNeighbours, train: Sample, space: Space, shared: SharedSearch | None
    ) -> None:
        self.path, self.space, self.shared = path, space, shared
        self.candidates, self.fallback = path.candidates, Fallback(train)
        self.compares_all = path.compares_all(len(space.train), len(space.frame.scale))
        # The order in which the estimator compares all pairs depends on its threads and its rows.
        self.tiled = not self.compares_all.any()

    def predict(self, sample: Sample, wanted: Collection[str]) -> Predictions:
        path, data = self.path, self.space.train.data

        def of_piece(piece: Sample) -> tuple[Predictions, np.ndarray, np.ndarray]:
            found = self._neighbours(piece)
            slack = _rounding(self.space, piece, found, not self.tiled)
            voted = vote(found, slack, data, path.sizes, path.by_distance, set(wanted) <= {"label"})
            return *voted, _spoils_weights(slack, found, piece) if path.by_distance else np.zeros(
                len(piece), bool
            )

        if set(wanted) == {"decision"}:
            return Predictions()
        placed = path.placed(sample)
        if not (placed.data.is_finite and _extent(sample) < LARGEST**2):
            seen = self.fallback.seen(path.members[0], sample)
            each = [self._own(index).predict(seen, wanted) for index in range(len(path.sizes))]
            return Predictions.join(each, axis=0)
        parts, doubts, noisy = zip(*over_pieces(of_piece, placed, path.count), strict=True)
        predicted, doubtful = Predictions.join(parts), np.concatenate(doubts, axis=1)
        if (is_noisy := np.concatenate(noisy)).any():
            doubtful |= is_noisy
            if self.compares_all.any():
                self._use_its_distances(predicted, doubtful, sample)
        if doubtful.any():
            self._settle(predicted, doubtful, sample, wanted)
        return predicted

    def _neighbours(self, sample: Sample) -> Nearest:
        space, count = self.space, self.path.count
        if self.shared is None or sample.data is not space.train.data:
            return space.search(sample, count)
        found = self.shared.among(space, sample, count)
        short = np.flatnonzero(found.rows[min(count - SPARE, len(space.train) - 1)] < 0)
        if len(short):
            found.rows[:, short], found.squares[:, short] = space.search(
                sample.select(sample.rows[short]), count
            )
        return found

    def _own(self, index: int) -> EstimatorFit:
        return self.fallback.fit(self.path.members[index], bool(self.compares_all[index]))

    def _use_its_distances(
        self, predicted: Predictions, doubtful: np.ndarray, sample: Sample
    ) -> None:
        """Weight by the estimator's own rounded distances, which are the same for every k."""
        path, train, which = self.path, self.space.train, np.flatnonzero(self.compares_all)
        X, count = self.fallback.seen(path.members[0], sample).X(), min(path.count, len(train))
        distances, rows = self._own(which[0]).model.kneighbors(X, count)
        horizon = distances[:, -1] ** 2 if count < len(train) else np.full(len(rows), np.inf)
        found = Nearest.ranked(train.rows[rows], distances**2, horizon, path.count)
        slack = 4 * EPSILON * found.squares
        exact, doubtful[which] = vote(found, slack, train.data, path.sizes[which], True)
        predicted.overwrite(which, exact)

    def _settle(
        self, predicted: Predictions, doubtful: np.ndarray, sample: Sample, wanted: Collection[str]
    ) -> None:
        """Let the estimator break the ties."""
        path = self.path
        # The rounding of a matrix product depends on which rows go in together.
        together = self.compares_all & (
            path.power == 2 and not self.tiled and not self._is_exact(sample)
        )
        doubtful[together & doubtful.any(axis=1)] = True
        asked = np.flatnonzero(doubtful.any(axis=0))
        rows = sample.select(sample.rows[asked])
        seen, first = self.fallback.seen(path.members[0], rows), _first_copies(rows.dense())
        # The first maximum of equal votes is the label, so one search gives both.
        by_shares = "probability" in predicted and not path.by_distance
        for index in np.flatnonzero(doubtful.any(axis=1)).tolist():
            own = np.flatnonzero(doubtful[index, asked])
            distinct, copies = np.unique(
                own if together[index] else first[own], return_inverse=True
            )
            ties = seen.select(seen.rows[distinct])
            exact = self._own(index).predict(
                ties, ["probability"] if by_shares else list(predicted)
            )
            if by_shares:
                exact["label"] = exact["probability"].argmax(axis=2)
            predicted.overwrite(np.s_[index : index + 1, asked[own]], exact.take(copies))

    def _is_exact(self, sample: Sample) -> bool:
        return (
            self.path.scaler is None
            and not self.path.by_angle
            and all(map(_holds_small_integers, (sample, self.space.train)))
        )


def _lacks_one_block(train: Sample) -> bool:
    """Say whether a sample has every row once, but for those of one block at most."""
    counts = train.counts
    return counts is not None and counts.max() == 1 and counts.sum() >= len(counts) - 1


def _first_copies(rows: np.ndarray) -> np.ndarray:
    """Return the first row that equals each. Where ties abound, so do copies."""
    whole = np.ascontiguousarray(rows).view(f"V{rows[0].nbytes}").ravel()
    _, first, kinds = np.unique(whole, return_index=True, return_inverse=True)
    return first[kinds]


def _extent(sample: Sample) -> float:
    """Return the largest magnitude in a sample's data."""
    X = sample.data.matrix
    return sample.blocks.shared(_extent, lambda: max(float(X.max()), -float(X.min())))


def _holds_small_integers(sample: Sample) -> bool:
    X = sample.data.matrix
    return _extent(sample) < 1e5 and sample.blocks.shared(
        _holds_small_integers, lambda: X.dtype.kind != "f" or bool((X.round() == X).all())
    )


def _rounding(
    space: Space,
    sample: Sample,
    found: Nearest,
    compares_all: bool,
    scale: np.ndarray | None = None,
) -> np.ndarray:
    """Bound the rounding in the estimator's own squared distances."""
    frame, squares, columns = space.frame, found.squares, len(space.frame.scale)
    precision = SINGLE_EPSILON if _is_single(sample) else EPSILON
    slack = (rounding(columns) + 8 * precision + space.scale_error) * squares
    multiplies_out = compares_all and space.power == 2
    if space.scaler is not None or multiplies_out:
        seen = sample.dense()
        seen -= frame.centre
        seen /= frame.scale if scale is None else scale
        length = squared_norms(seen, space.power)
        if space.scaler is not None:
            slack += np.sqrt(np.abs(squares)) * (8 * precision * np.sqrt(length + 1))
        if multiplies_out:
            slack += rounding(columns) * length
    return np.minimum(slack, np.finfo(np.float64).max, out=slack)


def _spoils_weights(slack: np.ndarray, found: Nearest, sample: Sample) -> np.ndarray:
    """Find the rows with a distance so small that the estimator's rounding decides its weight."""
    tolerance = 1e-4 if _is_single(sample) else 1e-9
    return ((slack > tolerance * found.squares) & (found.rows >= 0)).any(axis=0)


def _is_single(sample: Sample) -> bool:
    return sample.data.matrix.dtype == np.float32
