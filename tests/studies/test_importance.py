"""Held-out permutation importance."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVR

import foldwise as fw

RNG = np.random.default_rng(0)
X = RNG.normal(size=(600, 3))
Y = X @ [1, 0, 2] + RNG.normal(size=600)


@pytest.mark.parametrize(
    ("model", "y", "scoring"),
    [
        (Ridge(), Y, "neg_mean_squared_error"),
        (LogisticRegression(), Y > 0, "roc_auc"),
        (Ridge(), np.c_[Y, X[:, 0]], "neg_mean_absolute_error"),
    ],
    ids=["numbers", "classes", "several"],
)
def test_it_is_scikit_learn_s_on_each_split(model, y, scoring):
    found = fw.importance(model, X, y, cv=KFold(2), metric=scoring, shuffles=20)
    keywords = {"scoring": scoring, "n_repeats": 20, "random_state": 0}
    theirs = [
        permutation_importance(model.fit(X[a], y[a]), X[b], y[b], **keywords).importances_mean
        for a, b in KFold(2).split(X)
    ]
    ours = pd.Series(found.worsens, found.columns).sort_index()
    assert ours.tolist() == pytest.approx(np.mean(theirs, axis=0), rel=0.06, abs=0.005)


def test_frames_keep_their_types():
    polars = pytest.importorskip("polars")
    columns = {"kind": np.where(X[:, 2] > 0, "a", "b"), "count": np.arange(600), "x": X[:, 0]}
    encoder = make_column_transformer((OneHotEncoder(), ["kind"]), remainder="passthrough")
    frames = (
        pd.DataFrame(columns, index=np.arange(600) % 7).astype({"kind": "category"}),
        polars.DataFrame(columns).cast({"kind": polars.Categorical}),
    )
    first, second = (fw.importance(make_pipeline(encoder, Ridge()), f, Y, cv=2) for f in frames)
    assert first.columns == second.columns == ["kind", "x", "count"]
    np.testing.assert_allclose(first.worsens, second.worsens)


def test_sparse_rows_scorers_and_further_metrics():
    plain = fw.importance(Ridge(), X, Y, cv=3, metric=["mse", "r2"])
    found = fw.importance(
        Ridge(), sparse.csr_array(X), Y, cv=3, metric=lambda m, X, y: m.score(X, y)
    )
    np.testing.assert_allclose(found.worsens, plain["r2"].worsens, atol=1e-4)


def test_a_time_to_an_event():
    rng = np.random.default_rng(1)
    y = fw.survival(rng.exponential(np.exp(X[:, 1])), rng.random(600) < 0.7)
    for model, horizon in [(fw.Cox(), None), (fw.Cox(), 1), (LogisticRegression(), 1)]:
        found = fw.importance(model, X, y, cv=3, horizon=horizon)
        assert found.columns[0] == "x1" and found.worsens[0] > 10 * abs(found.worsens[1])


def test_a_column_that_describes_groups_counts():
    groups = np.arange(600) % 6
    level = (groups - 2.5) / groups.std()
    found = fw.importance(Ridge(), np.c_[level, X[:, 0]], 2 * level + X[:, 0], groups=groups)
    assert found.worsens == pytest.approx([8, 2], rel=0.15)


def test_refusals():
    with pytest.raises(fw.FoldwiseError, match="fewer folds"):
        fw.importance(Ridge(), X, Y, cv="loo")
    with pytest.raises(fw.FoldwiseError, match="kernel"):
        fw.importance(SVR(kernel="precomputed"), X[:50] @ X[:50].T, Y[:50])
