import json
import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from problems import labelled, linear, tables
from scipy import sparse, stats
from sklearn.compose import make_column_transformer
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression, Ridge, RidgeCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import foldwise as fw

PLAIN_LOGISTIC = LogisticRegression(C=np.inf)
SELECTING = make_pipeline(SelectKBest(f_regression, k=2), LinearRegression())


def ends(result):
    return np.column_stack([result.low, result.high])


@settings(max_examples=20)
@given(tables(columns=(2, 6), flaws=("none", "scales", "collinear", "singleton", "heavy")))
def test_t_and_flat_credible_intervals_equal_statsmodels(table):
    X, y = table
    plain = sm.OLS(y, sm.add_constant(X)).fit()
    result = fw.coefficients(LinearRegression(), X, y, ["confidence", "credible"], level=0.9)
    for each in result.each_method():
        np.testing.assert_allclose(each.estimates, plain.params, rtol=1e-7)
        np.testing.assert_allclose(ends(each), plain.conf_int(0.1), rtol=1e-7)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array, pd.DataFrame])
def test_without_an_intercept(container):
    X, y = linear()
    result = fw.coefficients(LinearRegression(fit_intercept=False), container(X), y)
    np.testing.assert_allclose(ends(result), [[0, 0], *sm.OLS(y, X).fit().conf_int()])


def test_profile_intervals_equal_rs(auto):
    X, y = auto[["horsepower", "weight", "year"]], np.where(auto["mpg"] > 30, "yes", "no")
    # From R: uniroot on the deviance of glm.fit, with the term as an offset.
    low = [-48.23660569107, -0.08963810393, -0.00684023716, 0.46199392322]
    high = [-23.99076369440, -0.00332971027, -0.00285824185, 0.82742673250]
    result = fw.coefficients(PLAIN_LOGISTIC, X, y)
    assert result.terms == ["intercept", "horsepower", "weight", "year"]
    np.testing.assert_allclose([result.low, result.high], [low, high], rtol=1e-7)
    np.testing.assert_allclose(fw.coefficients(PLAIN_LOGISTIC, X, y, event="no").high, -result.low)


@pytest.mark.parametrize("seed", range(4))
def test_statsmodels_deviance_rises_by_the_quantile_at_each_end(seed):
    X, y = labelled(24, 2, seed=seed)
    design, result = sm.add_constant(X), fw.coefficients(PLAIN_LOGISTIC, X, y)
    full = sm.GLM(y, design, sm.families.Binomial()).fit()
    np.testing.assert_allclose(result.estimates, full.params, rtol=1e-6)
    for (term, _), end in np.ndenumerate(ends(result)):
        rest, offset = np.delete(design, term, 1), end * design[:, term]
        fixed = sm.GLM(y, rest, sm.families.Binomial(), offset=offset).fit()
        assert fixed.deviance - full.deviance == pytest.approx(stats.chi2.ppf(0.95, 1))


def test_weights_get_statsmodels_hc3():
    X, y = linear()
    weights = np.random.default_rng(0).uniform(0.2, 3, 80)
    plain = sm.WLS(y, sm.add_constant(X), weights).fit(cov_type="HC3", use_t=True)
    result = fw.coefficients(LinearRegression(), X, y, sample_weight=weights)
    np.testing.assert_allclose(ends(result), plain.conf_int())


def test_groups_get_the_jackknife_and_a_term_of_one_group_is_unbounded():
    X, y = linear()
    groups = np.arange(80) % 9
    result = fw.coefficients(LinearRegression(), X, y, groups=groups)
    without = [sm.OLS(y[groups != g], sm.add_constant(X[groups != g])).fit() for g in range(9)]
    errors = np.linalg.norm([each.params - result.estimates for each in without], axis=0)
    np.testing.assert_allclose(result.high - result.estimates, stats.t.ppf(0.975, 8) * errors)
    marked = fw.coefficients(LinearRegression(), np.c_[X, groups == 0], y, groups=groups)
    assert np.isinf(marked.high).tolist() == [False] * 5 + [True]


def test_a_redundant_level_becomes_the_reference(auto):
    encode = make_column_transformer((OneHotEncoder(), ["origin"]), remainder="passthrough")
    X = auto[["origin", "weight"]]
    result = fw.coefficients(make_pipeline(encode, LinearRegression()), X, auto["mpg"])
    plain = sm.formula.ols("mpg ~ C(origin, Treatment(2 + 1)) + weight", auto).fit()
    np.testing.assert_allclose(np.delete(ends(result), 3, axis=0), plain.conf_int())
    assert np.isnan(result.estimates[3])
    assert result.terms[3] in result.notes[-1]


def test_bootstrap_agrees_with_scipy_where_the_draws_are_skewed():
    rng = np.random.default_rng(1)
    x = rng.lognormal(size=60)
    y = x + x * rng.lognormal(size=60)

    def slope(x, y, axis):
        centred = x - x.mean(axis, keepdims=True)
        return (centred * y).sum(axis) / (centred**2).sum(axis)

    theirs = stats.bootstrap((x, y), slope, paired=True, n_resamples=40_000, rng=0)
    draws, wanted = theirs.bootstrap_distribution, np.array(theirs.confidence_interval)
    ours = ends(fw.coefficients(LinearRegression(), x[:, None], y, "bootstrap", draws=3000))[1]
    shares, found = ((draws < each[:, None]).mean(axis=1) for each in (wanted, ours))
    allowed = 4 * np.sqrt(shares * (1 - shares) / 3000)
    assert (np.abs(found - shares) < allowed).all()
    assert (np.abs(shares - [0.025, 0.975]) > allowed).any()  # plain percentiles would fail


