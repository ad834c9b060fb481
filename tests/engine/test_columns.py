"""The usual encodings, against scikit-learn's own transformers."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from refitting import assert_equals_plain_loop, assert_shortcut_changes_nothing
from scipy import sparse
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import foldwise as fw
from foldwise.engine.columns import Columns, Unusual, branches_of
from foldwise.engine.steps import Step
from foldwise.models.encoder import TableEncoder


def table(seed, n=130, labels=4):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "a": rng.normal(50, 9, n).round(),
            "b": rng.normal(size=n),
            "kind": rng.choice([f"k{each}" for each in range(labels)], n),
            "sex": pd.Categorical(rng.choice(["m", "f"], n), ["m", "f"]),
            "count": rng.poisson(3, n),
        }
    )
    y = frame["a"] / 9 + frame["b"] + (frame["kind"] == "k1") + rng.normal(size=n)
    frame[["a", "kind"]] = frame[["a", "kind"]].mask(rng.random((n, 2)) < 0.1)
    frame.loc[3, "kind"] = "rare"
    return frame, y.to_numpy()


def transformer(fill="median", label_fill="most_frequent", remainder="drop", **encoding):
    numbers = make_pipeline(SimpleImputer(strategy=fill), StandardScaler())
    imputer = [SimpleImputer(strategy=label_fill)] if label_fill else []
    labels = make_pipeline(*imputer, OneHotEncoder(**{"handle_unknown": "ignore"} | encoding))
    return make_column_transformer(
        (numbers, make_column_selector(dtype_include=float)),
        (labels, ["kind", "sex"]),
        remainder=remainder,
    )


@settings(max_examples=40)
@given(
    st.integers(0, 10**6),
    st.sampled_from(["mean", "median", "most_frequent", "constant"]),
    st.sampled_from([None, "most_frequent", "constant"]),
    st.sampled_from(["drop", "passthrough"]),
    st.sampled_from([None, "first", "if_binary"]),
    st.sampled_from([3, 25]),
)
def test_output_is_the_transformer_s(seed, fill, label_fill, remainder, drop, labels):
    X, _ = table(seed, labels=labels)
    step = Step("", transformer(fill, label_fill, remainder, drop=drop), {})
    columns = Columns(step, branches_of(step), X)
    rows = np.r_[np.arange(0 if drop else 20, 130), 50, 50]
    found, expected = columns.learn(rows), step.build(None).fit(X.iloc[rows]).transform(X)
    assert sparse.issparse(found) == sparse.issparse(expected)
    assert abs(found - expected).max() < 1e-12


def test_what_only_the_transformer_can_say_is_left_to_it():
    X, y = table(0)
    step = Step("", transformer(handle_unknown="error"), {})
    with pytest.raises(Unusual):
        Columns(step, branches_of(step), X).learn(np.arange(20, 130))
    with pytest.raises(ValueError, match="unknown categories"):
        fw.assess(make_pipeline(step.estimator, Ridge()), X, y)
    assert branches_of(Step("", transformer(min_frequency=3), {})) is None


@pytest.mark.parametrize(
    "cv", [5, fw.bootstrap(3), fw.holdout()], ids=["folds", "draws", "holdout"]
)
@pytest.mark.parametrize("kind", ["frame", "None for a gap", "array", "classes"])
def test_scores_are_those_of_refitting(kind, cv):
    X, y = table(1)
    model, grid, first = Ridge(), {"ridge__alpha": [0.1, 10]}, transformer()
    if kind == "None for a gap":
        X["kind"] = X["kind"].astype(object).where(X["kind"].notna(), None)
        first = transformer(label_fill=None)
    elif kind == "array":
        X, first = X[["a", "b"]].to_numpy(), SimpleImputer()
    elif kind == "classes":
        model, grid, y = LogisticRegression(tol=1e-10), {"logisticregression__C": [0.1, 1]}, y > 6
    shortcut = "logistic" if kind == "classes" else "least squares"
    keywords = {"cv": cv, "sample_weight": np.arange(130) % 3 + 1.0, "rtol": 1e-6}
    found = assert_shortcut_changes_nothing(
        make_pipeline(first, model), X, y, grid, shortcut=shortcut, **keywords
    )
    assert "read once" in found.plan.reason


@pytest.mark.parametrize("cv", [fw.folds(4), fw.bootstrap(3)], ids=["folds", "draws"])
def test_the_commands_encoder_learns_from_training_rows_alone(cv):
    rng = np.random.default_rng(0)
    X, y = rng.poisson(2, (60, 3)).astype(float), rng.normal(size=60)
    X[::4, 0], X[7, 1], X[9, 2] = np.nan, np.nan, 40  # a lone gap, and a lone level
    model = make_pipeline(TableEncoder([1, 2]), StandardScaler(), Ridge())
    grid = {"ridge__alpha": [0.1, 10]}
    found = assert_equals_plain_loop(model, X, y, grid, cv, shortcut="least squares")
    assert "read once" in found.plan.reason


def test_other_rows_go_through_the_transformer_itself():
    X, y = table(2)
    fast, slow = (
        fw.importance(make_pipeline(transformer(), Ridge()), X, y, cv=3, shortcuts=each).worsens
        for each in (True, False)
    )
    np.testing.assert_allclose(fast, slow, atol=1e-9)
