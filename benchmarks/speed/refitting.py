"""Models that have no shortcut, from a job of milliseconds to one of seconds."""

from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor

import foldwise as fw
from benchmarks.race import Race
from benchmarks.workloads import grid_search, workload


def race(name, model, grid, rows):
    X, y, folds = workload(rows, 10)
    return Race(
        f"no shortcut: {name}, {rows:,} × 10",
        lambda: fw.curve(model, X, y, grid, cv=fw.given(folds), train=False).scores,
        grid_search(model, X, y, grid, folds),
        target=1,
    )


def races():
    tree = DecisionTreeRegressor(random_state=0)
    yield race("tree, 3 depths", tree, {"max_depth": [1, 2, 3]}, 200)
    yield race("tree, 8 depths", tree, {"max_depth": range(1, 9)}, 3_000)
    yield race("sigmoid SVR, 3 values of C", SVR(kernel="sigmoid"), {"C": [0.1, 1, 10]}, 3_000)