@pytest.mark.parametrize(
    ("model", "classify"),
    [
        (Ridge(5.0), False),
        (Lasso(0.3, tol=1e-10), False),
        (make_pipeline(StandardScaler(), fw.BayesianLinear(2.0)), False),
        (LogisticRegression(tol=1e-10, solver="newton-cholesky"), True),
    ],
    ids=str,
)
def test_bootstrap_estimates_are_the_models_own(model, classify):
    X, y = labelled(30, 2) if classify else linear(30, 3)
    fast, slow = (
        fw.coefficients(model, X, y, "bootstrap", draws=50, shortcuts=on, n_jobs=1)
        for on in (True, False)
    )
    fitted = model.fit(X, y)[-1] if hasattr(model, "steps") else model.fit(X, y)
    np.testing.assert_allclose(fast.estimates, np.append(fitted.intercept_, fitted.coef_), 1e-6)
    np.testing.assert_allclose(ends(fast), ends(slow), rtol=1e-5)


def test_bootstrap_redoes_selection_and_keeps_groups_whole():
    X, y = linear(30, 5, noise=2)
    result = fw.coefficients(SELECTING, X, y, "bootstrap", draws=60, n_jobs=1)
    dropped = 1 + np.flatnonzero(~SELECTING[0].fit(X, y).get_support())
    assert not result.estimates[dropped].any()
    assert (result.high - result.low)[dropped].any()
    copies, keywords = np.repeat(np.arange(30), 3), {"method": "bootstrap", "draws": 60}
    widened = 2 * stats.norm.cdf(stats.t.ppf(0.975, 29) * np.sqrt(30 / 29)) - 1
    np.testing.assert_allclose(
        ends(fw.coefficients(LinearRegression(), X[copies], y[copies], groups=copies, **keywords)),
        ends(fw.coefficients(LinearRegression(), X, y, level=widened, **keywords)),
    )


@pytest.mark.parametrize("model", [LinearRegression(), PLAIN_LOGISTIC], ids=str)
@pytest.mark.parametrize("method", ["confidence", "bootstrap"])
def test_units_and_offsets_of_terms_change_nothing(model, method):
    X, y = labelled(100, 2)
    units, keywords = np.array([1e4, 1e-4]), {"draws": 50, "n_jobs": 1}
    plain = fw.coefficients(model, X, y, method, **keywords)
    awkward = fw.coefficients(model, X * units + [1.7e9, 0], y, method, **keywords)
    np.testing.assert_allclose(ends(awkward)[1:] * units[:, None], ends(plain)[1:], rtol=1e-5)


def test_results_print_and_plot_side_by_side():
    X, y = linear()
    first = fw.coefficients(LinearRegression(), X, y)
    second = fw.coefficients(Ridge(9.0), X, y, "credible")
    both = pickle.loads(pickle.dumps(first.beside(second)))
    assert "N(0, σ²/9)" in repr(both).replace("\n", " ")
    np.testing.assert_allclose(both["credible"].estimates[1:], Ridge(9.0).fit(X, y).coef_)
    assert len(both.to_frame()) == 10
    assert json.loads(json.dumps(both.to_dict()))["others"][0]["method"] == "credible"
    for ax in (both.plot(), second.plot(first.plot())):
        assert len({line.get_ydata()[0] for line in ax.lines if line.get_gid()}) == 2


@pytest.mark.parametrize(
    ("model", "keywords", "words"),
    [
        (Ridge(), {}, "has a penalty"),
        (fw.BayesianLinear(1.0), {}, "has a penalty"),
        (LogisticRegression(), {}, r"C=np\.inf|alpha=0"),
        (LogisticRegression(C=np.inf, class_weight="balanced"), {}, "class_weight"),
        (SELECTING, {}, "looking at y"),
        (fw.Stepwise(2), {}, "looking at y"),
        (RidgeCV(), {"method": "credible"}, "looking at y"),
        (fw.Tuned(Ridge(), {"alpha": [1, 2]}), {}, "looking at y"),
        (PLAIN_LOGISTIC, {"method": "credible"}, "for linear regression"),
        (KNeighborsRegressor(), {"method": "bootstrap"}, "not linear"),
        (LinearRegression(), {"method": "credibel"}, "did you mean 'credible'"),
        (LinearRegression(), {"time": np.arange(120)}, "independent rows"),
        (LinearRegression(), {"cv": 5}, "doesn't apply"),
        (LinearRegression(), {"method": "credible", "groups": np.arange(120) % 9}, "independent"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_refuses_models_and_options(model, keywords, words):
    with pytest.raises(fw.FoldwiseError, match=words):
        fw.coefficients(model, *labelled(), **keywords)


def test_refuses_data():
    X, y = labelled(30)
    cases = {
        "separate the classes": (PLAIN_LOGISTIC, X, X[:, 0] > 0),
        "no finite estimate": (PLAIN_LOGISTIC, X, X[:, 0] > 0, "bootstrap"),
        "3 classes": (PLAIN_LOGISTIC, *labelled(classes=3)),
        "rows exactly": (LinearRegression(), *linear(10, 12)),
        "missing values": (LinearRegression(), np.where(X > 1, np.nan, X), y, "bootstrap"),
    }
    for words, arguments in cases.items():
        with pytest.raises(fw.FoldwiseError, match=words):
            fw.coefficients(*arguments)
