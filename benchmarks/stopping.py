"""Sets the iterative shortcuts beside refitting, on random problems that are hard to solve."""

import sys
import warnings

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.linear_model import ElasticNet, LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import foldwise as fw

SOLVERS = ["lbfgs"] * 4 + ["saga", "saga", "sag", "liblinear", "newton-cg", "newton-cholesky"]


def problem(rng):
    """Return a model, its knob's values, X, y and any weights."""
    n, p = rng.choice([40, 150, 600]), rng.choice([3, 12, 40, 300], p=[0.3, 0.35, 0.25, 0.1])
    shared = rng.choice([0, 0.5, 0.99])
    X = shared * rng.normal(size=(n, 1)) + np.sqrt(1 - shared**2) * rng.normal(size=(n, p))
    X = rng.choice([lambda x: x, np.exp, lambda x: 1.0 * (x > 1)])(X)
    signal = X[:, :3] @ rng.normal(size=3)
    y = signal / (signal.std() or 1) + rng.choice([0.01, 0.3, 2]) * rng.normal(size=n)
    X = X * rng.choice([1, 0.01, 100], p=[0.6, 0.2, 0.2]) ** rng.random(p) + rng.choice([0, 0, 20])
    settings = {"tol": rng.choice([1e-4] * 4 + [1e-2, 1e-7]), "random_state": 0}
    if rng.random() < 0.3:
        settings["max_iter"] = int(rng.choice([10, 2000]))
    family = rng.choice(["logistic", "lasso", "ridge"], p=[0.6, 0.3, 0.1])
    if family == "logistic":
        cuts = [[0.5], [0.85], [0.3, 0.7]][rng.integers(3)]
        y, solver = np.digitize(y, np.quantile(y, cuts)), str(rng.choice(SOLVERS))
        solver = "lbfgs" if solver == "liblinear" and len(cuts) > 1 else solver
        share = int(solver in ("saga", "liblinear") and rng.random() < 0.5)
        model, name = LogisticRegression(solver=solver, l1_ratio=share, **settings), "C"
    elif family == "lasso":
        y = y * rng.choice([1, 1e4])
        model, name = ElasticNet(l1_ratio=rng.choice([1, 0.5]), **settings), "alpha"
    else:
        X, model, name = sparse.csr_array(X), Ridge(tol=settings["tol"]), "alpha"
    steps = [StandardScaler()] if family != "ridge" and rng.random() < 0.5 else []
    model = make_pipeline(*steps, model)
    grid = {f"{model.steps[-1][0]}__{name}": np.geomspace(1e-3, 1e3, 7)}
    return family, model, grid, X, y, rng.lognormal(0, 1.5, n) if rng.random() < 0.25 else None


def main(count=300, first=0):
    rows = []
    for seed in range(int(first), int(first) + int(count)):
        family, model, grid, X, y, weights = problem(np.random.default_rng(seed))
        keywords = {"cv": 4, "sample_weight": weights, "train": False, "n_jobs": 1}
        with warnings.catch_warnings(action="ignore"):
            fast, slow = (
                fw.curve(model, X, y, grid, shortcuts=s, **keywords) for s in (True, False)
            )
        gap = np.nanmax(np.abs(fast.scores / slow.scores - 1))
        rows.append((family, seed, gap, gap > 0.01, fast.plan.fits / slow.plan.fits))
    table = pd.DataFrame(rows, columns=["family", "seed", "gap", "over 1%", "share of the fits"])
    figures = {"seed": "count", "gap": "max", "over 1%": "sum", "share of the fits": "mean"}
    print(table.groupby("family").agg(figures), table.nlargest(8, "gap"), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
