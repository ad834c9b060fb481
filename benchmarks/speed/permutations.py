"""The permutation test."""

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.model_selection import PredefinedSplit, permutation_test_score

import foldwise as fw
from benchmarks.race import Race
from benchmarks.workloads import workload
from foldwise.designs.shuffle import Shuffle
from foldwise.engine.execution.running import Execution
from foldwise.outcomes import data_of

DRAWS = 999


class Replay(np.random.RandomState):
    """Hands scikit-learn foldwise's own permutations, so that every null score can be compared."""

    def __init__(self, orders):
        super().__init__(0)
        self.orders = iter(orders)

    def permutation(self, _):
        return next(self.orders)


def races():
    X, y, folds = workload(1_000, 30)
    shuffle = Shuffle.of(data_of([Ridge()], X, y))
    orders = [shuffle.sources(Execution().seed_for(draw)) for draw in range(DRAWS)]

    def ours():
        result = fw.chance_test(Ridge(), X, y, draws=DRAWS, cv=fw.given(folds))
        return np.r_[result.score, result.null_scores]

    def peer(n_jobs):
        score, null, _ = permutation_test_score(
            Ridge(),
            X,
            y,
            cv=PredefinedSplit(folds),
            n_permutations=DRAWS,
            scoring="neg_mean_squared_error",
            random_state=Replay(orders),
            n_jobs=n_jobs,
        )
        return -np.r_[score, null]

    yield Race(
        f"{DRAWS} permutations of ridge, 1,000 × 30, 10 folds",
        ours,
        {
            "permutation_test_score": lambda: peer(None),
            "permutation_test_score(n_jobs=-1)": lambda: peer(-1),
        },
        target=100,
    )
