import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from problems import keywords, tables
from refitting import assert_shortcut_changes_nothing, refits
from scipy import sparse
from scipy.special import stdtrit
from sklearn.linear_model import GammaRegressor, PoissonRegressor, TweedieRegressor
from sklearn.model_selection import KFold
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

import foldwise as fw
from foldwise.models.rates import PoissonRates

THREE = KFold(3, shuffle=True, random_state=0)
TIGHT = {"solver": "newton-cholesky", "tol": 1e-10}
SAME = {"shortcut": "Tweedie", "metric": "poisson_deviance"}
SCALERS = st.sampled_from([[], [StandardScaler()], [StandardScaler(with_mean=False)]])
MODELS = {
    "poisson": (PoissonRegressor, {}, sm.families.Poisson()),
    "gamma": (GammaRegressor, {}, sm.families.Gamma(sm.families.links.Log())),
    "tweedie": (TweedieRegressor, {"power": 1.4}, sm.families.Tweedie(var_power=1.4)),
}


def amounts(n=150, p=3, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p))
    return X, rng.gamma(2, np.exp(0.5 * X[:, 0] - 0.3 * X[:, 1]))


def model_of(name, **changes):
    kind, own, _ = MODELS[name]
    return kind(**own | changes)


@settings(max_examples=settings().max_examples // 2)
@given(st.data(), st.sampled_from([*MODELS]), SCALERS, st.booleans())
def test_equals_refitting(data, name, scaler, intercept):
    X, y = data.draw(tables((20, 40), flaws=("none", "duplicate", "constant", "singleton", "ties")))
    y = np.exp((y - y.mean()) / y.std())
    y = y if name == "gamma" else y.round()
    model = make_pipeline(*scaler, model_of(name, fit_intercept=intercept, **TIGHT))
    grid, drawn = (
        {f"{model.steps[-1][0]}__alpha": [2.0, 0.05]},
        data.draw(keywords(len(y), loo=False)),
    )
    assert_shortcut_changes_nothing(model, X, y, grid, rtol=1e-6, **SAME, **drawn)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("size", [1e-3, 1e6])
def test_without_a_penalty_equals_statsmodels(name, size):
    X, y = amounts()
    model = model_of(name, alpha=0, solver="newton-cholesky", tol=1e-14)
    found, design = fw.assess(model, X, size * y, cv=THREE, interval=None), sm.add_constant(X)
    assert (found.plan.shortcut, refits(found)) == ("Tweedie", 0)
    for train, test in THREE.split(X):
        fit = sm.GLM(y[train], design[train], MODELS[name][2]).fit(tol=1e-13)
        predicted = found.predictions["prediction"].to_numpy()[test]
        np.testing.assert_allclose(predicted, size * fit.predict(design[test]), rtol=1e-6)


@pytest.mark.parametrize(
    ("shape", "form", "cv"),
    [
        ((60, 3), np.asarray, fw.bootstrap(4)),
        ((12, 2), np.asarray, "loo"),
        ((9000, 12), np.asarray, 3),
        ((30, 70), np.asarray, 3),
        ((200, 130), sparse.csr_array, 3),
    ],
    ids=["draws", "left out", "long", "wide", "sparse"],
)
def test_each_solver_equals_refitting(shape, form, cv):
    X, y = amounts(*shape)
    model, grid = GammaRegressor(tol=1e-9, max_iter=100_000), {"alpha": [3.0, 0.3]}
    found = assert_shortcut_changes_nothing(model, form(X), y, grid, cv=cv, rtol=1e-5, **SAME)
    assert refits(found) == 0


def test_an_estimator_that_stops_short_is_refitted():
    X, y = amounts()
    model, grid = PoissonRegressor(max_iter=2), {"alpha": [0.0, 0.01]}
    assert refits(assert_shortcut_changes_nothing(model, X * [1, 40, 0.02], y, grid, cv=3, **SAME))


def test_rounding_in_a_constant_column_is_no_intercept():
    X, y = amounts()
    X[:, 2] = 0.1
    model = make_pipeline(StandardScaler(), GammaRegressor(fit_intercept=False))
    grid = {"gammaregressor__alpha": [0.0]}
    assert_shortcut_changes_nothing(model, X, 100 * y, grid, cv=3, rtol=1e-2, **SAME)


@pytest.mark.parametrize("changes", [{"power": 0}, {"power": 3}, {"power": 1, "link": "identity"}])
def test_other_links_and_powers_are_refitted(changes):
    assert fw.explain(TweedieRegressor(**changes), *amounts()).shortcut is None


def test_targets_that_the_estimator_refuses_are_refused():
    X, y = amounts()
    with pytest.raises(ValueError, match="valid range"):
        fw.assess(GammaRegressor(), X, y.round(), cv=3)


@pytest.mark.parametrize("is_weighted", [False, True])
def test_rates_equal_refitting_in_any_unit_of_exposure(is_weighted):
    (X, y), rng = amounts(), np.random.default_rng(1)
    exposure, weights = rng.uniform(0.2, 9, (2, len(y)))
    y, model = rng.poisson(y * exposure), Pipeline([("model", PoissonRates())])
    scores = [
        assert_shortcut_changes_nothing(
            model,
            np.column_stack([unit * exposure, X]),
            y,
            {"model__alpha": [0.0, 0.5]},
            shortcut="Poisson rates",
            rtol=1e-6,
            cv=3,
            sample_weight=weights if is_weighted else None,
        ).scores
        for unit in (1, 1e6)
    ]
    np.testing.assert_allclose(*scores, rtol=1e-7)


@pytest.mark.parametrize("name", MODELS)
def test_ratios_have_the_sandwich_of_statsmodels_fit(name):
    X, y = amounts()
    found, design = fw.coefficients(model_of(name, alpha=0), X, y), sm.add_constant(X)
    fit = sm.GLM(y, design, MODELS[name][2]).fit(tol=1e-13)
    # HC3 of the last weighted least-squares step.
    step = sm.WLS(design @ fit.params + fit.resid_working, design, fit.model.weights).fit()
    quantile = stdtrit(fit.df_resid, 0.975)
    errors = sm.OLS(step.model.wendog, step.model.wexog).fit().HC3_se
    np.testing.assert_allclose(found.estimates, fit.params, rtol=1e-6)
    np.testing.assert_allclose(found.high - found.estimates, quantile * errors, rtol=1e-5)
    ratio = "rate" if name == "poisson" else "mean"
    np.testing.assert_allclose(found.to_frame()[f"{ratio}_ratio"], np.exp(fit.params), rtol=1e-6)
    assert f"{ratio} ratio" in str(found)


def test_bootstrap_ratios_agree_and_other_methods_are_refused():
    X, y = amounts(400)
    both = fw.coefficients(PoissonRegressor(alpha=0), X, y, ["confidence", "bootstrap"], draws=300)
    np.testing.assert_allclose(both["bootstrap"].estimates, both.estimates, atol=1e-4)
    np.testing.assert_allclose(both["bootstrap"].low, both.low, atol=0.04)
    with pytest.raises(fw.FoldwiseError, match="log link"):
        fw.coefficients(PoissonRegressor(alpha=0), X, y, "credible")
    with pytest.raises(fw.FoldwiseError, match="has a penalty"):
        fw.coefficients(PoissonRegressor(), X, y)
    X[:, 2] = np.arange(400) < 9
    with pytest.raises(fw.FoldwiseError, match=r"\('x2'\) set apart"):
        fw.coefficients(PoissonRegressor(alpha=0), X, y * (1 - X[:, 2]))
