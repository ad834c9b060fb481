"""Seeded data, and hypothesis strategies for awkward data, designs and weights."""

import numpy as np
from hypothesis import strategies as st
from sklearn.model_selection import ShuffleSplit

import foldwise as fw


def linear(n=80, p=4, seed=0, noise=0.5):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p))
    return X, X @ rng.normal(size=p) + noise * rng.normal(size=n)


def labelled(n=120, p=4, classes=2, seed=0):
    X, y = linear(n, p, seed, noise=1.5)
    return X, np.searchsorted(np.quantile(y, np.arange(1, classes) / classes), y)


def _replace(X, column, values):
    X = X.copy()
    X[:, column] = values
    return X


FLAWS = {
    "none": lambda X, rng: X,
    "scales": lambda X, rng: X * 10 ** rng.uniform(-3, 4, X.shape[1]),
    "timestamp": lambda X, rng: _replace(X, 0, 1.7e9 + np.round(5e3 * X[:, 0])),
    "outlier": lambda X, rng: _replace(X, 0, np.r_[X[:-1, 0], 1e7]),
    "duplicate": lambda X, rng: np.column_stack([X, X[:, 0]]),
    "collinear": lambda X, rng: np.column_stack([X, X[:, 0] + 1e-4 * rng.normal(size=len(X))]),
    "constant": lambda X, rng: np.column_stack([X, np.full(len(X), 0.1)]),
    "singleton": lambda X, rng: np.column_stack([X, np.arange(len(X)) == 3]),
    "heavy": lambda X, rng: X * np.exp(1.5 * rng.normal(size=X.shape)),
    "ties": lambda X, rng: np.round(X),
}


@st.composite
def tables(draw, rows=(14, 40), columns=(1, 6), classes=0, flaws=tuple(FLAWS)):
    """Draw X and y, with one of `FLAWS` in X."""
    n, p, seed = draw(st.integers(*rows)), draw(st.integers(*columns)), draw(st.integers(0, 9999))
    X, y = labelled(n, p, classes, seed) if classes else linear(n, p, seed)
    return FLAWS[draw(st.sampled_from(flaws))](X, np.random.default_rng(seed + 1)), y


@st.composite
def keywords(draw, n, weights=True, loo=True):
    """Draw a design, with the groups, times and weights that go with it."""
    rng = np.random.default_rng(draw(st.integers(0, 9999)))
    groups = rng.permutation(n) % 5
    designs = [
        {"cv": 4},
        {"cv": fw.folds(3, repeats=2)},
        {"cv": fw.holdout(0.3)},
        {"cv": 3, "groups": groups},
        {"cv": fw.leave_group_out(), "groups": groups},
        {"cv": fw.rolling(2, gap=1), "time": rng.permutation(n)},
        {"cv": ShuffleSplit(2, train_size=0.6, test_size=0.2, random_state=1)},
        *[{"cv": "loo"}] * (3 * loo),
    ]
    drawn = dict(draw(st.sampled_from(designs)))
    kind = draw(st.sampled_from(["none", "positive", "zeros"])) if weights else "none"
    if kind != "none":
        drawn["sample_weight"] = rng.uniform(0.2, 3, n)
        drawn["sample_weight"][rng.choice(n, 2 * (kind == "zeros"))] = 0
    return drawn


def followed(n, columns=3, seed=0, ties=False, competing=False):
    """Return X, and times to an event whose hazard rises with the first column."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, columns))
    ends = rng.exponential([np.full(n, 2), np.exp(-X[:, 0]), np.exp(1 + X[:, 1])][: 2 + competing])
    times = np.ceil(4 * ends.min(axis=0)) / 4 if ties else ends.min(axis=0)
    return X, fw.survival(times, ends.argmin(axis=0), 1, 2 if competing else None)
