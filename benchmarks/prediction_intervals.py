"""How many of a population's outcomes lie in 90% prediction intervals, for least squares.

python -m benchmarks.prediction_intervals [DRAWS]
"""

import sys

import numpy as np
from sklearn.linear_model import LinearRegression

import foldwise as fw
from benchmarks.populations import GROUPED, LIGHT, SKEWED, UNBOUNDED
from foldwise.saved.errors import Errors

SIZES = (100, 500, 2_000)


def coverage(population, rows, rng):
    """Return the shares that CV+, jackknife+ and a saved model cover, after one sample."""
    size = rows
    if population in GROUPED:
        size = max(2, round(rows * len(population.members) / len(population.y)))
    X, y, keywords = population.draw(size, rng)
    new = rng.integers(len(population.y), size=500)
    model, X_new, y_new = LinearRegression(), population.X[new], population.y[new]
    fitted = [fw.Conformal(model, cv, n_jobs=1).fit(X, y, **keywords) for cv in (None, "loo")]
    assessment = fw.assess(model, X, y, interval=None, train=False, n_jobs=1, **keywords)
    ends = [each.predict_interval(X_new) for each in fitted]
    ends.append(Errors.of(assessment).ends(fitted[0].predict(X_new), 0.9))
    return [np.mean((low <= y_new) & (y_new <= high)) for low, high in ends]


def main(draws=20):
    print("| population | CV+ | jackknife+ | saved model |\n|---|---|---|---|")
    for population in (*SKEWED, *LIGHT, *UNBOUNDED, *GROUPED):
        rng = np.random.default_rng(0)
        shares = [  # small samples vary more, and cost less
            np.mean([coverage(population, n, rng) for _ in range(draws * (1 + 200 // n))], axis=0)
            for n in SIZES
        ]
        cells = (", ".join(f"{100 * share:.1f}" for share in each) for each in np.transpose(shares))
        print(f"| {population.name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
