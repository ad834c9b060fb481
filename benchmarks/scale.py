"""Time and extra memory of each study, at a usual size and at ten times that.

`python -m benchmarks.scale [NAME ...]` runs each in a fresh process, on Linux.
"""

import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from joblib.externals.loky import get_reusable_executor
from sklearn.linear_model import Lasso, LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor

import foldwise as fw
from benchmarks.race import duration
from benchmarks.workloads import workload

COLUMNS = 20
ALPHAS = {"alpha": np.geomspace(1e-2, 1e6, 100)}
FEW = {"alpha": np.geomspace(1e-3, 1, 20)}


def linear_world():
    return fw.simulate.World(lambda X: X.sum(axis=1), 1.0, lambda rng, n: rng.normal(size=(n, 20)))


# By name: the usual number of rows, and the study.
STUDIES = {
    "ridge curve, 10 folds": (1_000_000, lambda X, y: fw.curve(Ridge(), X, y, ALPHAS)),
    "ridge curve, leave-one-out": (
        1_000_000,
        lambda X, y: fw.curve(Ridge(), X, y, ALPHAS, cv="loo"),
    ),
    "lasso curve": (100_000, lambda X, y: fw.curve(Lasso(), X, y, FEW)),
    "neighbours curve": (
        2_000,
        lambda X, y: fw.curve(KNeighborsRegressor(), X, y, {"n_neighbors": range(1, 21)}),
    ),
    "assess, ridge": (100_000, lambda X, y: fw.assess(Ridge(), X, y)),
    "assess, logistic AUC": (
        20_000,
        lambda X, y: fw.assess(LogisticRegression(), X, y > 0, metric="auc"),
    ),
    "assess, tuned ridge": (20_000, lambda X, y: fw.assess(fw.Tuned(Ridge(), ALPHAS), X, y)),
    "assess, bootstrap": (5_000, lambda X, y: fw.assess(Ridge(), X, y, cv=fw.bootstrap())),
    "validate": (100_000, lambda X, y: fw.validate(Ridge().fit(X[:99], y[:99]), X, y)),
    "size_curve": (20_000, lambda X, y: fw.size_curve(Ridge(), X, y)),
    "compare": (20_000, lambda X, y: fw.compare({"a": Ridge(), "b": Lasso(0.1)}, X, y)),
    "chance_test": (5_000, lambda X, y: fw.chance_test(Ridge(), X, y)),
    "coefficients, bootstrap": (
        2_000,
        lambda X, y: fw.coefficients(Ridge(), X, y, method="bootstrap"),
    ),
    "audit, 10 sites": (10_000, lambda X, y: fw.audit(Ridge(), X, y, sites=np.arange(len(y)) % 10)),
    "bias_variance": (500, lambda X, y: fw.bias_variance(Ridge(), linear_world(), FEW, n=len(y))),
    "compare_designs": (
        500,
        lambda X, y: fw.compare_designs(Ridge(), linear_world(), FEW, n=len(y)),
    ),
}


def megabytes(field):
    status = Path("/proc/self/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) / 1024


def measure(name, rows):
    """Return the seconds and the peak of extra resident memory."""
    X, y, _ = workload(rows, COLUMNS)
    study = STUDIES[name][1]
    study(X[:300], y[:300])  # imports and compiled kernels
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    before, start = megabytes("VmRSS"), time.perf_counter()
    study(X, y)
    measured = time.perf_counter() - start, megabytes("VmHWM") - before
    get_reusable_executor(reuse=True).shutdown()  # or this process would wait for its idle workers
    return measured


def main():
    print("| study | rows | time | extra memory | ten times the rows | extra memory |")
    print("|---" * 6 + "|")
    for name, (rows, _) in STUDIES.items():
        if len(sys.argv) == 1 or any(word in name for word in sys.argv[1:]):
            cells = [name, f"{rows:,}"]
            for size in (rows, 10 * rows):
                with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
                    seconds, extra = fresh.submit(measure, name, size).result()
                cells += [duration(seconds), f"{extra:,.0f} MB"]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
