"""The bias-variance decomposition beside mlxtend's, and smoothing splines beside R's."""

import numpy as np
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import PolynomialFeatures

import foldwise as fw
from benchmarks.r_peer import in_r
from benchmarks.race import Race, Unavailable

DEGREES, ROWS, REPEATS = range(1, 11), 100, 200


def polynomial(basis):
    return Pipeline([("basis", basis), ("model", LinearRegression())])


def decomposition():
    """mlxtend resamples one training set, so foldwise is given the world that does the same.

    The two draw different resamples, and high degrees have heavy tails, so the answer that is
    compared is the median error over the degrees, to Monte Carlo precision.
    """
    X, y = fw.simulate.smooth().draw(ROWS + 2_000)
    order = np.argsort(X[:, 0])
    world = fw.simulate.World(
        lambda points: np.interp(points[:, 0], X[order, 0], y[order]),
        noise=0,
        draw_x=lambda rng, n: X[rng.integers(ROWS, size=n)],
    )

    def ours():
        model, grid = polynomial(fw.OrthogonalPolynomial()), {"basis__degree": DEGREES}
        return np.median(fw.bias_variance(model, world, grid, ROWS, REPEATS, at=X[ROWS:]).error)

    def mlxtend():
        try:
            from mlxtend.evaluate import bias_variance_decomp
        except ImportError as error:
            raise Unavailable("needs mlxtend") from error
        rows = X[:ROWS], y[:ROWS], X[ROWS:], y[ROWS:]
        models = (polynomial(PolynomialFeatures(d, include_bias=False)) for d in DEGREES)
        return np.median([bias_variance_decomp(m, *rows, "mse", REPEATS, 0)[0] for m in models])

    work = f"bias and variance, {len(DEGREES)} degrees × {REPEATS} fits"
    return Race(work, ours, {"mlxtend": mlxtend}, target=20, tolerance=0.02)


def splines():
    """R rounds a third to 0.333 in its penalty and finds df loosely, hence the tolerance."""
    X, y = fw.simulate.wiggly().draw(1_000)
    dfs, folds = np.arange(3, 23), np.arange(len(y)) % 10
    code = """sapply(dfs, function(df) mean(unlist(lapply(0:9, function(k) {
        fit <- smooth.spline(x[folds != k], y[folds != k], df = df, all.knots = TRUE,
                             control.spar = list(high = 2.5))
        (predict(fit, x[folds == k])$y - y[folds == k])^2 }))))"""
    return Race(
        "smoothing spline, 20 values of df, 10 folds, 1,000 rows",
        lambda: (
            fw.curve(
                fw.SmoothingSpline(), X, y, {"df": dfs}, cv=fw.given(folds), train=False
            ).scores
        ),
        {"R smooth.spline": in_r("stats", code, x=X[:, 0], y=y, folds=folds, dfs=dfs)},
        target=1,
        tolerance=5e-3,
    )


def races():
    yield decomposition()
    yield splines()
