"""Observed over expected, the ICI, and what probabilities of 0 or 1 do to calibration."""

import numpy as np
import pytest
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, PoissonRegressor
from sklearn.tree import DecisionTreeClassifier
from statsmodels.nonparametric.smoothers_lowess import lowess

import foldwise as fw
from foldwise.metrics.ici import ici

rng = np.random.default_rng(0)
X = rng.normal(size=(400, 3))
EVENTS = rng.binomial(1, expit(2 * X[:, 0] - 1))
COUNTS = rng.poisson(np.exp(X[:, 0] / 2))


def test_observed_over_expected_has_the_textbook_interval_on_the_log_scale():
    model = LogisticRegression().fit(X[:100], EVENTS[:100])
    risks, y = model.predict_proba(X[100:])[:, 1], EVENTS[100:]
    found = fw.validate(model, X[100:], y, metric="observed_expected")
    error = np.std(y / y.mean() - risks / risks.mean(), ddof=1) / np.sqrt(len(y))
    assert (found.score, found.baseline) == pytest.approx((y.sum() / risks.sum(), 1))
    ends = np.log([found.interval.low, found.interval.high]) - np.log(found.score)
    assert ends == pytest.approx([-1.97 * error, 1.97 * error], rel=0.02)


@pytest.mark.parametrize("cv", [5, "loo", fw.bootstrap(5)])
def test_observed_over_expected_takes_counts_too(cv):
    found = fw.assess(PoissonRegressor(), X[:40], COUNTS[:40], cv=cv, metric="observed_expected")
    assert found.score == pytest.approx(
        found.predictions.y.sum() / found.predictions.prediction.sum()
    )
    assert found.interval.low < 1 < found.interval.high


def test_a_ratio_of_totals_needs_something_to_total():
    with pytest.raises(fw.FoldwiseError, match="negative values"):
        fw.assess(PoissonRegressor(), X, COUNTS - 1, metric="observed_expected")
    model = LogisticRegression().fit(X, EVENTS)
    found = fw.validate(model, X[:20], np.zeros(20, int), metric="observed_expected")
    assert (found.score, found.interval) == (0, None)
    assert "can't bound" in found.notes[-1]


@pytest.mark.parametrize("groups", [None, np.arange(400) // 10])
def test_a_trees_calibration_is_not_bounded_and_the_metrics_named_instead_are(groups):
    names = ["calibration_slope", "calibration_intercept", "brier", "observed_expected"]
    found = fw.assess(DecisionTreeClassifier(), X, EVENTS, groups=groups, metric=names)
    assert [found[name].interval is None for name in names] == [True, True, False, False]
    assert "exactly 0 or 1" in found.notes[0]
    assert "brier and observed_expected" in found.notes[0]


def test_a_few_certain_rows_leave_the_intercept_its_interval():
    names = ["calibration_slope", "calibration_intercept"]
    found = fw.assess(RandomForestClassifier(20), X, EVENTS, metric=names)
    assert [found[name].interval is None for name in names] == [True, False]


@pytest.mark.parametrize("n", [30, 101, 400])
def test_ici_is_the_mean_distance_from_lowess(n):
    risks, y = expit(X[:n, 0]), EVENTS[:n]
    curve = lowess(y, risks, it=0, delta=0.01 * np.ptp(risks), return_sorted=False)
    assert ici(risks, y, np.ones(n)) == pytest.approx(np.abs(curve - risks).mean(), rel=1e-6)


@pytest.mark.parametrize(("digits", "expected"), [(1, 0.06064055662), (0, 0.3)])
def test_ici_of_tied_risks_equals_r(digits, expected):
    """R 4: mean(abs(p - approx(lowess(p, y, iter = 0), xout = p, ties = mean)$y))."""
    risks = np.round(expit(X[:, 0] + X[:, 1] - 1), digits)
    assert ici(risks, EVENTS, np.ones(400)) == pytest.approx(expected, rel=1e-6)


def test_icis_interval_reaches_zero_only_for_a_calibrated_model():
    model = LogisticRegression().fit(X, EVENTS)
    model.coef_, model.intercept_ = np.array([[2.0, 0, 0]]), np.array([-1.0])
    assert fw.validate(model, X, EVENTS, metric="ici").interval.low == 0
    model.intercept_ += 1
    true = np.mean(expit(2 * X[:, 0]) - expit(2 * X[:, 0] - 1))
    found = fw.validate(model, X, EVENTS, metric="ici").interval
    assert 0.05 < found.low < true < found.high < 0.25


def test_a_constant_is_calibrated_even_when_each_row_is_left_out():
    assert (
        fw.assess(LogisticRegression(), X[:60], EVENTS[:60], cv="loo", metric="ici").baseline < 0.02
    )
