import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from problems import keywords, labelled, linear, tables
from refitting import assert_equals_plain_loop, assert_shortcut_changes_nothing
from scipy.spatial.distance import cdist
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GroupKFold, KFold, LeaveOneOut
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import foldwise as fw
from foldwise.families.neighbours.nearest import Index

FIVE = KFold(5, shuffle=True, random_state=0)
WEIGHTS = ["uniform", "distance"]
SCALERS = st.sampled_from([None, StandardScaler(), StandardScaler(with_mean=False)])
SETTINGS = st.fixed_dictionaries(
    {
        "weights": st.sampled_from(WEIGHTS),
        "p": st.sampled_from([2, 2, 2, 1, 3, np.inf]),
        "algorithm": st.sampled_from(["auto", "auto", "brute", "ball_tree"]),
        "leaf_size": st.sampled_from([2, 30]),
    }
)


def scaled(model, scaler=None):
    return Pipeline([("scale", scaler), ("model", model)])


def sizes(*values):
    return {"model__n_neighbors": values}


def with_twins(X, y, seed=0):
    """Repeat some rows, half of them with their own targets."""
    rng = np.random.default_rng(seed)
    twins = rng.choice(len(y), len(y) // 2)
    targets = np.where(rng.random(len(twins)) < 0.5, y[twins], y[: len(twins)])
    return np.vstack([X, X[twins]]), np.r_[y, targets]


@given(st.data(), st.sampled_from([0, 2, 3]), SCALERS, SETTINGS, st.booleans())
def test_neighbours_equal_refitting(data, classes, scaler, settings, twins):
    table = data.draw(tables((18, 24), (1, 4), classes) | tables((18, 24), (16, 18), classes))
    X, y = with_twins(*table) if twins else table
    kind = KNeighborsClassifier if classes else KNeighborsRegressor
    assert_shortcut_changes_nothing(
        *(scaled(kind(**settings), scaler), X, y, sizes(1, 4, 2)),
        shortcut="neighbours",
        metric=data.draw(st.sampled_from(["error", "brier"] if classes else ["mse"])),
        **data.draw(keywords(len(y), weights=False, loo=len(y) < 21)),
    )


@pytest.mark.parametrize("cv", [FIVE, LeaveOneOut()])
@pytest.mark.parametrize("scaler", [None, StandardScaler()])
@pytest.mark.parametrize("weights", WEIGHTS)
def test_untied_data_need_no_refit(cv, scaler, weights):
    X, y = linear(40, 3)
    model = scaled(KNeighborsRegressor(weights=weights), scaler)
    curve = assert_equals_plain_loop(
        model, X * [1, 5, 30], y, sizes(1, 9), cv, shortcut="neighbours"
    )
    assert curve.plan.fits == 0


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize("columns", [2, 20])
@pytest.mark.parametrize("scaler", [None, StandardScaler()])
def test_ties_are_broken_as_the_estimator_breaks_them(weights, columns, scaler):
    X, y = labelled(200, columns, classes=3)
    model = scaled(KNeighborsClassifier(weights=weights), scaler)
    curve = assert_equals_plain_loop(
        model,
        np.round(X),
        np.array(["pear", "apple", "fig"])[y],
        sizes(1, 2, 6, 90),
        FIVE,
        shortcut="neighbours",
    )
    assert curve.plan.fits <= 2 * 6


def test_copies_of_a_row_are_no_tie():
    (X, y), rng = linear(60), np.random.default_rng(0)
    splits = [(rng.choice(40, 40), np.arange(40, 60)) for _ in range(3)]
    curve = assert_shortcut_changes_nothing(
        scaled(KNeighborsRegressor()), X, y, sizes(1, 2, 3, 8), shortcut="neighbours", cv=splits
    )
    assert curve.plan.fits == 0


@pytest.mark.parametrize("columns", [2, 12])
def test_groups_whose_neighbours_are_all_their_own(columns):
    X, y = linear(1600, columns)
    groups = np.arange(1600) % 8
    X += 20 * np.random.default_rng(1).normal(size=(8, columns))[groups]
    model = scaled(KNeighborsRegressor(), StandardScaler())
    curve = assert_equals_plain_loop(
        model, X, y, sizes(3, 10), GroupKFold(4), shortcut="neighbours", groups=groups
    )
    assert curve.plan.fits == 0


@pytest.mark.parametrize(("cv", "most"), [(4, 15), ("loo", 19)])
def test_more_neighbours_than_rows_fail_as_the_estimator_does(cv, most):
    model, (X, y) = scaled(KNeighborsRegressor()), linear(20)
    curve = assert_shortcut_changes_nothing(
        model, X, y, sizes(2, most + 1, most), shortcut="neighbours", cv=cv
    )
    assert np.isnan(curve.scores).tolist() == [False, True, False]
    with pytest.raises(ValueError, match="fewer rows than n_neighbors"):
        fw.assess(KNeighborsRegressor(most + 1), X, y, cv=cv)


def test_frames_single_precision_and_other_settings():
    X, y = linear(60, 2)
    frame = pd.DataFrame(X, columns=["a", "b"]).assign(town=["x", "y", "z"] * 20)
    columns = make_column_transformer((StandardScaler(), ["a", "b"]), (OneHotEncoder(), ["town"]))
    grid = sizes(1, 5) | {"model__weights": WEIGHTS}
    model = scaled(KNeighborsRegressor(), columns)
    assert_equals_plain_loop(model, frame, y, grid, FIVE, shortcut="neighbours")
    twice = scaled(scaled(KNeighborsRegressor(), StandardScaler()), columns)
    nested = {"model__model__n_neighbors": [1, 5]}
    assert_equals_plain_loop(twice, frame.round(), y, nested, FIVE, shortcut="neighbours")
    model, single = scaled(KNeighborsRegressor(), StandardScaler()), X.round(1).astype(np.float32)
    assert_equals_plain_loop(model, single, y, grid, FIVE, shortcut="neighbours", rtol=1e-4)
    other = scaled(KNeighborsRegressor(metric="canberra"))
    assert (
        "canberra" in assert_equals_plain_loop(other, X, y, grid, FIVE, shortcut=None).plan.reason
    )


@pytest.mark.parametrize("factor", [1e-170, 1e20, [[1e200]] + [[1.0]] * 39])
def test_values_whose_squares_are_not_numbers(factor):
    (X, y), model = linear(40, 2), scaled(KNeighborsRegressor())
    assert_shortcut_changes_nothing(model, X * factor, y, sizes(1, 3), shortcut="neighbours", cv=3)


def test_threads_change_nothing():
    X, y = linear(3000, 6)
    model, grid = scaled(KNeighborsRegressor(), StandardScaler()), sizes(1, 7, 60)
    one, two = (fw.curve(model, X.round(1), y, grid, cv=5, n_jobs=jobs) for jobs in (1, 2))
    np.testing.assert_array_equal(one.fold_scores, two.fold_scores)
    assert one.plan == two.plan


@pytest.mark.parametrize(("rows", "columns"), [(50, 3), (1003, 9), (2000, 2)])
@pytest.mark.parametrize(("power", "rough"), [(2, True), (2, False), (1, False)])
def test_nothing_nearer_than_the_horizon_is_missed(rows, columns, power, rough):
    points = linear(rows, columns)[0]
    found = Index(points, power, rows, rough).nearest(points[:40], 7)
    squares = cdist(points[:40], points, "minkowski", p=power) ** 2
    np.put_along_axis(squares, found.rows, np.inf, axis=1)
    assert (squares.min(axis=1) >= found.horizon).all()
    np.testing.assert_allclose(squares.min(axis=1), found.horizon, rtol=1e-3)


@pytest.mark.parametrize("cv", [5, "loo", fw.bootstrap(3)], ids=["folds", "loo", "draws"])
@pytest.mark.parametrize("kind", ["plain", "far out", "ties", "a row of zeros"])
def test_cosine_equals_refitting(kind, cv):
    rng = np.random.default_rng(5)
    X = rng.normal(size=(70, 4))
    y = X[:, 0] + rng.normal(size=70)
    X = {"far out": X + 1e6, "ties": X.round() + 0.5}.get(kind, X)
    X[0] *= kind != "a row of zeros"
    model, grid = KNeighborsRegressor(metric="cosine"), {"n_neighbors": [1, 4, 9]}
    assert_shortcut_changes_nothing(model, X, y, grid, shortcut="neighbours", cv=cv)
