"""Picks the best of 100 classifiers that all guess. `python -m benchmarks.useless_candidates`.

The true error is 0.5. The exit status is 1 unless the nested estimate is within 0.01 of it.
"""

import argparse

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

import foldwise as fw

ROWS, CANDIDATES = 100, 100


class SignOfColumn(ClassifierMixin, BaseEstimator):
    def __init__(self, column=0):
        self.column = column

    def fit(self, X, y):
        self.classes_ = np.array([0, 1])
        return self

    def predict(self, X):
        return 1 * (X[:, self.column] > 0)


def estimates(rng):
    """Return the curve's minimum, the nested estimate, and whether its interval covers."""
    X, y = rng.standard_normal((ROWS, CANDIDATES)), rng.integers(2, size=ROWS)
    tuned = fw.Tuned(SignOfColumn(), {"column": range(CANDIDATES)}, cv=2)
    result = fw.assess(tuned, X, y, cv=5, n_jobs=1, progress=False)
    return result.tuning.score, result.score, result.interval.low <= 0.5 <= result.interval.high


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--replications", type=int, default=500)
    count = parser.parse_args().replications
    found = np.array([estimates(np.random.default_rng([0, index])) for index in range(count)])
    means, errors = found.mean(axis=0), found.std(axis=0, ddof=1) / np.sqrt(count)
    for words in zip(
        ["curve's minimum", "nested estimate", "coverage"], means, errors, strict=True
    ):
        print("{}: {:.4f} ± {:.4f}".format(*words))
    return int(abs(means[1] - 0.5) > 0.01)


if __name__ == "__main__":
    raise SystemExit(main())
