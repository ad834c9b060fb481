import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from problems import keywords, linear, tables
from refitting import assert_equals_plain_loop, assert_shortcut_changes_nothing
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import foldwise as fw
from foldwise.stages.freezing import frozen, through

NAME = "partial least squares"
THREE = KFold(3, shuffle=True, random_state=0)
SCALERS = st.sampled_from([[], [StandardScaler()], [StandardScaler(with_std=False)]])


def with_more_targets(X, y):
    noise = np.random.default_rng(1).normal(size=(len(y), 2))
    return np.column_stack([y, 10 * noise[:, 0] + 5 * y, noise[:, 1] + np.tanh(X[:, 1])])


@given(st.data(), tables((20, 50), (4, 6)) | tables((14, 20), (12, 40)), SCALERS)
def test_equals_refitting(data, table, scaler):
    X, y = table
    scale, several = data.draw(st.booleans()), data.draw(st.booleans())
    model = make_pipeline(*scaler, PLSRegression(scale=scale))
    drawn = data.draw(keywords(len(y), loo=len(y) < 16))
    y, grid = with_more_targets(X, y) if several else y, {"plsregression__n_components": [3, 1, 4]}
    assert_shortcut_changes_nothing(model, X, y, grid, shortcut=NAME, weight_fit=False, **drawn)


@pytest.mark.parametrize("shape", [(400, 30), (45, 120)])
@pytest.mark.parametrize("scale", [True, False])
def test_ordinary_data_needs_no_refit_even_once_converged(shape, scale):
    X, y = linear(*shape)
    X[:, 3] = 0.1
    model, grid = PLSRegression(scale=scale), {"n_components": [1, 4, 25]}
    assert assert_equals_plain_loop(model, X + 5, y, grid, THREE, shortcut=NAME).plan.fits == 0


def test_several_targets_need_no_refit():
    X, y = linear(90, 8)
    Y, grid = with_more_targets(X, y), {"n_components": [1, 3, 8]}
    curve = assert_shortcut_changes_nothing(PLSRegression(), X, Y, grid, shortcut=NAME, cv=3)
    assert curve.plan.fits == 0


def test_weak_components_share_one_fit_of_the_estimator():
    rng = np.random.default_rng(0)
    peaks = np.exp(-((np.linspace(0, 1, 30) - np.linspace(0, 1, 20)[:, None]) ** 2) / 0.1)
    amounts = rng.random((90, 20))
    X, grid = amounts @ peaks + 1e-7 * rng.normal(size=(90, 30)), {"n_components": range(1, 16)}
    curve = assert_equals_plain_loop(PLSRegression(), X, amounts[:, 7], grid, THREE, shortcut=NAME)
    assert curve.plan.fits == 4


def test_components_that_rounding_steers_are_the_estimators_own():
    rng = np.random.default_rng(0)
    basis = np.linalg.qr(np.column_stack([np.ones(60), rng.normal(size=(60, 20))]))[0][:, 1:]
    X = np.tile(basis * np.r_[100, 100, np.linspace(1, 5, 18)], (3, 1))  # two equal eigenvalues
    y, grid = rng.normal(size=180), {"n_components": range(1, 13)}
    curve = assert_equals_plain_loop(
        PLSRegression(scale=False), X, y, grid, KFold(3), shortcut=NAME
    )
    assert curve.plan.fits == 4


def test_a_column_that_varies_in_its_last_digit_is_scaled_up():
    X, y = linear(60, 4)
    X[:, 0] = np.where(y > 0, 0.1 + 0.2, 0.3)
    assert_equals_plain_loop(PLSRegression(), X, y, {"n_components": [1, 2]}, THREE, shortcut=NAME)


def test_too_many_components_fail_as_they_do_in_the_estimator():
    curve = fw.curve(PLSRegression(), *linear(40, 3), {"n_components": [2, 4]})
    assert np.isnan(curve.scores).tolist() == [False, True]
    assert any("upper bound is 3" in note for note in curve.notes)


@pytest.mark.parametrize("scale", [True, False])
def test_it_is_saved_as_plain_stages(scale):
    X, y = linear(50, 4)
    X = X * [1, 10, 100, 0.1] + 50
    model = PLSRegression(scale=scale).fit(X, y)
    np.testing.assert_allclose(through(frozen(model, X), X + 1)[:, 0], model.predict(X + 1))


def test_the_named_model_tries_no_size_that_a_rare_label_would_break(auto, command, tmp_path):
    table = auto[["mpg", "weight", "horsepower"]].assign(kind=np.resize(["a", "b", "c"], len(auto)))
    table.loc[5, "kind"] = "rare"
    table.to_csv(path := tmp_path / "cars.csv", index=False)
    status, out, _ = command("curve", path, "--target", "mpg", "--model", "pls")
    rows = [line.split() for line in out.splitlines() if line[:14].strip().isdigit()]
    assert (status, [row[0] for row in rows]) == (0, ["1", "2", "3", "4"])
    assert max(float(row[2]) for row in rows) < auto["mpg"].var()
