import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from problems import keywords, labelled, tables
from refitting import assert_equals_plain_loop, assert_shortcut_changes_nothing
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as Linear
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis as Quadratic
from sklearn.model_selection import KFold, LeaveOneOut
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

import foldwise as fw

FIVE = KFold(5, shuffle=True, random_state=0)
SCALERS = st.sampled_from([None, None, StandardScaler(), StandardScaler(with_mean=False)])
MODELS = [
    (Linear, "svd", {}),
    (Linear, "lsqr", {"model__shrinkage": [None, 0.1, 1]}),
    (Linear, "eigen", {"model__shrinkage": [0.3]}),
    (Quadratic, "svd", {"model__reg_param": [0.0, 0.1, 1.0]}),
    (Quadratic, "svd", {"model__reg_param": [0.5]}),
    (Quadratic, "eigen", {"model__shrinkage": [0.2, 0.7]}),
]


def scaled(model, scaler=None):
    return Pipeline([("scale", scaler), ("model", model)])


def check(model, X, y, grid, cv, **options):
    options = {"shortcut": "discriminant", "metric": "log_loss"} | options
    return assert_equals_plain_loop(model, X, y, grid, cv, **options)


@given(st.data(), st.sampled_from(MODELS), st.integers(2, 3), SCALERS, st.booleans())
def test_discriminants_equal_refitting(data, setting, classes, scaler, has_priors):
    kind, solver, grid = setting
    X, y = data.draw(tables((30, 45), (1, 3), classes))
    priors = np.arange(1, classes + 1) / (classes * (classes + 1) / 2) if has_priors else None
    model = scaled(kind(solver=solver, priors=priors), scaler)
    drawn = data.draw(keywords(len(y), weights=False, loo=len(y) < 36))
    drawn["metric"] = data.draw(st.sampled_from(["error", "log_loss"]))
    try:
        assert_shortcut_changes_nothing(model, X, y, grid, shortcut="discriminant", **drawn)
    except ValueError as error:  # no candidate can be fitted, which refitting must confirm
        for shortcuts in (True, False):
            with pytest.raises(type(error)):
                fw.curve(model, X, y, grid, shortcuts=shortcuts, **drawn)


@pytest.mark.parametrize("cv", [FIVE, LeaveOneOut()])
@pytest.mark.parametrize(("kind", "solver", "grid"), MODELS)
@pytest.mark.parametrize("priors", [None, [0.5, 0.3, 0.2]])
def test_ordinary_data_need_no_refit(cv, kind, solver, grid, priors):
    X, y = labelled(33, 3, classes=3)
    model = scaled(kind(solver=solver, priors=priors))
    assert check(model, X * [1, 3, 9] + 2, y, grid, cv).plan.fits == 0


@pytest.mark.parametrize("cv", [FIVE, LeaveOneOut()])
@pytest.mark.parametrize("scaler", [None, StandardScaler()])
def test_redundant_columns_and_uneven_units_need_no_refit(cv, scaler):
    X, y = labelled(42, 3, classes=3)
    X *= [1, 1e2, 1e5]
    assert check(scaled(Quadratic(), scaler), X, y, {}, cv).plan.fits == 0
    levels = np.eye(5)[np.arange(42) % 4]
    levels[7] = np.eye(5)[4]  # a level that one training set lacks
    redundant = np.column_stack([X, X[:, 0], levels])
    assert check(scaled(Linear(), scaler), redundant, y, {}, cv).plan.fits == 0


@pytest.mark.parametrize(("kind", "solver", "grid"), [MODELS[0], MODELS[2], MODELS[5]])
def test_more_columns_than_rows(kind, solver, grid):
    X, y = labelled(24, 40, classes=3)
    for cv in (FIVE, LeaveOneOut()):
        assert check(scaled(kind(solver=solver)), X, y, grid, cv).plan.fits == 0


def test_weak_directions_are_dropped_as_the_estimator_drops_them():
    X, y = labelled(45, 3, classes=3)
    for cv in (FIVE, LeaveOneOut()):
        check(Linear(tol=0.09), np.column_stack([X, X[:, 0] + 0.05 * X[::-1, 1]]), y, {}, cv)


@pytest.mark.parametrize("model", [Linear(), Quadratic(tol=1e-12)])
def test_an_offset_that_blurs_a_weak_direction_is_refitted(model):
    X, y = labelled(60, 2)
    X[:, 1] = X[:, 0] + 2e-3 * X[:, 1]
    assert [check(model, X + offset, y, {}, FIVE).plan.fits for offset in (0, 1e6)] == [0, 6]


@pytest.mark.parametrize("model", [Linear(), Quadratic()])
def test_rows_on_the_boundary_go_to_the_estimator(model):
    X = np.array([0.1, 0.2, 0.3, 0.3, 0.4, 0.5, 0.3, 0.3])[:, None]
    splits = [(np.arange(6), np.array([6, 7]))]
    curve = assert_shortcut_changes_nothing(
        model, X, [0, 0, 0, 1, 1, 1, 1, 1], {}, shortcut="discriminant", cv=splits, metric="error"
    )
    assert curve.plan.fits == 1


def test_repeated_rows_missing_classes_and_other_steps():
    (X, y), rng = labelled(90, 2, classes=3), np.random.default_rng(0)
    splits = [
        (rng.choice(np.flatnonzero(y[:60] != gone), 60), np.arange(60, 90)) for gone in (0, 9)
    ]
    for model in (Linear(), scaled(Quadratic(), MinMaxScaler())):
        assert_shortcut_changes_nothing(
            model, X, y, {}, shortcut="discriminant", cv=splits, metric="brier"
        )


def test_what_the_estimator_refuses_has_no_score():
    X, y = labelled(60, 2)
    grid = {"reg_param": [0.0, 0.5, 2.0]}
    curve = fw.curve(Quadratic(), np.column_stack([X, X[:, 0]]), y, grid, cv="loo")
    assert np.isnan(curve.scores).tolist() == [True, False, True]
    check(Linear(solver="lsqr"), X, y, {"shrinkage": ["auto", 0.5]}, FIVE)
