import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from problems import keywords, linear, tables
from refitting import assert_shortcut_changes_nothing
from scipy import stats
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import foldwise as fw


@pytest.mark.parametrize("alpha", [0.0, 0.5])
def test_passes_scikit_learns_checks(alpha):
    results = check_estimator(fw.BayesianLinear(alpha), on_skip=None, on_fail=None)
    assert [each["check_name"] for each in results if each["status"] == "failed"] == []


def test_flat_prior_equals_statsmodels():
    X, y = linear(30)
    model, plain = fw.BayesianLinear().fit(X, y), sm.OLS(y, sm.add_constant(X)).fit()
    found = model.noise_**2, model.log_likelihood_, model.log_evidence_
    assert found == pytest.approx((plain.scale, plain.llf, -plain.bic / 2))
    predicted = plain.get_prediction(sm.add_constant(2 * X))
    for of_mean in (False, True):
        ends = model.predict_interval(2 * X, 0.8, of_mean=of_mean)
        np.testing.assert_allclose(np.transpose(ends), predicted.conf_int(not of_mean, 0.2))


@pytest.mark.parametrize("shape", [(20, 3), (6, 9)])
def test_evidence_and_predictions_equal_the_multivariate_ts(shape):
    X, y = linear(*shape)

    def density(count, intercept_spread=0.0):
        rows = X[:count]
        shape = 1.5**2 * (np.eye(count) + rows @ rows.T / 2 + intercept_spread**2)
        return stats.multivariate_t(shape=shape, df=4).logpdf(y[:count])

    model = fw.BayesianLinear(2.0, noise=1.5, noise_rows=4, fit_intercept=False)
    assert model.fit(X, y).log_evidence_ == pytest.approx(density(len(y)))
    low, high = model.fit(X[:-1], y[:-1]).predict_interval(X[-1:])
    freedom = 3 + len(y)
    next_y = stats.t(freedom, (low + high) / 2, (high - low) / 2 / stats.t.ppf(0.975, freedom))
    assert next_y.logpdf(y[-1]).item() == pytest.approx(density(len(y)) - density(len(y) - 1))


def test_evidence_with_an_intercept_is_that_of_the_contrasts():
    X, y = linear(15, 3)
    contrasts = np.linalg.svd(np.ones((1, 15)))[2][1:]
    model = fw.BayesianLinear(2.0, noise_rows=3)
    centred = model.fit(X, y).log_evidence_
    model.set_params(fit_intercept=False).fit(contrasts @ X, contrasts @ y)
    assert centred == pytest.approx(model.log_evidence_ - np.log(15) / 2)


def test_intervals_cover_data_drawn_from_the_prior():
    rng, covered = np.random.default_rng(0), []
    model = fw.BayesianLinear(4.0, noise=2.0, noise_rows=5)
    for _ in range(1000):
        noise = 2 * np.sqrt(5 / rng.chisquare(5))
        X, truth = rng.normal(size=(8, 6)), np.r_[3, noise / 2 * rng.normal(size=6)]
        y = truth[0] + X @ truth[1:] + noise * rng.normal(size=8)
        result = fw.coefficients(model, X, y, "credible")
        covered.append((result.low < truth) & (truth < result.high))
    assert np.mean(covered) == pytest.approx(0.95, abs=0.012)


@settings(max_examples=15)
@given(tables(columns=(1, 30), flaws=("none", "duplicate", "constant", "ties")))
def test_posterior_mean_equals_scikit_learns_fits(table):
    X, y = table
    for alpha, plain in [(0.0, LinearRegression()), (2.0, Ridge(2.0))]:
        found = fw.BayesianLinear(alpha).fit(X, y).predict(X + 1)
        np.testing.assert_allclose(found, plain.fit(X, y).predict(X + 1), atol=1e-8)


def test_a_flat_prior_knows_nothing_beyond_the_rows():
    X, y = linear(20, 1)
    low, _ = fw.BayesianLinear().fit(X[:, [0, 0]], y).predict_interval([[1, 1], [1, 2]])
    assert np.isinf(low).tolist() == [False, True]


@settings(max_examples=25)
@given(st.data(), tables(), st.booleans(), st.booleans())
def test_shortcut_changes_nothing(data, table, scaled, intercept):
    X, y = table
    model = make_pipeline(*[StandardScaler()] * scaled, fw.BayesianLinear(fit_intercept=intercept))
    grid = {"bayesianlinear__alpha": [0, 0.1, 10]}
    design = data.draw(keywords(len(y)))
    assert_shortcut_changes_nothing(model, X, y, grid, shortcut="posterior mean", **design)


@pytest.mark.parametrize("prior", [{"alpha": -1}, {"noise": 0}, {"noise_rows": "many"}])
def test_refuses_what_is_no_prior(prior):
    with pytest.raises(fw.FoldwiseError, match=f"{next(iter(prior))} is"):
        fw.assess(fw.BayesianLinear(**prior), *linear())
