"""Nearest neighbours, subset selection, discriminant analysis, and boosting."""

from pathlib import Path

import pandas as pd
from sklearn.base import is_classifier
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.neighbors import KNeighborsRegressor

import foldwise as fw
from benchmarks.r_peer import in_r
from benchmarks.race import Race
from benchmarks.workloads import grid_search, workload

HITTERS = Path(__file__).parents[3] / "shared" / "data" / "hitters.csv"
TEN_SIZES = {"n_estimators": range(10, 101, 10)}
LEAPS = """
errors <- numeric({most})
for (fold in 0:9) {{
  out <- folds == fold
  fit <- regsubsets(X[!out, ], y[!out], nvmax = {most}, method = "{method}", really.big = TRUE)
  slopes <- coef(fit, 1:{most})
  tested <- cbind(1, X[out, ]); colnames(tested) <- c("(Intercept)", colnames(X))
  for (size in 1:{most}) {{
    predicted <- tested[, names(slopes[[size]])] %*% slopes[[size]]
    errors[size] <- errors[size] + sum((y[out] - predicted)^2)
  }}
}}
errors / length(y)
"""


def searched(name, estimator, shape, grid, target=2, decimals=None):
    """Race `GridSearchCV` on all cores, which is its fastest on work of these sizes."""
    classify = is_classifier(estimator)
    X, y, folds = workload(*shape, classes=classify)
    X = X if decimals is None else X.round(decimals)
    metric, scoring = ("accuracy",) * 2 if classify else ("mse", "neg_mean_squared_error")
    peers = grid_search(estimator, X, y, grid, folds, scoring)
    del peers["GridSearchCV"]
    return Race(
        f"{name}, {shape[0]:,} × {shape[1]:,}, 10 folds",
        lambda: fw.curve(estimator, X, y, grid, cv=fw.given(folds), metric=metric).scores,
        peers,
        target,
    )


def selection(method, name, X, y, folds, most):
    model = fw.BestSubset() if method == "exhaustive" else fw.Stepwise(direction=method)
    code = 'colnames(X) <- paste0("x", 1:ncol(X))' + LEAPS.format(method=method, most=most)
    return Race(
        f"{'best subset' if method == 'exhaustive' else method}, {name}, {most} sizes, 10 folds",
        lambda: fw.curve(model, X, y, {"size": range(1, most + 1)}, cv=fw.given(folds)).scores,
        {"leaps in a loop": in_r("leaps", code, X=X, y=y, folds=folds)},
        target=2,
    )


def hitters():
    """Return Hitters, which the project may not redistribute, or else data of its shape."""
    X, y, folds = workload(263, 19)
    if not HITTERS.exists():
        return "263 × 19", X, y, folds
    table = pd.read_csv(HITTERS).dropna()
    y = table.pop("Salary").to_numpy()
    return "Hitters", pd.get_dummies(table, drop_first=True).to_numpy(float), y, folds


def races():
    fifty, ten = {"n_neighbors": range(1, 51)}, {"n_neighbors": range(1, 11)}
    neighbours = KNeighborsRegressor()
    yield searched("neighbours, k = 1 to 50", neighbours, (10_000, 10), fifty, target=70)
    yield searched("neighbours with ties, k = 1 to 10", neighbours, (3_000, 3), ten, decimals=0)
    yield searched("neighbours, one k", neighbours, (100_000, 2), {})
    yield selection("exhaustive", *hitters(), most=19)
    yield selection("backward", "2,000 × 100", *workload(2_000, 100), most=100)
    yield searched("linear discriminant", LinearDiscriminantAnalysis(), (20_000, 20), {})
    boosting = GradientBoostingRegressor(random_state=0)
    yield searched("boosting, ten sizes up to 100 trees", boosting, (500, 10), TEN_SIZES, target=3)
