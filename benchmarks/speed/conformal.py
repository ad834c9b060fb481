"""Intervals for single predictions."""

import numpy as np
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, LeaveOneOut
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import foldwise as fw
from benchmarks.race import Race, Unavailable
from benchmarks.workloads import workload


def with_mapie(model, cv, X, y, new):
    try:
        from mapie.regression import CrossConformalRegressor
    except ImportError as error:
        raise Unavailable("pip install mapie") from error
    fitted = CrossConformalRegressor(model, 0.9, method="plus", cv=cv).fit_conformalize(X, y)
    return fitted.predict_interval(new)[1][:, :, 0].T


def intervals(name, model, rows, columns, new_rows, folds=None, target=50):
    X, y, _ = workload(rows + new_rows, columns)
    (X, new), y = np.split(X, [rows]), y[:rows]
    ours, theirs = ("loo", LeaveOneOut()) if folds is None else (KFold(folds), KFold(folds))
    return Race(
        f"{'CV+' if folds else 'jackknife+'} for {name}, {rows:,} × {columns:,}, "
        f"{new_rows:,} new rows",
        lambda: fw.Conformal(model, ours).fit(X, y).predict_interval(new),
        {"MAPIE": lambda: with_mapie(model, theirs, X, y, new)},
        target,
    )


def races():
    yield intervals("ridge", Ridge(), 2_000, 30, 1_000)
    yield intervals("scaled ridge", make_pipeline(StandardScaler(), Ridge()), 2_000, 30, 1_000)
    yield intervals("ridge", Ridge(), 200, 1_000, 1_000, target=10)
    yield intervals("ridge", Ridge(), 10_000, 30, 1_000, folds=10, target=10)
