"""Forests and boosting over the number of trees: small models are the start of the largest."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any, ClassVar

import numpy as np

from foldwise.common.errors import is_count
from foldwise.common.notes import count_fits
from foldwise.data import Data, Predictions
from foldwise.engine.path import CandidateFailed, Failed, Fit
from foldwise.engine.paths.refit import EstimatorFit, fit_model
from foldwise.engine.paths.shortcut import Shortcut
from foldwise.engine.sample import Sample
from foldwise.engine.steps import Candidate, Step

MOST_LEAVES = 2**22  # rows × trees that a forest looks up at a time

_COMMON = "max_depth max_features max_leaf_nodes min_samples_leaf random_state verbose warm_start"
_TREES = (
    f"{_COMMON} n_estimators ccp_alpha criterion min_impurity_decrease min_samples_split "
    "min_weight_fraction_leaf"
)
_STAGES = "learning_rate loss n_iter_no_change tol validation_fraction"


def _for_both_tasks(families: str, parameters: str) -> dict[str, list[str]]:
    tasks = ("Classifier", "Regressor")
    return {family + task: parameters.split() for family in families.split() for task in tasks}


class Ensemble(Shortcut):
    """Fits the estimator itself at the largest size, so it takes whatever data that takes."""

    axes: ClassVar[tuple[str, ...]]  # the name of the size, and its aliases
    method = "The largest model is fitted once a split, and the smaller ones are its first trees."
    batch, is_threaded, solves_left_out = 1, False, False

    def __init__(self, members: Sequence[Candidate]) -> None:
        super().__init__(members)
        self.sizes = np.array([self.size_of(member.steps[-1]) for member in members])

    @classmethod
    def size_of(cls, step: Step) -> Any:
        """Return the number of trees, or of rounds, that a candidate asks for."""
        return step.get(cls.axes[0])

    @classmethod
    def takes(cls, steps: Sequence[Step]) -> bool:
        return is_count(cls.size_of(steps[-1]), 1)

    def obstacle(self, data: Data) -> str | None:
        return None

    def grow(self, step: Step, train: Sample, sizes: np.ndarray) -> tuple[Any, np.ndarray]:
        """Fit the largest of `sizes`. Say how much of it each one is, or 0 for another model."""
        return fit_model(step, train), sizes

    def stages(self, model: Any, sample: Sample, method: str, sizes: np.ndarray) -> np.ndarray:
        """Return what one of the estimator's methods would give at each of some rising sizes."""
        raise NotImplementedError

    def fit_each(self, trains: Sequence[Sample]) -> Iterable[Iterable[Fit]]:
        return map(self._from_the_largest, trains)

    attempt_each = fit_each

    def _from_the_largest(self, train: Sample) -> Iterator[Fit]:
        left = np.arange(len(self.sizes))
        while len(left):
            sizes, candidates = self.sizes[left], self.candidates[left]
            step, served = self.members[left[sizes.argmax()]].steps[-1], sizes == sizes.max()
            try:
                model, starts = self.grow(step, train, sizes)
            except Exception as error:  # a smaller model may yet succeed
                yield Failed(candidates[served], error)
            else:
                if np.count_nonzero(starts) > 1:
                    served = starts > 0
                    yield _StagedFit(self, candidates[served], model, starts[served])
                else:
                    served = np.arange(len(left)) == sizes.argmax()
                    yield EstimatorFit(candidates[served], model, step.prefix)
            left = left[~served]
            count_fits(refits=min(len(left), 1))

    def shortcuts(self) -> list[str]:
        return super().shortcuts() if len(self.members) > 1 else []

    def reasons(self) -> list[str]:
        alone = f"Refitted on every split, because only values of {self.axes[0]} share trees."
        return super().reasons() if len(self.members) > 1 else [alone]

    def fits(self, n_splits: int) -> int:
        return n_splits


class _StagedFit(Fit):
    tiled = False

    def __init__(
        self, path: Ensemble, candidates: np.ndarray, model: Any, sizes: np.ndarray
    ) -> None:
        self.path, self.candidates, self.model = path, candidates, model
        self.sizes, self.places = np.unique_inverse(sizes)

    def predict(self, sample: Sample, wanted: Collection[str]) -> Predictions:
        outcome, model, predicted = sample.data.outcome, self.model, Predictions()
        try:
            for response in wanted:
                if hasattr(model, method := outcome.methods[response]):
                    stages = self.path.stages(model, sample, method, self.sizes)
                    encoded = [outcome.encode_response(response, each, model) for each in stages]
                    predicted[response] = np.array([encoded[place] for place in self.places])
        except Exception as error:
            raise CandidateFailed from error
        return predicted


def _at_sizes(stages: Iterable[np.ndarray], sizes: np.ndarray) -> np.ndarray:
    """Keep the wanted stages. A model that stopped early is the same at every later size."""
    wanted, kept = set(sizes.tolist()), {}
    for size, stage in enumerate(stages, start=1):
        if size in wanted:
            kept[size] = stage.copy()
    return np.array([kept.get(size, stage) for size in sizes.tolist()])


class Forest(Ensemble):
    name = "forest"
    covers = "`RandomForest` and `ExtraTrees` regressors and classifiers, over `n_estimators`"
    pattern = "(RandomForest|ExtraTrees)(Regressor|Classifier)"
    axes = ("n_estimators",)
    understood = _for_both_tasks(
        "RandomForest ExtraTrees",
        f"{_TREES} bootstrap class_weight max_samples monotonic_cst n_jobs oob_score",
    )

    def stages(self, model: Any, sample: Sample, method: str, sizes: np.ndarray) -> np.ndarray:
        def running_totals(tile: Sample) -> Iterator[np.ndarray]:
            total = np.zeros((len(tile), model.estimators_[0].tree_.value.shape[2]))
            for tree, leaves in zip(model.estimators_, model.apply(tile.X()).T, strict=True):
                total += tree.tree_.value[leaves, 0]
                yield total

        tiles = sample.tiles(max(1, MOST_LEAVES // sizes.max()))
        means = np.concatenate([_at_sizes(running_totals(tile), sizes) for tile in tiles], axis=1)
        means /= sizes[:, None, None]
        if method == "predict_proba":
            return means
        return model.classes_[means.argmax(axis=2)] if hasattr(model, "classes_") else means[..., 0]


class Boosting(Ensemble):
    name = "boosting"
    covers = "`GradientBoosting` regressors and classifiers, over `n_estimators`"
    pattern = "GradientBoosting(Regressor|Classifier)"
    axes = ("n_estimators",)
    understood = _for_both_tasks("GradientBoosting", f"{_TREES} {_STAGES} alpha init subsample")

    def stages(self, model: Any, sample: Sample, method: str, sizes: np.ndarray) -> np.ndarray:
        if len(sample) == 1:  # scikit-learn's stages lose an axis on a single row
            return self.stages(model, sample.select(sample.rows.repeat(2)), method, sizes)[:, :1]
        stages = _at_sizes(getattr(model, f"staged_{method}")(sample.X()), sizes)
        return stages[..., 0] if stages.shape[2:] == (1,) else stages


class HistogramBoosting(Boosting):
    covers = "`HistGradientBoosting` regressors and classifiers, over `max_iter`"
    pattern = "HistGradientBoosting(Regressor|Classifier)"
    axes = ("max_iter",)
    understood = _for_both_tasks(
        "HistGradientBoosting",
        f"{_COMMON} {_STAGES} max_iter categorical_features class_weight early_stopping "
        "interaction_cst l2_regularization max_bins monotonic_cst quantile scoring",
    )
