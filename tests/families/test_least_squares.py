import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from problems import keywords, linear, tables
from refitting import assert_equals_plain_loop, assert_shortcut_changes_nothing
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import KFold, LeaveOneGroupOut, LeaveOneOut
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler

import foldwise as fw
from foldwise.linalg.solve import inner_products

FIVE = KFold(5, shuffle=True, random_state=0)
ALPHAS = [0.01, 0.1, 1.0, 10.0, 1e3]
# From R's boot::cv.glm.
AUTO_IN_R = [24.2315, 19.2482, 19.335, 19.4244, 19.0332, 18.9786, 18.833, 18.9612, 19.0686, 19.4909]
SCALERS = st.sampled_from([[], [StandardScaler()], [StandardScaler(with_mean=False)]])


@given(st.data(), tables() | tables((14, 20), (12, 40)), SCALERS, st.booleans(), st.booleans())
def test_ridge_equals_refitting(data, table, scaler, intercept, many):
    model = make_pipeline(*scaler, Ridge(fit_intercept=intercept))
    grid, drawn = {"ridge__alpha": ALPHAS if many else [0.5]}, data.draw(keywords(len(table[1])))
    assert_shortcut_changes_nothing(model, *table, grid, shortcut="least squares", **drawn)


@given(st.data(), tables() | tables((14, 20), (12, 40)), SCALERS, st.booleans())
def test_linear_regression_equals_refitting(data, table, scaler, intercept):
    model = make_pipeline(*scaler, LinearRegression(fit_intercept=intercept))
    drawn = data.draw(keywords(len(table[1])))
    assert_shortcut_changes_nothing(model, *table, {}, shortcut="least squares", **drawn)


@given(st.data(), tables((25, 40), (1, 2)), SCALERS)
def test_orthogonal_polynomials_equal_refitting(data, table, scaler):
    model = make_pipeline(fw.OrthogonalPolynomial(), *scaler, LinearRegression())
    grid, drawn = {"orthogonalpolynomial__degree": [1, 3, 2]}, data.draw(keywords(len(table[1])))
    assert_shortcut_changes_nothing(model, *table, grid, shortcut="polynomial", **drawn)


@given(st.data(), tables((25, 40), (1, 2)), SCALERS, st.sampled_from([Ridge(), LinearRegression()]))
def test_raw_powers_equal_refitting(data, table, scaler, final):
    model = make_pipeline(PolynomialFeatures(), *scaler, final)
    grid, drawn = {"polynomialfeatures__degree": [1, 3]}, data.draw(keywords(len(table[1])))
    assert_shortcut_changes_nothing(model, *table, grid, shortcut="least squares", **drawn)


@pytest.mark.parametrize("cv", [FIVE, LeaveOneOut()])
@pytest.mark.parametrize("scaler", [[], [StandardScaler()]])
@pytest.mark.parametrize("shape", [(60, 5), (20, 50)])
def test_ordinary_data_needs_no_refit(cv, scaler, shape):
    X, y = linear(*shape)
    X *= np.geomspace(1e-2, 1e4 if shape[0] > shape[1] else 1, shape[1])
    model, weights = make_pipeline(*scaler, Ridge()), np.linspace(0.5, 2, len(y))
    curve = assert_equals_plain_loop(
        model, X, y, {"ridge__alpha": ALPHAS}, cv, shortcut="least squares", sample_weight=weights
    )
    assert curve.plan.fits == 0


def test_auto_matches_r(auto):
    model = make_pipeline(fw.OrthogonalPolynomial(), LinearRegression())
    grid = {"orthogonalpolynomial__degree": range(1, 11)}
    curve = fw.curve(model, auto[["horsepower"]], auto["mpg"], grid, cv="loo")
    np.testing.assert_allclose(curve.scores, AUTO_IN_R, atol=5e-5)
    assert [*curve.best.values(), *curve.one_se.values(), curve.plan.fits] == [7, 2, 0]


def test_raw_powers_match_the_estimator_and_say_so(auto):
    model, X = make_pipeline(PolynomialFeatures(), LinearRegression()), auto[["horsepower"]]
    grid = {"polynomialfeatures__degree": [2, 10]}
    curve = assert_equals_plain_loop(
        model, X.to_numpy(float), auto["mpg"], grid, LeaveOneOut(), shortcut="least squares"
    )
    assert curve.scores[1] == pytest.approx(44.07, abs=0.01)
    assert sum("OrthogonalPolynomial" in note for note in curve.notes) == 1


@pytest.mark.parametrize(
    "name", ["filip", "longley", "pontius", "norris", *(f"wampler{i}" for i in range(1, 6))]
)
def test_command_matches_exact_arithmetic_on_nist(name, command, reference_file):
    exact = json.loads(reference_file("nist/exact.json").read_text())[name]
    model = ["polynomial", "--values", exact["degree"]] if exact["degree"] else ["linear"]
    study, file = "curve" if exact["degree"] else "assess", reference_file(f"nist/{name}.csv")
    _, out, _ = command(study, file, "--target", "y", "--cv", "loo", "--json", "--model", *model)
    result = json.loads(out)
    score = result["scores"][0] if exact["degree"] else result["score"]
    assert score == pytest.approx(exact["loo_mse"], rel=1e-9, abs=0 if exact["loo_mse"] else 1e-14)


def test_leading_steps_are_fitted_once_a_split():
    calls = []

    class Counted(SimpleImputer):
        def fit(self, X, y=None):
            calls.append(len(X))
            return super().fit(X, y)

    X, y = linear(90, 2)
    frame = pd.DataFrame(X, columns=["a", "b"]).mask(X > 1.3).assign(town=["x", "y", "z"] * 30)
    frame.loc[7, "town"] = "once"
    columns = make_column_transformer(
        (Counted(), ["a", "b"]), (OneHotEncoder(handle_unknown="ignore"), ["town"])
    )
    model, grid = make_pipeline(columns, StandardScaler(), Ridge()), {"ridge__alpha": ALPHAS}
    assert fw.curve(model, frame, y, grid, cv=FIVE, n_jobs=1).plan.fits == len(calls) == 6
    assert_equals_plain_loop(model, frame, y, grid, FIVE, shortcut="least squares")


def test_sparse_and_single_precision():
    X, y = linear(150, 12)
    thin, grid = sparse.csr_matrix(X * (X > 0.8)), {"alpha": ALPHAS}
    assert_equals_plain_loop(Ridge(tol=1e-12), thin, y, grid, FIVE, shortcut="least squares")
    assert_equals_plain_loop(LinearRegression(), thin, y, {}, FIVE, shortcut=None)
    single = (X + 100).astype(np.float32)
    assert_equals_plain_loop(Ridge(), single, y, grid, FIVE, shortcut="least squares", rtol=1e-3)


def test_more_groups_than_kept_summaries():
    X, y = linear(900, 2)
    groups = np.random.default_rng(0).integers(0, 320, 900)
    assert_equals_plain_loop(
        Ridge(), X, y, {}, LeaveOneGroupOut(), shortcut="least squares", groups=groups
    )


@pytest.mark.parametrize("cv", [5, "loo"])
def test_tiles_and_threads_change_nothing(cv):
    X, y = linear(30_000, 20)
    one, two = (fw.curve(Ridge(), X, y, {"alpha": ALPHAS}, cv=cv, n_jobs=n) for n in (1, 2))
    np.testing.assert_array_equal(one.scores, two.scores)
    assessed = fw.assess(Ridge(ALPHAS[-1]), X, y, cv=cv)
    errors = assessed.predictions.eval("y - prediction")
    assert one.scores[-1] == pytest.approx((errors**2).mean(), rel=1e-10)


def test_subclasses_and_unknown_settings_refit():
    class Clipped(Ridge):
        def fit(self, X, y):
            return super().fit(X, np.clip(y, -1, 1))

    X, y = linear()
    assert_equals_plain_loop(Clipped(), X, y, {"alpha": [1, 9]}, FIVE, shortcut=None)
    curve = assert_equals_plain_loop(Ridge(positive=True), X, y, {}, FIVE, shortcut=None)
    assert "positive=True" in curve.plan.reason


@pytest.mark.parametrize("cv", [4, "loo"])
def test_rounding_in_a_constant_column_is_not_fitted(cv):
    X, y = linear(14, 1)
    X = np.column_stack([X, np.full(14, 0.1)])
    assert_shortcut_changes_nothing(
        Ridge(), X, y, {"alpha": [0, 1]}, shortcut="least squares", cv=cv
    )


@pytest.mark.parametrize("shape", [(101, 10_000), (1_501, 50)], ids=["two blocks", "three"])
def test_inner_products_in_blocks_are_those_of_one_product(shape):
    rows = np.random.default_rng(0).normal(size=shape)
    np.testing.assert_allclose(inner_products(rows), rows @ rows.T, rtol=0, atol=1e-9)
